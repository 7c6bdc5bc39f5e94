package cause

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// rejectOf returns the reject that request i's error came of, or none.
func (a *analysis) rejectOf(i int) int {
	answer := a.answer(i)
	if answer == nil || answer.Kind != trace.Failure {
		return none
	}
	return a.fault(a.message(i).Node, a.message(i).Arrived, answer.Sent, history.FaultReject)
}

// firstRejected returns the first of an operation's requests, from a given one on, that was rejected, or none.
func (a *analysis) firstRejected(op, from int) int {
	for _, i := range a.requests[op] {
		if i >= from && a.rejectOf(i) != none {
			return i
		}
	}
	return none
}

// rejectedRelease tells of a blocker that stayed because the server had rejected a release, or returns nil. That is
// h's or, since a session counts each time that it takes a lock, that of an earlier hold on the same session.
func (a *analysis) rejectedRelease(b blocker, h *holds.Hold, w wait) *diagnosis {
	suspects := []*holds.Hold{h}
	if b.entry().Conn != 0 {
		suspects = append(a.sessionHolds(b), h)
	}
	for _, suspect := range suspects {
		d := a.rejectedReleaseOf(suspect, b, w)
		if d != nil {
			return d
		}
	}
	return nil
}

// rejectedReleaseOf returns nil if no release of h was rejected, or if a later command of one was served.
func (a *analysis) rejectedReleaseOf(h *holds.Hold, b blocker, w wait) *diagnosis {
	op, i := none, none
	for _, release := range a.releases(h, w) {
		rejected, command := a.firstRejected(release, 0), a.lastRequest(release, isCommand)
		if rejected != none {
			op, i = release, rejected
		}
		served := command != none && a.answer(command) != nil && a.answer(command).Kind == trace.Answer
		if served && command > i && a.Ops[release].Outcome != history.Unknown {
			op, i = none, none
		}
	}
	if i == none {
		return nil
	}
	// A lock that gives a failed release up has one bug, and so one id, whether the request was lost or rejected.
	d := a.blameCall(UnsentRelease, op, i)
	d.headline, d.remedy = "the server rejected a release, and the lock left it at that", remedyRejectedRelease
	d.say("%s's hold rested on the %s", a.acquire(h).Client, a.entryOn(b.state))
	d.say("The server rejected its release at %s: %s", seconds(a.message(i).Arrived), a.exchange(i))
	if a.Ops[op].Outcome != history.Unknown {
		d.say("That call returned no error")
	}
	d.say("No later request removed the %s", b.entry().Kind)
	if b.state.At > a.Ops[op].Call && a.author(b.state) != nil {
		d.say("Its renewals went on, and kept the hold alive")
		d.show(b.state.By)
	}
	return d
}

// deadWatch tells of a waiter whose watch the server had ended, and that did nothing
// afterwards but ask for that watch again. It returns nil for any other.
func (a *analysis) deadWatch(op int, asked []int, w wait) *diagnosis {
	call := &a.Ops[op]
	for n := range a.trace.Messages {
		end := a.message(n)
		if !end.EndsWatch || end.Node != holds.Node(call) || end.Arrived > w.to {
			continue
		}
		before := slices.DeleteFunc(slices.Clone(asked), func(i int) bool { return i > n })
		watch, later := last(before), asked[len(before):]
		looked := func(i int) bool {
			return a.message(i).Verb != a.message(watch).Verb && a.message(i).Kind != trace.Heartbeat
		}
		if watch == none || slices.ContainsFunc(later, looked) {
			continue
		}
		d := a.blameCall(DeadWatch, op, watch)
		d.at = end.Arrived
		d.say("%s waited on %s, which the server ended at %s with %s", call.Client, quote(a.message(watch)), seconds(end.Sent), quote(end))
		d.show(n)
		freed := a.lastFreed(w)
		if freed != nil {
			d.say("The %s was free from %s", a.entryOn(freed), seconds(freed.At))
			d.show(freed.By)
			d.showChanges(freed)
		}
		d.say("Its acquire never read the lock again")
		d.trial.Without = slices.DeleteFunc(slices.Clone(a.Faults), func(i int) bool { return a.Ops[i].Fault != history.FaultCompact })
		return d
	}
	return nil
}
