//go:build unix

package sqlserver

import "golang.org/x/sys/unix"

// isSilent reports whether a socket is open and has nothing to read.
func isSilent(fd uintptr) bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return n == 0 && err == nil
}
