package engine

import (
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// criticalSection reads the resource, works and writes, for as long as the worker believes in its hold.
func (wk *worker) criticalSection(h *hold) {
	s := wk.world.schedule
	if !h.used {
		return
	}
	wk.reach(schedule.AtGrant)
	wk.wake(h)
	if s.Reenter && h.lock.handle.Reenter != nil && !h.shared && wk.stillBelieves(h) {
		wk.reenter(h)
	}
	seen, ok := int64(0), false
	if wk.stillBelieves(h) {
		seen, ok = wk.read(h)
	}
	if len(h.acquires) > 1 {
		wk.releaseOnce(h)
	}
	if ok {
		wk.work(h)
	}
	if h.cancelled {
		return
	}
	recheck := ok && s.Recheck && h.believed && h.lock.handle.Renew != nil
	// A background renewer would wake from a pause and renew, whatever the time.
	if wk.renewalDue(h) || recheck {
		ok = wk.renew(h) && ok
	}
	if !ok || h.shared || !wk.stillBelieves(h) {
		return
	}
	h.watching = false
	wk.reach(schedule.AtBeforeWrite)
	wk.write(h, seen)
}

// work lets the time of the work pass, and renews the lease meanwhile.
func (wk *worker) work(h *hold) {
	w := wk.world
	wk.overrun, h.working = 0, true
	wk.reach(schedule.AtWork)
	length := wk.overrun
	if length == 0 {
		length = wk.jittered(w.schedule.Work)
		// Work that all but fills the lease is an overrun, whatever the schedule calls it.
		if length > wk.process.ttl*9/10 {
			w.faults.recordOverrun(wk, length)
		}
	}
	end := w.record.now() + length
	for wk.wake(h); wk.goesOn(h) && w.record.now() < end; wk.wake(h) {
		if h.believed && wk.renewalDue(h) {
			wk.renew(h)
			continue
		}
		wk.actor.Sleep(min(end, wk.nextStep(h)) - w.record.now())
	}
	h.working = false
}

// nextStep is when a worker at work next renews or asks Valid.
func (wk *worker) nextStep(h *hold) time.Duration {
	next := loop.Forever
	if h.believed {
		next = wk.nextRenewal(h)
	}
	if h.valid != nil {
		const checksPerTTL = 31 // a prime, so that a check seldom falls on one of the lock's own ticks
		next = min(next, wk.world.record.now()+wk.process.ttl/checksPerTTL)
	}
	return next
}

// goesOn reports whether a worker goes on with its work. One that has stopped believing
// will not write, but may linger. It always does if the lock gives Valid, which unlike
// Lost can change its answer back.
func (wk *worker) goesOn(h *hold) bool {
	if h.valid != nil {
		wk.check(h)
	}
	if h.onCancel != nil {
		wk.abandon(h)
		return false
	}
	return h.believed || h.valid != nil || wk.world.schedule.Linger
}

// wake makes the call of the wake policy, if the node has been paused since the last wake.
func (wk *worker) wake(h *hold) {
	paused := wk.process.pauses > h.pauses
	h.pauses = wk.process.pauses
	if !paused || h.depthUnknown {
		return
	}
	policy, handle := wk.world.schedule.OnWake, h.lock.handle
	switch {
	case policy == schedule.Renew && handle.Renew != nil:
		wk.renew(h)
	case policy == schedule.Reenter && handle.Reenter != nil && !h.shared:
		wk.reenter(h)
		if len(h.acquires) > 1 {
			wk.releaseOnce(h)
		}
	}
}

// cancelWork cancels the request that the worker is serving, if it is at work. The
// worker calls fired when it sees that, which is never in the middle of a call.
func (wk *worker) cancelWork(fired func()) {
	h := wk.hold
	if h != nil && h.working && h.onCancel == nil {
		h.onCancel = fired
		wk.actor.Wake()
	}
}

// abandon ends the context that Acquire was given, as when the client of a web handler hangs up.
func (wk *worker) abandon(h *hold) {
	h.onCancel()
	h.cancelled = true
	wk.stopBelieving(h, reasonCancelled)
	for _, c := range h.acquires {
		wk.endContext(c)
	}
	wk.actor.Sleep(0) // whatever waits on the context runs before Release does
}

func (wk *worker) nextRenewal(h *hold) time.Duration {
	if h.lock.handle.Renew == nil || wk.world.schedule.NoRenew || h.depthUnknown {
		return loop.Forever
	}
	return h.renewAt
}

func (wk *worker) renewalDue(h *hold) bool { return wk.world.record.now() >= wk.nextRenewal(h) }

func (wk *worker) renew(h *hold) bool {
	grant, outcome := wk.callForGrant(wk.newCall("Renew", schedule.AtRenew, history.Renew, h), h.lock.handle.Renew)
	switch outcome {
	case history.OK:
		wk.extend(h, grant)
	case history.No:
		h.renewAt = loop.Forever
		wk.stopBelieving(h, "its renewal was refused")
	default:
		h.renewAt = wk.world.record.now() + wk.backoff()
	}
	return outcome == history.OK
}
