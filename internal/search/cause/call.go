package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// stuckCall tells of a call that did not return, with nothing in its way.
func (a *analysis) stuckCall(op int) *diagnosis {
	call := &a.Ops[op]
	requests := a.requests[op]
	d := a.blameCall(StuckCall, op, last(requests))
	d.at = call.Call
	switch {
	case len(requests) == 0:
		d.say("%s's %s, called at %s, sent the server nothing: it waited inside the lock's own code", call.Client, call.Kind, seconds(call.Call))
	case a.firstUnanswered(op, last(requests)) != none:
		d.say("%s's %s waited for the answer to %s", call.Client, call.Kind, quote(a.message(last(requests))))
	default:
		d.setMessage(a, a.mainRequest(op))
		d.say("%s's %s had the server's answer, and went on all the same, with %d requests in all: %s",
			call.Client, call.Kind, len(requests), a.exchange(a.mainRequest(op)))
	}
	for _, hang := range a.hung {
		if hang.Client == call.Client && call.Return == history.Never && len(hang.Source) > 0 {
			d.source = hang.Source
		}
	}
	h := a.HoldOf(op)
	if h != nil && a.Granted(h) {
		a.showOwnEnd(d, h, call.Call)
		d.show(a.mainRequest(h.Acquire), last(a.background(h, a.HeldBy(h), call.Call)))
	}
	return d
}

// overdue tells of the request that a call was waiting for when its context ended, or sent afterwards.
func (a *analysis) overdue(op int) *diagnosis {
	call := &a.Ops[op]
	slow := slices.IndexFunc(a.requests[op], func(i int) bool {
		answer := a.answer(i)
		if answer == nil {
			return a.message(i).Sent >= call.Deadline
		}
		return answer.Arrived > a.finding.From+decide.Grace
	})
	i := last(a.requests[op])
	if slow >= 0 {
		i = a.requests[op][slow]
	}
	d := a.blameCall(OverdueCall, op, i)
	d.at = a.finding.From
	switch {
	case i == none:
		d.say("%s's %s had no request out: it waited inside the lock's own code", call.Client, call.Kind)
	case a.message(i).Sent >= call.Deadline-time.Microsecond:
		d.say("After its context had ended, %s's %s sent %s, and waited for the answer with no deadline", call.Client, call.Kind, quote(a.message(i)))
	case slow >= 0:
		d.say("%s's %s went on waiting for the answer to %s after its context had ended", call.Client, call.Kind, quote(a.message(i)))
	default:
		d.say("%s's %s went on waiting after its context had ended. Its last request was %s", call.Client, call.Kind, a.exchange(i))
	}
	if slow >= 0 {
		d.trial.Without = a.faultsOn(holds.Node(call), a.message(i).Sent, call.Return)
	}
	return d
}
