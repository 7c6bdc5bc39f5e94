package barrier

import "github.com/locksim/locksim/internal/process"

// ShareCore confines the processes to the processor on which the caller runs. Call it before waking them.
//
// The caller and they never run at once, and to wake a task on another processor costs more than most steps do. The
// caller itself is not confined, so the kernel still spreads several of them over the machine, and their processes follow.
func (w *Watch) ShareCore() {
	core := currentCore()
	if core != w.core {
		// A task that is not listed has its creator's processor, so it is left behind only now.
		w.core = core
		w.refresh()
	}
	for _, m := range w.members {
		for _, t := range m.tasks {
			t.confine(core)
		}
	}
}

// YieldUntil gives the processor to the tasks that share it, until done reports true or for a little while. The caller then
// waits in the usual way. To do so at once would have the kernel wake it on another processor, to which they would have to follow.
func YieldUntil(done func() bool) {
	for spin := process.After(spinFor); !done() && !spin.Passed(); {
		yield()
	}
}

// YieldUntilReadable is YieldUntil for an answer on a socket.
func YieldUntilReadable(socket *process.Socket) {
	YieldUntil(func() bool {
		ready, err := process.Readable([]*process.Socket{socket}, 0)
		return len(ready) > 0 || err != nil
	})
}
