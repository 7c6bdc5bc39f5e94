package process

import (
	"time"
	_ "unsafe" // for go:linkname
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

// RealTime reads the real monotonic clock, even inside a bubble, and with no system call.
func RealTime() time.Duration { return time.Duration(nanotime()) }

// A Deadline is an instant on the real clock, even inside a bubble.
type Deadline struct{ at time.Duration }

// After returns the deadline that is d of real time from now.
func After(d time.Duration) Deadline { return Deadline{RealTime() + d} }

// Left returns the real time that remains, or zero.
func (d Deadline) Left() time.Duration { return max(0, d.at-RealTime()) }

// Passed reports whether no time remains.
func (d Deadline) Passed() bool { return d.Left() == 0 }

// poll calls done at lengthening intervals until it is true or limit has passed.
func poll(limit time.Duration, done func() bool) bool {
	deadline := After(limit)
	for gap := 200 * time.Microsecond; !done(); gap = min(gap+gap/2, 10*time.Millisecond) {
		if deadline.Passed() {
			return false
		}
		Sleep(gap)
	}
	return true
}
