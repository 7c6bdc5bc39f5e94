package barrier

import "time"

// NewCase makes elapsed time count from zero again.
func (s *Stepper) NewCase() { s.clock.NewCase() }

// SetClock moves the server's wall clock to wall, and its monotonic clock to elapsed
// since NewCase. It fires no timer.
func (s *Stepper) SetClock(wall time.Time, elapsed time.Duration) {
	// MariaDB's timer thread reads the clock, and then runs every timer that was
	// due by then. If the clock steps back meanwhile, a periodic one is due for ever.
	if wall.Before(s.wall) && s.watch != nil {
		_ = s.watch.Await(stepLimit) // the next step reports a server that has died or stays busy
	}
	s.clock.Set(wall, elapsed)
	s.wall, s.elapsed = wall, elapsed
	if wall.After(s.latest) {
		s.latest = wall
	}
}

// Wall returns the time on the server's wall clock.
func (s *Stepper) Wall() time.Time { return s.wall }

// Elapsed returns the server's time since NewCase.
func (s *Stepper) Elapsed() time.Duration { return s.elapsed }

// ShowRealTime has the server read the real clocks until restore is called.
func (s *Stepper) ShowRealTime() (restore func()) {
	s.clock.ShowRealTime()
	return func() { s.SetClock(s.wall, s.elapsed) }
}
