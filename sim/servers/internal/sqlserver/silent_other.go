//go:build !unix

package sqlserver

// isSilent is not reached, since package process starts no server on these systems.
func isSilent(uintptr) bool { return false }
