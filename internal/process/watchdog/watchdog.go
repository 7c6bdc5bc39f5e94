// Package watchdog bounds waits for a server that may have frozen. It counts
// ticks of real time, in a bubble too, so that Ctrl-Z or a laptop's sleep uses up
// one tick and not the whole limit.
package watchdog

import (
	"time"

	"github.com/locksim/locksim/internal/process"
)

// Limit is the silence after which a running server counts as frozen. It is long
// because it must never be reached on a machine that is merely busy.
const Limit = 30 * time.Second

// Tick is the most time that one call of Deadline.Passed counts.
const Tick = time.Second

// A Deadline is a limit for a loop that calls Passed at least once a Tick. It is
// not safe for concurrent use.
type Deadline struct{ left, lastCheck time.Duration }

// After returns a Deadline that is d from now.
func After(d time.Duration) *Deadline { return &Deadline{left: d, lastCheck: process.RealTime()} }

// Passed counts the time since its last call, and reports whether none remains.
func (d *Deadline) Passed() bool {
	now := process.RealTime()
	d.left -= min(now-d.lastCheck, Tick)
	d.lastCheck = now
	return d.left <= 0
}
