//go:build unix

package pool

import (
	"os"
	"syscall"
)

// input returns the standard input, for Go's poller to wait on. A worker has one processor, which a
// goroutine that waited in the kernel would keep from the case for 10 to 20 ms.
func input() *os.File {
	_ = syscall.SetNonblock(syscall.Stdin, true) // if that fails, so does the first read
	return os.NewFile(uintptr(syscall.Stdin), "stdin")
}
