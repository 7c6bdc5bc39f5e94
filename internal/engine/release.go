package engine

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// releaseRetries is how many more times a worker with the retry policy calls Release.
const releaseRetries = 2

func (wk *worker) reenter(h *hold) {
	c := wk.newCall("Reenter", schedule.AtAcquire, history.Acquire, h)
	c.keepContext = true
	grant, outcome := wk.callForGrant(c, h.lock.handle.Reenter)
	if outcome != history.OK {
		h.depthUnknown = true
		wk.stopBelieving(h, "its re-entry failed")
		return
	}
	h.acquires = append(h.acquires, c)
	if !grant.Until.IsZero() {
		wk.extend(h, grant)
	}
}

// release gives up the hold, whether or not the worker still believes in it.
func (wk *worker) release(h *hold) {
	s := wk.world.schedule
	if h.used {
		wk.check(h)
	}
	h.watching, h.over = false, true
	h.expiry.Cancel()
	answered := wk.releaseOnce(h)
	wk.forget(h)
	// On a shared handle, a second Release could end another worker's hold.
	mayRetry := s.OnError == schedule.Retry && !wk.world.protocol.ShareHandle && !wk.world.protocol.ReleaseOnce
	for try := 0; mayRetry && !answered && try < releaseRetries; try++ {
		wk.actor.Sleep(wk.backoff())
		answered = wk.callRelease(h) != history.Unknown
	}
	if !answered && s.OnError == schedule.Idle {
		wk.idle = true
	}
}

// releaseOnce undoes the latest acquire, and reports whether it was answered.
func (wk *worker) releaseOnce(h *hold) bool {
	outcome := wk.callRelease(h)
	last := len(h.acquires) - 1
	wk.endContext(h.acquires[last])
	h.acquires = h.acquires[:last]
	if last > 0 && outcome != history.OK {
		h.depthUnknown = true
		wk.stopBelieving(h, "its inner release failed")
	}
	return outcome != history.Unknown
}

// callRelease returns the lock's own answer, and records as much of it as can be trusted.
func (wk *worker) callRelease(h *hold) history.Outcome {
	c := wk.newCall("Release", schedule.AtRelease, history.Release, h)
	outcome := wk.perform(c, h.lock.handle.Release)
	if len(h.acquires) <= 1 {
		h.believed = false
	}
	// A lock that ties its hold to its context has already given a cancelled one up.
	trusted := wk.world.protocol.ReliableRelease && !h.depthUnknown && !h.cancelled
	if outcome != history.Unknown && !trusted {
		wk.world.record.ops[c.index].Outcome = history.Done
	}
	return outcome
}
