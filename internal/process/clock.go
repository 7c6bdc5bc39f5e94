package process

import (
	"slices"
	"sync/atomic"
	"time"
)

// readings is the layout of the file that shim/clock.c maps.
type readings struct{ wall, monotonic atomic.Int64 }

// A Clock is the time as the processes started with its Env see it. It shows
// real time until the first Set, and afterwards stands still between Sets.
type Clock struct {
	now  *Shared[readings]
	env  []string
	base time.Duration // the monotonic reading at which the case began
}

// NewClock makes a clock for processes in the folder, compiling the shim if it
// is not yet in the cache. Each source in extra is more C for the same library.
func (d *Dir) NewClock(server string, extra ...string) (*Clock, error) {
	preload, err := d.Preload(server, append([]string{ShimSource("clock")}, extra...)...)
	if err != nil {
		return nil, err
	}
	now, err := NewShared[readings](d, "clock")
	if err != nil {
		return nil, err
	}
	c := &Clock{now: now, env: []string{preload, "LOCKSIM_CLOCK=" + now.Path}}
	c.NewCase()
	return c, nil
}

// Env returns what Command.Env needs for a process to follow the clock.
func (c *Clock) Env() []string { return slices.Clone(c.env) }

// NewCase makes elapsed time count from zero again. The monotonic clock must
// never go back, so it goes on from a whole hour that is later than any reading
// so far, real or simulated.
func (c *Clock) NewCase() {
	latest := max(time.Duration(c.now.Value.monotonic.Load()), RealTime())
	c.base = latest.Truncate(time.Hour) + 2*time.Hour
}

// NewCaseAt is NewCase for a caller that chooses the monotonic clock's reading.
func (c *Clock) NewCaseAt(monotonic time.Duration) { c.base = monotonic }

// Set moves the wall clock to wall, and the monotonic clock to elapsed since NewCase.
func (c *Clock) Set(wall time.Time, elapsed time.Duration) {
	c.now.Value.wall.Store(wall.UnixNano())
	c.now.Value.monotonic.Store(int64(c.base + elapsed))
}

// ShowRealTime lets the clock run, as it did before the first Set, until the next.
func (c *Clock) ShowRealTime() {
	c.now.Value.wall.Store(0)
	c.now.Value.monotonic.Store(0)
}

// Monotonic returns the monotonic clock as the processes read it.
func (c *Clock) Monotonic() time.Duration { return time.Duration(c.now.Value.monotonic.Load()) }

// Close frees the clock, which must not be used again.
func (c *Clock) Close() error { return c.now.Close() }
