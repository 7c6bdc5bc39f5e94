package sqlserver

import (
	"sync/atomic"
	"syscall"
	"time"
)

// An instant is a reading of the server's two clocks, in nanoseconds.
type instant struct{ wall, monotonic int64 }

// A timer is a timeout that one of the server's tasks has published.
type timer struct {
	left   time.Duration
	slot   *slot
	due    *atomic.Int64
	signal syscall.Signal
}

// fire marks a wait that times out as over before the task is told. On its way
// out, libc waits once more for a time that has passed, and for that moment the
// kernel shows the task asleep, as if it still waited.
func (t timer) fire() {
	t.due.Store(0)
	if t.signal == timeoutSignal {
		t.slot.endWait()
	}
	t.slot.signal(t.signal)
}

// earlier returns the first of best and the slot's timers. The zero timer is none.
func (s *slot) earlier(best timer, now instant) timer {
	consider := func(due *atomic.Int64, now int64, signal syscall.Signal) {
		at := due.Load()
		if left := time.Duration(at - now); at != 0 && (best.slot == nil || left < best.left) {
			best = timer{left, s, due, signal}
		}
	}
	if s.waiting() {
		consider(&s.alarm, now.monotonic, alarmSignal)
		consider(&s.monotonicTimeout, now.monotonic, timeoutSignal)
		consider(&s.wallTimeout, now.wall, timeoutSignal)
	}
	return best
}

// nextTimer returns the first timer that a client could notice, if there is one.
// The background's timers matter only to a statement that waits.
func (s *stepper) nextTimer(now instant) (next timer, ok bool) {
	for _, l := range s.links {
		next = l.slot.earlier(next, now)
	}
	if s.anyBlocked() {
		for i := range s.table.background {
			next = s.table.background[i].earlier(next, now)
		}
	}
	return next, next.slot != nil
}

// catchUp fires the timers that are due, one at a time.
func (s *stepper) catchUp(now instant) error {
	for {
		next, ok := s.nextTimer(now)
		if !ok || next.left > 0 {
			return nil
		}
		next.fire()
		if err := s.settle(); err != nil {
			return err
		}
	}
}

// stirBackground fires the background's timers that are due, and does not wait.
func (s *stepper) stirBackground(now instant) {
	for i := range s.table.background {
		if t := s.table.background[i].earlier(timer{}, now); t.slot != nil && t.left <= 0 {
			t.fire()
		}
	}
}
