//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package unfinished

import (
	"errors"
	"os"
	"syscall"
)

// hold marks a file as in use until it is closed or the process ends.
func hold(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

// isHeld reports whether a live process holds the file.
func isHeld(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// release removes a file before it lets go of it, so that nobody takes it for one that was left.
func release(file *os.File) {
	if stillAt(file, file.Name()) {
		_ = os.Remove(file.Name())
	}
	_ = file.Close()
}
