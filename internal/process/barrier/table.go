package barrier

import (
	"sync/atomic"
	"syscall"
	"time"
)

// The states of a slot.
const (
	free    int32 = iota
	running       // the task has the turn
	idle          // the task waits for its client
	blocked       // the task waits for something else, such as a lock
	ready         // the task's wait is over, and it wants the turn
	gone          // the task has ended
	parked        // the task waits on a condition or a semaphore that the shim keeps
)

// The signals that end a wait, as Linux numbers them.
const (
	timeoutSignal = syscall.Signal(60)
	alarmSignal   = syscall.Signal(14)
)

// A slot is what one of the server's tasks shows of itself. Its times are in
// nanoseconds, and zero when not set.
type slot struct {
	state, pid, tid, ticket       atomic.Int32
	wallTimeout, monotonicTimeout atomic.Int64
	alarm                         atomic.Int64
}

// A table is the file that ../shim/waits.c maps.
type table struct {
	offered, everyTask, used, stirred, asleep atomic.Int32

	serving    [256]slot
	background [2048]slot
}

// claimed returns the background slots that tasks may be in.
func (t *table) claimed() []slot { return t.background[:t.used.Load()] }

// offer reserves a slot for the task that serves the next connection, or
// returns nil if none is free.
func (t *table) offer() *slot {
	for i := range t.serving {
		s := &t.serving[i]
		if s.state.CompareAndSwap(free, running) {
			t.offered.Store(int32(i + 1))
			return s
		}
	}
	return nil
}

// withdraw takes back an offer that no task has taken.
func (t *table) withdraw() { t.offered.Store(0) }

// awaitTurnEnd waits, for at most limit, while a slot's task has the turn. Most turns
// end with no such wait, and then the task spends no system call on waking the simulator.
func (t *table) awaitTurnEnd(s *slot, limit time.Duration) {
	t.asleep.Store(1)
	waitWhile(&s.state, running, limit)
	t.asleep.Store(0)
}

// clear frees every slot, once the server has gone.
func (t *table) clear() { *t = table{} }

// clear frees a slot whose task has gone.
func (s *slot) clear() { *s = slot{} }

func (s *slot) waiting() bool {
	state := s.state.Load()
	return state == idle || state == blocked || state == parked
}

// giveTurn lets the task go on as soon as its wait is over.
func (s *slot) giveTurn() {
	if s.state.CompareAndSwap(idle, running) {
		return
	}
	if s.state.CompareAndSwap(ready, running) {
		wakeWaiter(&s.state)
	}
}
