package barrier

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const futexWait, futexWake = 0, 1

// waitWhile waits, for at most limit, while word has the given value.
func waitWhile(word *atomic.Int32, value int32, limit time.Duration) {
	if word.Load() != value {
		return
	}
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX,
		uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&timeout)), 0, 0)
}

func wakeWaiter(word *atomic.Int32) {
	_, _, _ = unix.Syscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}

func yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func signalTask(pid, tid int, sig syscall.Signal) error { return unix.Tgkill(pid, tid, sig) }
