//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package unfinished

import "os"

// hold does nothing, since there is no flock.
func hold(*os.File) {}

// isHeld cannot tell. Another process's running case is then replayed for nothing.
func isHeld(*os.File) bool { return false }

// release closes the file first, since Windows does not remove one that is open.
func release(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
