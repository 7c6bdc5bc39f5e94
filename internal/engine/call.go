package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// A call is one call by a worker to its lock or its resource.
type call struct {
	name        string // the method
	anchor      schedule.Anchor
	timeout     time.Duration
	op          history.Op
	index       int // of op in the history
	ctx         *callContext
	keepContext bool // a success keeps ctx alive
	late        bool // it succeeded after ctx had ended
}

// perform makes the call and records it. The op is stamped on the worker's own
// turn, so it is never stamped during a pause.
func (wk *worker) perform(c *call, f func(context.Context) error) history.Outcome {
	w, p := wk.world, wk.process
	wk.reach(c.anchor)
	c.ctx = newCallContext(p, c.timeout)
	c.index = w.record.begin(c.op)
	callsLock := c.op.Kind != history.Read && c.op.Kind != history.Write
	if callsLock {
		w.record.ops[c.index].Deadline = w.record.now() + c.timeout
	}
	expiry := wk.source.After(c.timeout, func() { c.ctx.interrupt(context.DeadlineExceeded) })
	wk.call, p.calls = c, append(p.calls, c)
	w.survey.Enter(p.name, wk.index, c.name)
	if c.anchor == schedule.AtAcquire {
		defer wk.source.After(waitingAfter, func() { w.faults.reach(wk, schedule.AtWaiting) }).Cancel()
	}

	var err error
	traced := wk.traced(c)
	wk.actor.Outside(func() {
		defer w.tracer.Enter(traced)()
		err = p.callUser(wk.client+"'s "+c.name, func() error { return f(c.ctx) })
		c.late = c.keepContext && err == nil && !c.ctx.liftDeadline()
	})

	expiry.Cancel()
	wk.endCall()
	if err != nil || !c.keepContext {
		wk.endContext(c)
	}
	outcome := outcomeOf(err)
	wk.answer = err
	// A refusal says little about why a case did no work, so it replaces no other error.
	if outcome == history.Unknown || w.lastError == nil {
		w.lastError = err
	}
	w.record.end(c.index, outcome, err)
	if callsLock {
		p.traffic.callEnded(w.record.now(), outcome == history.Unknown || w.record.ops[c.index].Deadline <= w.record.now())
	}
	wk.trail.note(c.name, w.record.ops[c.index])
	return outcome
}

func outcomeOf(err error) history.Outcome {
	switch {
	case err == nil:
		return history.OK
	case errors.As(err, &refusal{}):
		return history.No
	}
	return history.Unknown
}

// waitingAfter is how long an Acquire must have been pending before its caller counts as waiting.
const waitingAfter = 50 * time.Millisecond

func (wk *worker) endCall() {
	endsHold := wk.call.anchor == schedule.AtRelease && !slices.ContainsFunc(wk.holds(), func(h *hold) bool { return !h.over })
	wk.world.survey.Leave(wk.process.name, wk.index, !endsHold)
	wk.call = nil
	wk.world.faults.callEnded(wk)
	if !wk.probing {
		wk.world.lastCallEnd = wk.world.record.now()
	}
}

// endContext ends a call's context.
func (wk *worker) endContext(c *call) {
	c.ctx.end(context.Canceled)
	wk.process.calls = slices.DeleteFunc(wk.process.calls, func(other *call) bool { return other == c })
}

// cancelCall cancels the worker's call if one is pending, and reports whether it did.
func (wk *worker) cancelCall() bool {
	c, record := wk.call, &wk.world.record
	if c == nil || c.ctx == nil {
		return false
	}
	// A request and its cancellation in one message would race in the server.
	for _, link := range wk.process.links {
		link.Seal()
	}
	if !c.ctx.interrupt(context.Canceled) {
		return false
	}
	op := &record.ops[c.index]
	if op.Deadline != 0 {
		op.Deadline = min(op.Deadline, max(record.now(), op.Call))
	}
	return true
}
