package barrier

import (
	"sync/atomic"
	"syscall"
	"time"
)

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
	_ = t.slot.signal(t.signal) // the barrier notices a task that has gone
}

// earlier returns whichever is due first, of best and the slot's timers. The zero
// timer stands for none.
func (s *slot) earlier(best timer, now instant) timer {
	consider := func(due *atomic.Int64, now int64, signal syscall.Signal) {
		at := due.Load()
		left := time.Duration(at - now)
		isFirst := best.slot == nil || left < best.left
		if at != 0 && isFirst {
			best = timer{left: left, slot: s, due: due, signal: signal}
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
// The background threads' timers matter only to a statement that waits.
func (s *Stepper) nextTimer(now instant) (next timer, ok bool) {
	for _, c := range s.conns {
		next = c.slot.earlier(next, now)
	}
	if s.anyBlocked() {
		for i := range s.table.claimed() {
			next = s.table.background[i].earlier(next, now)
		}
	}
	return next, next.slot != nil
}

// UntilTimer returns the time until the first timer that a client could notice, or
// false if there is none.
func (s *Stepper) UntilTimer() (time.Duration, bool) {
	next, ok := s.nextTimer(s.now())
	return max(0, next.left), ok
}

// FireDueTimers fires the timers that are due, one at a time, and settles after each.
func (s *Stepper) FireDueTimers() error {
	for {
		next, ok := s.nextTimer(s.now())
		if !ok || next.left > 0 {
			return nil
		}
		next.fire()
		if err := s.Settle(); err != nil {
			return err
		}
	}
}

// SkipToTimer moves the clock to the next timer and fires it, outside a case. It
// reports false if there is none.
func (s *Stepper) SkipToTimer() (bool, error) {
	left, ok := s.UntilTimer()
	if !ok {
		return false, nil
	}
	s.SetClock(s.wall.Add(left), s.elapsed+left)
	return true, s.FireDueTimers()
}

// WakeBackground moves the wall clock past the latest time that it has shown, and
// fires the background threads' timers that are then due. It does not wait for them.
// Call it between cases: each begins at the same time, so those timers would
// otherwise never come due again.
func (s *Stepper) WakeBackground() {
	s.SetClock(s.latest.Add(time.Second), s.elapsed)
	s.fireBackgroundTimers(s.now())
}

func (s *Stepper) fireBackgroundTimers(now instant) {
	for i := range s.table.claimed() {
		t := s.table.background[i].earlier(timer{}, now)
		if t.slot != nil && t.left <= 0 {
			t.fire()
		}
	}
}
