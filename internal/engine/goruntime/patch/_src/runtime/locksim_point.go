package runtime

import "unsafe"

// A point is a place at which a node's goroutine may lose its turn: a clock read, a
// sleep, an operation on a channel, a go statement, or a mutex that it shares. A pause
// can begin at a clock read and at whatever may wait.

// A goroutine that passes simSpinLimit points without waiting is taken to be waiting
// for time to pass. From then on simSpinsPerNap points take simNap.
const (
	simSpinLimit   = 10_000
	simSpinsPerNap = 20
	simNap         = 1e6 // nanoseconds
)

// SimShield adds to the depth of the caller's shield, behind which it passes no point.
func SimShield(by int32) { getg().sim.shield += by }

// SimPausePoint is simPausePoint, for package sync.
func SimPausePoint() { simPausePoint() }

// ReturnAddresses follows the frame pointers where Go's own tracer would.
func (simHooks) ReturnAddresses() (top [24]uintptr) {
	if tracefpunwindoff() || getg().m.hasCgoOnStack() {
		callers(0, top[:])
	} else {
		fpTracebackPCs(unsafe.Pointer(getfp()), top[:])
	}
	return top
}

// simAtPoint returns the caller's node, or nil if the caller cannot stop here.
func simAtPoint() *simNode {
	gp := getg()
	n := simNodeOf(gp)
	if n == nil || gp.sim.shield > 0 || gp != gp.m.curg || gp.m.locks > 0 {
		return nil
	}
	return n
}

// simPausePoint is a point at which a pause can begin.
//
//go:yeswritebarrierrec
func simPausePoint() {
	n := simAtPoint()
	if n == nil {
		return
	}
	if n.watched {
		SimShield(1)
		n.host.Point()
		SimShield(-1)
		simObeyPause()
	}
	simPoint()
}

//go:yeswritebarrierrec
func simPoint() {
	n := simAtPoint()
	if n == nil {
		return
	}
	gp := getg()
	s := gp.bubble.sim
	gp.sim.spins++
	if gp.sim.spins > simSpinLimit {
		SimShield(1)
		timeSleep(simNap)
		SimShield(-1)
		gp.sim.spins = simSpinLimit - simSpinsPerNap
	}
	if s.preemptOneIn != 0 && n.streams.order.draw(s.bubble.now)%s.preemptOneIn == 0 {
		s.yield()
	}
}

// simObeyPause waits for as long as the caller's node is paused.
func simObeyPause() {
	gp := getg()
	n := simNodeOf(gp)
	if n != nil && n.paused {
		gp.bubble.sim.yield()
	}
}
