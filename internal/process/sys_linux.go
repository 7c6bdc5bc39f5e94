package process

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func signalOnDeath(sys *syscall.SysProcAttr, sig syscall.Signal) { sys.Pdeathsig = sig }

// These calls never wait, so Go's scheduler is not told of them. In a bubble that would cost as much as the call.

func readNow(fd int, b []byte) (int, error) {
	return resultOf(unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))))
}

func writeNow(fd int, b []byte) (int, error) {
	return resultOf(unix.RawSyscall(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))))
}

func pollNow(fds []unix.PollFd) (int, error) {
	var zero unix.Timespec
	return resultOf(unix.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(unsafe.SliceData(fds))), uintptr(len(fds)), uintptr(unsafe.Pointer(&zero)), 0, 0, 0))
}

func resultOf(n, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
