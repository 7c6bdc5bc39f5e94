package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/schedule"
)

// A hold is a grant, as its worker sees it.
type hold struct {
	lock     *openLock
	grant    string // its id in the history
	token    int64
	shared   bool
	acquires []*call // those that have yet to be released

	believed     bool // the worker believes that it holds the lock
	watching     bool // the worker would still notice Until or Lost
	depthUnknown bool // a call failed while it was re-entered, so its depth is in doubt
	lost         <-chan struct{}
	until        time.Duration // zero if the lock did not say
	expiry       *loop.Event   // at until
	renewAt      time.Duration
}

// acquire returns a hold, or nil and the reason.
func (wk *worker) acquire(lock *openLock, shared bool, timeout time.Duration) (*hold, history.Outcome) {
	w := wk.world
	h := &hold{lock: lock, grant: w.record.newGrant(), shared: shared}
	name, method := "Acquire", lock.handle.Acquire
	if shared {
		name, method = "AcquireShared", lock.handle.AcquireShared
	}
	c := wk.newCall(name, schedule.AtAcquire, history.Acquire, h)
	c.timeout, c.keepContext, c.op.Shared = timeout, true, shared
	contended := wk.isContended()
	grant, outcome := wk.callForGrant(c, method)
	if outcome != history.OK {
		return nil, outcome
	}
	w.record.ops[c.index].Token = grant.Token
	w.maxToken = max(w.maxToken, grant.Token)
	if contended || wk.isContended() {
		w.contended++
	}
	wk.validateGrant(grant, shared)
	grant = wk.boundByDeadline(grant, &w.record.ops[c.index])
	h.token, h.lost, h.acquires, h.believed = grant.Token, grant.Lost, []*call{c}, true
	wk.hold = h
	// A grant that comes after its caller gave up is checked, but not used.
	h.watching = !c.late && !wk.probing
	if h.watching {
		wk.watchLost(c.ctx, h)
		wk.extend(h, grant)
	}
	return h, outcome
}

// callForGrant makes a call that returns a Grant, and records what the grant claims.
func (wk *worker) callForGrant(c *call, method func(context.Context) (Grant, error)) (grant Grant, outcome history.Outcome) {
	w := wk.world
	if !w.protocol.Sessions {
		c.op.TTL = w.schedule.TTL
	}
	outcome = wk.perform(c, func(ctx context.Context) (err error) {
		grant, err = method(ctx)
		return err
	})
	if outcome != history.OK {
		return grant, outcome
	}
	op := &w.record.ops[c.index]
	if !w.protocol.Sessions {
		op.Until = wk.grantEnd(grant)
	} else if op.Kind == history.Acquire {
		op.Session = w.record.session(grant.Session)
	}
	return grant, outcome
}

// boundByDeadline ends a hold at its call's deadline, if that is less than a TTL
// away and the lock said only Lost. A lock that ties its hold to its context may
// have cut the lease to fit, and lifting the deadline does not make it longer.
func (wk *worker) boundByDeadline(grant Grant, op *history.Op) Grant {
	left := op.Deadline - wk.world.record.now()
	if wk.world.protocol.Sessions || !grant.Until.IsZero() || grant.Lost == nil || left >= op.TTL {
		return grant
	}
	op.Until = min(op.Deadline, op.Call+op.TTL)
	grant.Until = time.Now().Add(left)
	return grant
}

// grantEnd is the grant's Until in the history's time, or zero.
func (wk *worker) grantEnd(grant Grant) time.Duration {
	if grant.Until.IsZero() {
		return 0
	}
	const farthest = 100 * 365 * 24 * time.Hour
	return max(1, wk.world.record.now()+min(time.Until(grant.Until), farthest))
}

// isContended reports whether another live worker holds or wants the lock that this one wants.
func (wk *worker) isContended() bool {
	return wk.wanted != "" && slices.ContainsFunc(wk.world.workers, func(other *worker) bool {
		return other != wk && !other.process.crashed && other.wanted == wk.wanted
	})
}

// validateGrant fails the case if the simulation cannot reach the lock, or cannot check its grant.
func (wk *worker) validateGrant(grant Grant, shared bool) {
	w := wk.world
	checksTokens := w.protocol.Fence == FenceTokens || w.protocol.Fence == FenceWrites
	switch {
	case !wk.process.hasSentRequests():
		w.fail(fmt.Errorf("%s was granted the lock with no simulated traffic, so no fault can reach it. "+
			"Make its client inside Open, with Node.Addr as the address and Node.Dial as the dialer", wk.client))
	case checksTokens && !shared && grant.Token <= 0:
		w.fail(fmt.Errorf("the resource checks fencing tokens, but %s's Grant has no Token above zero", wk.client))
	}
}

// watchLost tells the worker when the hold's Lost is closed, unless held ends first.
func (wk *worker) watchLost(held context.Context, h *hold) {
	if h.lost == nil {
		return
	}
	// This needs a source of its own, since one event can both close Lost and end the worker's call.
	source := wk.world.loop.Source(loop.Rank{rankWorker, wk.process.host.ID, int32(wk.index), 1}, &wk.process.host.Gate)
	go func() {
		select {
		case <-h.lost:
			source.After(0, func() { wk.noticeLoss(h, reasonLost) })
		case <-held.Done():
		}
	}()
}

// The reasons for which a worker stops believing.
const (
	reasonLost    = "it was told that the lock was lost"
	reasonExpired = "its lease ran out"
)

// extend takes note of a new Until, and plans the next renewal.
func (wk *worker) extend(h *hold, grant Grant) {
	now, ttl := wk.world.record.now(), wk.world.schedule.TTL
	h.renewAt = now + ttl/3
	h.expiry.Cancel()
	h.until = wk.grantEnd(grant)
	if h.until != 0 {
		h.renewAt = now + max(min(h.until-now, ttl)/3, ttl/20)
		h.expiry = wk.source.After(h.until-now, func() { wk.noticeLoss(h, reasonExpired) })
	}
}

// noticeLoss makes a worker stop believing in its hold, if it is still watching.
func (wk *worker) noticeLoss(h *hold, reason string) {
	if h.watching && h.believed {
		wk.stopBelieving(h, reason)
		wk.actor.Wake()
	}
}

func (wk *worker) stopBelieving(h *hold, reason string) {
	if h.believed {
		h.believed = false
		op := wk.newCall("", "", history.Stop, h).op
		op.Text = reason
		wk.world.record.mark(op)
	}
}

// stillBelieves checks Until and Lost, and reports whether the worker still believes in its hold.
func (wk *worker) stillBelieves(h *hold) bool {
	select {
	case <-h.lost:
		wk.stopBelieving(h, reasonLost)
	default:
	}
	// A careful worker leaves itself time to make the next call.
	margin := wk.world.schedule.TTL / 50
	if h.until != 0 && wk.world.record.now()+margin >= h.until {
		wk.stopBelieving(h, reasonExpired)
	}
	return h.believed
}

// criticalSection reads the resource, works and writes, for as long as the worker believes in its hold.
func (wk *worker) criticalSection(h *hold) {
	s := wk.world.schedule
	if !h.watching {
		return
	}
	wk.reach(schedule.AtGrant)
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
	wk.overrun = 0
	wk.reach(schedule.AtWork)
	length := wk.overrun
	if length == 0 {
		length = wk.jittered(w.schedule.Work)
		// Work that all but fills the lease is an overrun, whatever the schedule calls it.
		if length > w.schedule.TTL*9/10 {
			w.faults.recordOverrun(wk, length)
		}
	}
	for end := w.record.now() + length; h.believed && w.record.now() < end; {
		if wk.renewalDue(h) {
			wk.renew(h)
			continue
		}
		wk.actor.Sleep(min(end, wk.nextRenewal(h)) - w.record.now())
	}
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
