package engine

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// releaseRetries is how many more times a worker with the retry policy calls Release.
const releaseRetries = 2

func (k *worker) reenter(h *hold) {
	c := k.newCall("Reenter", schedule.AtAcquire, history.Acquire, h)
	c.keep = true
	grant, outcome := k.claim(c, h.opened.handle.Reenter)
	if outcome != history.OK {
		h.depthUnknown = true
		k.stop(h, "its re-entry failed")
		return
	}
	h.entries = append(h.entries, c)
	if !grant.Until.IsZero() {
		k.extend(h, grant)
	}
}

// release gives up the hold, whether or not the worker still believes in it.
func (k *worker) release(h *hold) {
	s := k.world.schedule
	h.watching = false
	h.lapse.Cancel()
	answered := k.releaseOnce(h)
	k.hold = nil
	for try := 0; !answered && s.OnError == schedule.Retry && try < releaseRetries && !k.world.protocol.ShareHandle; try++ {
		k.actor.Sleep(k.backoff())
		answered = k.callRelease(h) != history.Unknown
	}
	k.idle = !answered && s.OnError == schedule.Idle
}

// releaseOnce undoes the latest acquire, and reports whether it was answered.
func (k *worker) releaseOnce(h *hold) bool {
	outcome := k.callRelease(h)
	last := len(h.entries) - 1
	k.retire(h.entries[last])
	h.entries = h.entries[:last]
	if last > 0 && (outcome == history.Unknown || outcome == history.No) {
		h.depthUnknown = true
		k.stop(h, "its inner release failed")
	}
	return outcome != history.Unknown
}

// callRelease returns the lock's own answer, and records as much of it as can be trusted.
func (k *worker) callRelease(h *hold) history.Outcome {
	c := k.newCall("Release", schedule.AtRelease, history.Release, h)
	outcome := k.perform(c, h.opened.handle.Release)
	if len(h.entries) <= 1 {
		h.believed = false
	}
	if outcome != history.Unknown && (!k.world.protocol.ReliableRelease || h.depthUnknown) {
		k.world.record.ops[c.index].Outcome = history.Done
	}
	return outcome
}
