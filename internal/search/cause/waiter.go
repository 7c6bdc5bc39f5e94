package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// unblocked tells of a waiter that had nothing in its way on any server.
func (a *analysis) unblocked(w wait) *diagnosis {
	if w.op == none {
		return nil
	}
	op, call := w.op, &a.Ops[w.op]
	asked := slices.DeleteFunc(slices.Clone(a.requests[op]), func(i int) bool { return a.message(i).Sent > w.to || a.message(i).Kind == trace.Commit })
	hung := a.hungNeighbour(call, w)
	deadWatch := a.deadWatch(op, asked, w)
	switch {
	case len(asked) == 0 && hung != none:
		return a.stuckCall(hung)
	case len(asked) == 0 && call.Return > w.to && len(a.faultsOn(holds.Node(call), call.Call, call.Call+time.Second)) > 0:
		return a.asleep(op, nil, w)
	case len(asked) == 0:
		d := a.blameCall(LocalRefusal, op, none)
		d.at = call.Call
		d.say("%s's acquire at %s did not ask the server for the lock%s. It was free there", call.Client, seconds(call.Call), because(call))
		a.showLastFailure(d, call)
		return d
	case call.Outcome == history.No && call.Return <= w.to+time.Second && call.Return < call.Deadline:
		d := a.blameCall(FalseAnswer, op, last(asked))
		d.say("The server had nothing in %s's way, yet its acquire said that the lock was busy, after %s", call.Client, a.exchange(last(asked)))
		return d
	case deadWatch != nil:
		return deadWatch
	case a.keptAsking(w):
		return nil // it was turned away by something that the servers' state does not show
	}
	return a.asleep(op, asked, w)
}

// firstInQueue returns the acquire whose place in the queue was the oldest during a wait, or else the wait's own.
func (a *analysis) firstInQueue(w wait) int {
	for _, life := range a.lives {
		state := life.At(w.to)
		if state == nil || a.tiers[placeOf(state)] < lockLike || state.Entry.Transaction {
			continue
		}
		b, ok := a.claimant(life, state, false)
		if ok && a.Ops[b.owner].Kind == history.Acquire && a.isInUse(b, w) {
			return b.owner
		}
	}
	return w.op
}

// hungNeighbour returns a release on a waiter's node that was still out at the end of its wait, or none.
func (a *analysis) hungNeighbour(waiter *history.Op, w wait) int {
	return slices.IndexFunc(a.Ops, func(op history.Op) bool {
		return op.Kind == history.Release && holds.Node(&op) == holds.Node(waiter) && op.Call <= w.to && op.Return >= w.to
	})
}

// showLastFailure tells of the last call of a waiter's node that failed before it.
func (a *analysis) showLastFailure(d *diagnosis, waiter *history.Op) {
	for i, op := range slices.Backward(a.Ops) {
		toLock := op.Kind == history.Acquire || op.Kind == history.Release || op.Kind == history.Renew
		if toLock && holds.Node(&op) == holds.Node(waiter) && op.Return < waiter.Call && op.Outcome == history.Unknown {
			d.say("%s's %s had failed at %s%s, and the handle seems to remember that hold", op.Client, op.Kind, seconds(op.Return), because(&op))
			d.show(a.mainRequest(i))
			return
		}
	}
}

// asleep tells of a waiter that did not try for a lock that had become free.
func (a *analysis) asleep(op int, asked []int, w wait) *diagnosis {
	call := &a.Ops[op]
	freed := a.lastFreed(w)
	i := last(asked)
	d := a.blameCall(MissedWakeUp, op, i)
	d.at = w.from
	if freed != nil {
		d.at = freed.At
		d.say("The %s was free from %s", a.entryOn(freed), seconds(freed.At))
		d.show(freed.By)
		d.showChanges(freed)
	}
	if i == none {
		d.say("%s's acquire at %s was held up before it had asked the server anything, and then slept", call.Client, seconds(call.Call))
		d.trial.Without = a.faultsOn(holds.Node(call), call.Call, w.from)
		return d
	}
	request, told := a.message(i), a.wakeUp(i, w)
	switch {
	case told != none:
		d.mechanism = IgnoredWakeUp
		d.say("The server told %s of a change at %s, with %s, and its acquire did not try again", call.Client, seconds(a.message(told).Arrived), quote(a.message(told)))
		d.show(told)
	case request.Lost():
		d.say("%s's last request, %s, was lost at %s, and its acquire did not send it again", call.Client, quote(request), seconds(request.Sent))
		d.trial.Without = a.faultsOn(holds.Node(call), request.Sent, w.from)
	case request.Arrived > d.at:
		d.say("%s's last request, %s, reached the server only at %s. No notification came after that, and its acquire did not try again",
			call.Client, quote(request), seconds(request.Arrived))
		d.trial.Without = a.faultsOn(holds.Node(call), call.Call, request.Arrived)
		if len(d.trial.Without) == 0 && freed != nil && a.author(freed) != nil {
			d.trial.Delay = []tracer.Delay{{Ref: a.author(freed).Ref(), Until: request.Arrived + time.Millisecond}}
			d.trial.reorders = true
		}
	default:
		d.say("%s had last asked at %s, with %s. Nothing told it of the change, and it did not ask again in time",
			call.Client, seconds(request.Sent), a.exchange(i))
		d.trial.Without = a.faultsOn(holds.Node(call), request.Sent, w.from)
	}
	d.show(asked[max(0, len(asked)-2):]...)
	return d
}

// wakeUp returns the first notification about this lock that came to a waiter after its request i, and during its wait, or none.
func (a *analysis) wakeUp(i int, w wait) int {
	request := a.message(i)
	return slices.IndexFunc(a.trace.Messages, func(m trace.Message) bool {
		if m.Kind != trace.Notification || m.Node != request.Node || m.Sent < request.Arrived || m.Arrived > w.to {
			return false
		}
		return !slices.ContainsFunc(a.lives, func(life trace.Life) bool { return m.Names(&life[0].Entry) && a.isOfAnotherLock(life) })
	})
}

// lastFreed returns the last change, by the start of a wait or in it, that ended a hold of the lock, or nil.
func (a *analysis) lastFreed(w wait) (freed *trace.Change) {
	for _, life := range a.lives {
		if a.isOfAnotherLock(life) || a.tiers[placeOf(life[0])] < lockLike || life[0].Entry.Transaction {
			continue
		}
		for _, c := range life {
			author := a.author(c)
			released := author != nil && author.Call == trace.Release
			frees := released || c.Step == trace.Removed
			latest := freed == nil || c.At > freed.At
			if frees && latest && c.At <= w.to {
				freed = c
			}
		}
	}
	return freed
}
