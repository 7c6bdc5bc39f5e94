package barrier

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// currentCore returns the processor on which the caller runs.
func currentCore() int {
	var core uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return int(core)
}

// confine keeps the task, and those that it starts later, on one processor. A refusal costs only speed.
func (t *task) confine(core int) {
	if t.core == core {
		return
	}
	t.core = core
	var set unix.CPUSet
	set.Set(core)
	_ = unix.SchedSetaffinity(t.tid, &set)
}
