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
	given    Grant   // as Acquire returned it
	outer    *hold   // the latest of the worker's holds that came before it, or nil
	amount   int     // that a transfer adds to this lock's account

	used         bool // it came in time, and to a worker that is not the probe's
	believed     bool // the worker believes that it holds the lock
	watching     bool // the worker would still act on Until, Lost or Valid
	over         bool // the worker has let go of it
	cancelled    bool // the worker's request was cancelled during the work
	depthUnknown bool // a call failed while it was re-entered, so its depth is in doubt
	pauses       int  // the node's count of pauses when the worker last woke

	signals
	until   time.Duration // zero if the lock did not say, or renews the hold by itself
	bounded bool          // until is the deadline of the acquire, and no renewal moves it
	expiry  *loop.Event   // at until
	renewAt time.Duration
}

// holds returns the worker's holds, the latest first.
func (wk *worker) holds() (all []*hold) {
	for h := wk.hold; h != nil; h = h.outer {
		all = append(all, h)
	}
	return all
}

// forget takes h out of the worker's holds.
func (wk *worker) forget(h *hold) {
	link := &wk.hold
	for *link != h {
		link = &(*link).outer
	}
	*link = h.outer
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
	if w.protocol.Sessions {
		c.op.SessionTTL = max(wk.process.ttl, w.protocol.ShortestLease())
	}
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
	h.given = grant
	grant, h.bounded = wk.boundByDeadline(grant, &w.record.ops[c.index])
	h.token, h.acquires, h.believed, h.pauses = grant.Token, []*call{c}, true, wk.process.pauses
	h.lost, h.valid, h.assurance = grant.Lost, grant.Valid, -1
	h.outer, wk.hold = wk.hold, h
	// A grant that comes after its caller gave up is checked, but not used.
	h.used = !c.late && !wk.probing
	if !h.used {
		return h, outcome
	}
	if !h.bounded {
		w.addRenewable(c.index)
	}
	h.watching = true
	wk.extend(h, grant)
	wk.check(h)
	wk.watchLost(c.ctx, h)
	return h, outcome
}

// callForGrant makes a call that returns a Grant, and records what the grant claims.
func (wk *worker) callForGrant(c *call, method func(context.Context) (Grant, error)) (grant Grant, outcome history.Outcome) {
	w := wk.world
	if !w.protocol.Sessions {
		c.op.TTL = wk.process.ttl
	}
	if c.op.Kind == history.Acquire && w.protocol.isSemaphore() {
		c.op.Permits = w.protocol.Permits
	}
	trapped := wk.process.trapped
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
		if op.Until == 0 && wk.process.trapped > trapped {
			// The pause may have come after the lock's last look at its clock, and no lock can help a
			// success that is late by that. So the claim that a Grant makes by default is made openly.
			op.Until = op.Call + op.TTL
		}
	} else if op.Kind == history.Acquire {
		op.Session = w.record.session(grant.Session)
	}
	return grant, outcome
}

// boundByDeadline ends a hold at its call's deadline, if that is less than a TTL
// away and the lock said only Lost. A lock that ties its hold to its context may
// have cut the lease to fit, and lifting the deadline does not make it longer.
func (wk *worker) boundByDeadline(grant Grant, op *history.Op) (_ Grant, bounded bool) {
	left := op.Deadline - wk.world.record.now()
	if wk.world.protocol.Sessions || !grant.Until.IsZero() || grant.Lost == nil || left >= op.TTL {
		return grant, false
	}
	op.Until = min(op.Deadline, op.Call+op.TTL)
	grant.Until = wk.process.runtime.Now().Add(left)
	return grant, true
}

// farthest bounds a wait, so that it can be added to any time of a case.
const farthest = 100 * 365 * 24 * time.Hour

// grantEnd is the grant's Until in the history's time, or zero. The worker reads it on its own node's clock.
func (wk *worker) grantEnd(grant Grant) time.Duration {
	if grant.Until.IsZero() {
		return 0
	}
	return max(1, wk.world.record.now()+min(grant.Until.Sub(wk.process.runtime.Now()), farthest))
}

// isContended reports whether other live workers hold or want every permit of the lock that this one wants.
func (wk *worker) isContended() bool {
	rivals := 0
	isWanted := func(h *hold) bool { return h.lock.node.lock == wk.wanted }
	for _, other := range wk.world.workers {
		competes := other.wanted == wk.wanted || slices.ContainsFunc(other.holds(), isWanted)
		if other != wk && !other.process.crashed && competes {
			rivals++
		}
	}
	return wk.wanted != "" && rivals >= max(wk.world.protocol.Permits, 1)
}

// validateGrant fails the case if the simulation cannot reach the lock, or cannot check its grant.
func (wk *worker) validateGrant(grant Grant, shared bool) {
	w := wk.world
	checksTokens := w.protocol.Fence == FenceTokens || w.protocol.Fence == FenceWrites
	switch {
	case !wk.process.hasSentRequests():
		w.fail(fmt.Errorf("%s was granted the lock with no simulated traffic, so no fault can reach it. "+
			"Make its client inside Open: %s", wk.client, w.howToConnect()))
	case checksTokens && !shared && grant.Token <= 0:
		w.fail(fmt.Errorf("the resource checks fencing tokens, but %s's Grant has no Token above zero", wk.client))
	}
}
