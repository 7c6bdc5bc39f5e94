//go:build !unix

package sqlserver

// isSilent is not reached, since package child starts no server on these systems.
func isSilent(uintptr) bool { return false }
