package barrier

import (
	"slices"
	"time"
)

// until returns the time until t is due, which may be negative.
func (s *Stepper) until(t Timeout) time.Duration {
	if t.Wall {
		return t.At - time.Duration(s.wall.UnixNano())
	}
	return t.At - s.clock.Monotonic()
}

// nextTimer returns the first timeout that a client could notice, if there is one. The oldest
// connection wins a tie. The background threads' timeouts matter only to a statement that waits.
func (s *Stepper) nextTimer() (next Timeout, found bool) {
	consider := func(t Timeout) bool {
		if !found || s.until(t) < s.until(next) {
			next, found = t, true
		}
		return true
	}
	for _, c := range s.conns {
		c.slot.timeouts(consider)
	}
	if s.anyBlocked() {
		s.background.All()(consider)
	}
	return next, found
}

// UntilTimer returns the time until the first timer that a client could notice, or
// false if there is none.
func (s *Stepper) UntilTimer() (time.Duration, bool) {
	next, found := s.nextTimer()
	return max(0, s.until(next)), found
}

// HasBackgroundTimer reports whether a thread that serves no connection waits on simulated time, once the server is quiet.
func (s *Stepper) HasBackgroundTimer() (bool, error) {
	err := s.watch.Await(stepLimit)
	return len(slices.Collect(s.background.All())) > 0, err
}

// FireDueTimers fires the timers that are due, one at a time, and settles after each.
func (s *Stepper) FireDueTimers() error {
	for {
		next, found := s.nextTimer()
		if !found || s.until(next) > 0 {
			return nil
		}
		s.table.stirred.Store(1)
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
	for t := range s.background.All() {
		if s.until(t) <= 0 {
			t.fire()
		}
	}
}
