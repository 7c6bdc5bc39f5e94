package engine

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// criticalSection reads each hold's resource, works and writes, for as long as the worker believes in all its holds.
func (wk *worker) criticalSection(held ...*hold) {
	s := wk.world.schedule
	if !all(held, func(h *hold) bool { return h.used }) {
		return
	}
	wk.reach(schedule.AtGrant)
	wk.wakeAll(held)
	seen, ok := make([]int64, len(held)), true
	for i, h := range held {
		if s.Reenter && h.lock.handle.Reenter != nil && !h.shared && wk.stillBelieves(h) {
			wk.reenter(h)
		}
		ok = ok && all(held, wk.stillBelieves)
		if ok {
			seen[i], ok = wk.read(h)
		}
		if len(h.acquires) > 1 {
			wk.releaseOnce(h)
		}
	}
	if ok {
		wk.work(held)
	}
	if held[0].cancelled {
		return
	}
	for _, h := range held {
		recheck := ok && s.Recheck && h.believed && h.lock.handle.Renew != nil
		// A background renewer would wake from a pause and renew, whatever the time.
		if wk.renewalDue(h) || recheck {
			ok = wk.renew(h) && ok
		}
	}
	onlyReads := held[0].shared || wk.world.protocol.isSemaphore()
	if !ok || onlyReads || !all(held, wk.stillBelieves) {
		return
	}
	for _, h := range held {
		h.watching = false
	}
	wk.reach(schedule.AtBeforeWrite)
	for i, h := range held {
		ok = ok && wk.write(h, seen[i])
	}
}

// all reports whether each hold passes. It stops at the first that does not.
func all(held []*hold, passes func(*hold) bool) bool {
	return !slices.ContainsFunc(held, func(h *hold) bool { return !passes(h) })
}

// work lets the time of the work pass, and renews the leases meanwhile.
func (wk *worker) work(held []*hold) {
	w := wk.world
	wk.overrun, wk.working = 0, true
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
	for wk.wakeAll(held); all(held, wk.goesOn) && w.record.now() < end; wk.wakeAll(held) {
		due := slices.IndexFunc(held, func(h *hold) bool { return h.believed && wk.renewalDue(h) })
		if due >= 0 {
			wk.renew(held[due])
			continue
		}
		next := end
		for _, h := range held {
			next = min(next, wk.nextStep(h))
		}
		wk.actor.Sleep(next - w.record.now())
	}
	wk.working, wk.onCancel = false, nil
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
	if wk.onCancel != nil {
		wk.abandon()
		return false
	}
	return h.believed || h.valid != nil || wk.world.schedule.Linger
}

func (wk *worker) wakeAll(held []*hold) {
	for _, h := range held {
		wk.wake(h)
	}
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
	if wk.working && wk.onCancel == nil {
		wk.onCancel = fired
		wk.actor.Wake()
	}
}

// abandon ends the context that each Acquire was given, as when the client of a web handler hangs up.
func (wk *worker) abandon() {
	wk.onCancel()
	for _, h := range wk.holds() {
		h.cancelled = true
		wk.stopBelieving(h, reasonCancelled)
		for _, c := range h.acquires {
			wk.endContext(c)
		}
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
