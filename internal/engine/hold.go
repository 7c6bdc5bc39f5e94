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
	opened  *openLock
	grant   string
	token   int64
	shared  bool
	entries []*call // the acquires that have yet to be released

	believed     bool
	watching     bool // the worker would still notice Until or Lost
	depthUnknown bool // a call failed while it was re-entered, so its depth is in doubt
	lost         <-chan struct{}
	until        time.Duration // zero if the lock did not say
	lapse        *loop.Event
	renewAt      time.Duration
}

// acquire returns a hold, or nil and the reason.
func (k *worker) acquire(d *openLock, shared bool, patience time.Duration) (*hold, history.Outcome) {
	w := k.world
	h := &hold{opened: d, grant: w.record.newGrant(), shared: shared}
	name, method := "Acquire", d.handle.Acquire
	if shared {
		name, method = "AcquireShared", d.handle.AcquireShared
	}
	c := k.newCall(name, schedule.AtAcquire, history.Acquire, h)
	c.timeout, c.keep, c.op.Shared = patience, true, shared
	contended := k.hasRival()
	grant, outcome := k.claim(c, method)
	if outcome != history.OK {
		return nil, outcome
	}
	w.record.ops[c.index].Token = grant.Token
	w.topToken = max(w.topToken, grant.Token)
	if contended || k.hasRival() {
		w.contended++
	}
	k.vet(grant, shared)
	grant = k.boundByDeadline(grant, &w.record.ops[c.index])
	h.token, h.lost, h.entries, h.believed = grant.Token, grant.Lost, []*call{c}, true
	k.hold = h
	// A grant that comes after its caller gave up is checked, but not used.
	if h.watching = !c.late && !k.probing; h.watching {
		k.watch(c.ctx, h)
		k.extend(h, grant)
	}
	return h, outcome
}

// claim makes a call that returns a Grant, and records what the grant claims.
func (k *worker) claim(c *call, method func(context.Context) (Grant, error)) (grant Grant, outcome history.Outcome) {
	w := k.world
	if !w.protocol.Sessions {
		c.op.TTL = w.schedule.TTL
	}
	outcome = k.perform(c, func(ctx context.Context) (err error) {
		grant, err = method(ctx)
		return err
	})
	if op := &w.record.ops[c.index]; outcome == history.OK && !w.protocol.Sessions {
		op.Until = k.until(grant)
	} else if outcome == history.OK && op.Kind == history.Acquire {
		op.Session = w.record.session(grant.Session)
	}
	return grant, outcome
}

// boundByDeadline ends a hold at its call's deadline, if that is less than a TTL
// away and the lock said only Lost. A lock that ties its hold to its context may
// have cut the lease to fit, and lifting the deadline does not make it longer.
func (k *worker) boundByDeadline(grant Grant, op *history.Op) Grant {
	left := op.Deadline - k.world.record.now()
	if k.world.protocol.Sessions || !grant.Until.IsZero() || grant.Lost == nil || left >= op.TTL {
		return grant
	}
	op.Until = min(op.Deadline, op.Call+op.TTL)
	grant.Until = time.Now().Add(left)
	return grant
}

// until is the grant's Until in the history's time, or zero.
func (k *worker) until(grant Grant) time.Duration {
	if grant.Until.IsZero() {
		return 0
	}
	const farthest = 100 * 365 * 24 * time.Hour
	return max(1, k.world.record.now()+min(time.Until(grant.Until), farthest))
}

func (k *worker) hasRival() bool {
	return k.wanting != "" && slices.ContainsFunc(k.world.workers, func(other *worker) bool {
		return other != k && !other.process.crashed && other.wanting == k.wanting
	})
}

// vet refuses a verdict on a lock that the simulation cannot see or check.
func (k *worker) vet(grant Grant, shared bool) {
	w := k.world
	switch fence := w.protocol.Fence; {
	case !k.process.talked():
		w.fail(fmt.Errorf("%s was granted the lock with no simulated traffic, so no fault can reach it. "+
			"Make its client inside Open, with Node.Addr as the address and Node.Dial as the dialer", k.client))
	case grant.Token <= 0 && !shared && (fence == FenceTokens || fence == FenceWrites):
		w.fail(fmt.Errorf("the resource checks fencing tokens, but %s's Grant has no Token above zero", k.client))
	}
}

func (k *worker) watch(held context.Context, h *hold) {
	if h.lost == nil {
		return
	}
	// A source of its own, since one event can both close Lost and end the worker's call.
	source := k.world.loop.Source(loop.Rank{rankWorker, k.process.host.ID, int32(k.index), 1}, &k.process.host.Gate)
	go func() {
		select {
		case <-h.lost:
			source.After(0, func() { k.notice(h, toldLost) })
		case <-held.Done():
		}
	}()
}

// The reasons for which a worker stops believing.
const (
	toldLost = "it was told that the lock was lost"
	lapsed   = "its lease ran out"
)

// extend takes note of a new Until, and plans the next renewal.
func (k *worker) extend(h *hold, grant Grant) {
	now, ttl := k.world.record.now(), k.world.schedule.TTL
	h.renewAt = now + ttl/3
	h.lapse.Cancel()
	if h.until = k.until(grant); h.until != 0 {
		h.renewAt = now + max(min(h.until-now, ttl)/3, ttl/20)
		h.lapse = k.source.After(h.until-now, func() { k.notice(h, lapsed) })
	}
}

// notice ends the belief of a worker that is still looking out.
func (k *worker) notice(h *hold, reason string) {
	if h.watching && h.believed {
		k.stop(h, reason)
		k.actor.Wake()
	}
}

func (k *worker) stop(h *hold, reason string) {
	if h.believed {
		h.believed = false
		op := k.newCall("", "", history.Stop, h).op
		op.Text = reason
		k.world.record.mark(op)
	}
}

// look reports whether the worker still believes, once it has checked Until and Lost.
func (k *worker) look(h *hold) bool {
	select {
	case <-h.lost:
		k.stop(h, toldLost)
	default:
	}
	// A careful worker leaves itself time to make the next call.
	if margin := k.world.schedule.TTL / 50; h.until != 0 && k.world.record.now()+margin >= h.until {
		k.stop(h, lapsed)
	}
	return h.believed
}

// useHold is the critical section.
func (k *worker) useHold(h *hold) {
	s := k.world.schedule
	if !h.watching {
		return
	}
	k.reach(schedule.AtGrant)
	if s.Reenter && h.opened.handle.Reenter != nil && !h.shared && k.look(h) {
		k.reenter(h)
	}
	seen, ok := int64(0), false
	if k.look(h) {
		seen, ok = k.read(h)
	}
	if len(h.entries) > 1 {
		k.releaseOnce(h)
	}
	if ok {
		k.work(h)
	}
	// A background renewer would wake from a pause and renew, whatever the time.
	if k.renewalDue(h) || ok && s.Recheck && h.believed && h.opened.handle.Renew != nil {
		ok = k.renew(h) && ok
	}
	if !ok || h.shared || !k.look(h) {
		return
	}
	h.watching = false
	k.reach(schedule.AtBeforeWrite)
	k.write(h, seen)
}

func (k *worker) work(h *hold) {
	w := k.world
	k.overrun = 0
	k.reach(schedule.AtWork)
	length := k.overrun
	if length == 0 {
		// Work that all but fills the lease is an overrun, whatever the schedule calls it.
		if length = k.length(w.schedule.Work); length > w.schedule.TTL*9/10 {
			w.faults.overran(k, length)
		}
	}
	for end := w.record.now() + length; h.believed && w.record.now() < end; {
		if k.renewalDue(h) {
			k.renew(h)
			continue
		}
		k.actor.Sleep(min(end, k.nextRenewal(h)) - w.record.now())
	}
}

func (k *worker) nextRenewal(h *hold) time.Duration {
	if h.opened.handle.Renew == nil || k.world.schedule.NoRenew || h.depthUnknown {
		return loop.Forever
	}
	return h.renewAt
}

func (k *worker) renewalDue(h *hold) bool { return k.world.record.now() >= k.nextRenewal(h) }

func (k *worker) renew(h *hold) bool {
	grant, outcome := k.claim(k.newCall("Renew", schedule.AtRenew, history.Renew, h), h.opened.handle.Renew)
	switch outcome {
	case history.OK:
		k.extend(h, grant)
	case history.No:
		h.renewAt = loop.Forever
		k.stop(h, "its renewal was refused")
	default:
		h.renewAt = k.world.record.now() + k.backoff()
	}
	return outcome == history.OK
}
