package barrier

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const futexWait, futexWake = 0, 1

// waitWhile waits, for at most limit, while word has the given value.
func waitWhile(word *atomic.Int32, value int32, limit time.Duration) {
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX,
		uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&timeout)), 0, 0)
}

func wakeWaiter(word *atomic.Int32) {
	_, _, _ = unix.Syscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}

func yield() { _, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// signal ignores a task that has gone, which the barrier notices for itself.
func (s *slot) signal(sig syscall.Signal) {
	_ = unix.Tgkill(int(s.pid.Load()), int(s.tid.Load()), sig)
}

// A task is the kernel's view of one thread.
type task struct{ stat int }

func openTask(pid, tid int) (task, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/task/%d/stat", pid, tid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return task{fd}, err
}

func (t task) close() { _ = unix.Close(t.stat) }

// status reports whether the task sleeps and whether it exists. The kernel marks a
// task as awake within the call that wakes it, before it has run.
func (t task) status() (asleep, exists bool) {
	var text [64]byte // the id, a name of up to 15 bytes in brackets, the state
	n, err := unix.Pread(t.stat, text[:], 0)
	if err != nil {
		return false, false
	}
	state := text[bytes.LastIndexByte(text[:n], ')')+2]
	return state == 'S', state != 'Z' && state != 'X'
}

// threads returns the ids of a process's threads.
func threads(pid int) []int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	ids := make([]int, len(entries))
	for i, entry := range entries {
		ids[i], _ = strconv.Atoi(entry.Name())
	}
	return ids
}
