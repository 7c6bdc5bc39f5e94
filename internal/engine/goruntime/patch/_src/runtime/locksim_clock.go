package runtime

// simNow reads the caller's clocks. The monotonic one is the bubble's, and is true on every node.
// A pause that begins here leaves the caller with a stale reading.
func simNow() (sec int64, nsec int32, mono int64) {
	gp := getg()
	mono = gp.bubble.now
	wall := mono
	n := gp.sim.node
	if n != nil {
		wall += n.offset + int64(n.drift*float64(mono-n.clockSet))
	}
	simPausePoint()
	return wall / 1e9, int32(wall % 1e9), mono
}

// simFire puts the goroutine that runs timers on t's node, and returns the function to run for t.
//
// A timer that falls due in a pause only queues what it wakes, which is as if it fired
// as the pause ended. A ticker would then have one tick to give, so its others are dropped.
func simFire(t *timer, f func(any, uintptr, int64)) func(any, uintptr, int64) {
	n := t.sim.node
	getg().sim.node = n
	if n == nil || !n.paused {
		return f
	}
	if t.sim.firedInPause == n.pauses {
		return simDropTick
	}
	t.sim.firedInPause = n.pauses
	return f
}

func simDropTick(any, uintptr, int64) {}
