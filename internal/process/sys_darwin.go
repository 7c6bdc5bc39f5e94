package process

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no parent-death signal, so there the guard alone ends our children.
func signalOnDeath(*syscall.SysProcAttr, syscall.Signal) {}

func readNow(fd int, b []byte) (int, error)  { return unix.Read(fd, b) }
func writeNow(fd int, b []byte) (int, error) { return unix.Write(fd, b) }
func pollNow(fds []unix.PollFd) (int, error) { return unix.Poll(fds, 0) }
