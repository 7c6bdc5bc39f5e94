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
	name    string // the method
	anchor  schedule.Anchor
	timeout time.Duration
	op      history.Op
	index   int // of op in the history
	ctx     *callContext
	keep    bool // a success keeps ctx alive
	late    bool // it succeeded after ctx had ended
}

// perform makes the call and records it. The op is stamped on the worker's own
// turn, so never during a pause.
func (k *worker) perform(c *call, f func(context.Context) error) history.Outcome {
	w, n := k.world, k.process
	k.reach(c.anchor)
	c.ctx = newCallContext(n, c.timeout)
	c.index = w.record.begin(c.op)
	if c.op.Kind != history.Read && c.op.Kind != history.Write {
		w.record.ops[c.index].Deadline = w.record.now() + c.timeout
	}
	expiry := k.source.After(c.timeout, func() { c.ctx.interrupt(context.DeadlineExceeded) })
	k.call, n.calls = c, append(n.calls, c)
	if c.anchor == schedule.AtAcquire {
		defer k.source.After(waitingAfter, func() { w.faults.reach(k, schedule.AtWaiting) }).Cancel()
	}

	var err error
	k.actor.Outside(func() {
		err = w.guard(k.client+"'s "+c.name, func() error { return f(c.ctx) })
		c.late = c.keep && err == nil && !c.ctx.keep()
	})

	expiry.Cancel()
	k.leaveCall()
	if err != nil || !c.keep {
		k.retire(c)
	}
	outcome := history.OK
	if errors.As(err, &refusal{}) {
		outcome = history.No
	} else if err != nil {
		outcome = history.Unknown
	}
	if err != nil && (outcome == history.Unknown || w.lastError == nil) {
		w.lastError = err
	}
	w.record.end(c.index, outcome, err)
	return outcome
}

// waitingAfter is how long an Acquire must be out before its caller counts as waiting.
const waitingAfter = 50 * time.Millisecond

func (k *worker) leaveCall() {
	k.call = nil
	k.world.faults.leave(k)
	if !k.probing {
		k.world.active = k.world.record.now()
	}
}

// retire ends a call's context.
func (k *worker) retire(c *call) {
	c.ctx.end(context.Canceled)
	k.process.calls = slices.DeleteFunc(k.process.calls, func(other *call) bool { return other == c })
}

// cancelCall cancels the worker's call if one is out, and reports whether it did.
func (k *worker) cancelCall() bool {
	c, record := k.call, &k.world.record
	if c == nil || c.ctx == nil {
		return false
	}
	// A request and its cancellation in one message would race in the server.
	for _, link := range k.process.links {
		link.Seal()
	}
	if !c.ctx.interrupt(context.Canceled) {
		return false
	}
	if op := &record.ops[c.index]; op.Deadline != 0 {
		op.Deadline = min(op.Deadline, max(record.now(), op.Call))
	}
	return true
}
