package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// loss tells of a hold that time or a fault ended, with no request to blame.
func (a *analysis) loss(f *fate) *diagnosis {
	var d *diagnosis
	switch {
	case a.finding.Property == checker.Notice:
		d = a.unnoticed(f)
	case f.how != ranOut:
		d = a.serverFault(f)
	case a.finding.Property == checker.Retention:
		d = a.unrenewed(f)
	default:
		d = a.lapsed(f)
	}
	d.at = f.at
	d.show(f.mark.request, f.renewal.By, f.end.By)
	d.showChanges(f.mark.change(), f.end)
	a.showSuccessors(d, f)
	return d
}

// background returns the requests that h's client sent in a span to keep it, or with no call out.
func (a *analysis) background(h *holds.Hold, from, to time.Duration) (found []int) {
	for i := range a.trace.Messages {
		m := a.message(i)
		keeps := m.Call == trace.Background || m.Call == trace.Renew
		substantial := m.Kind != trace.Handshake && m.Kind != trace.Close && m.Kind != trace.Commit
		if !m.Reply && keeps && substantial && isOf(m, a.acquire(h)) && from <= m.Sent && m.Sent <= to {
			found = append(found, i)
		}
	}
	return found
}

// unrenewedSince returns the requests that might have kept f's mark after its last renewal, and did not.
func (a *analysis) unrenewedSince(f *fate, to time.Duration) []int {
	tries := a.background(f.hold, max(f.renewal.At, a.HeldBy(f.hold)), to)
	if f.mark.entry().Expires != 0 || f.mark.entry().Session == "" {
		return tries
	}
	// Any request that arrives keeps a session alive.
	return slices.DeleteFunc(tries, func(i int) bool { return a.message(i).Arrived < f.at })
}

// tellRenewals says what became of the renewals that should have kept f's mark. It returns the first, or none.
func (a *analysis) tellRenewals(d *diagnosis, f *fate) int {
	op := a.acquire(f.hold)
	tries := a.unrenewedSince(f, f.at)
	if len(tries) == 0 {
		a.tellSilence(d, op, a.lastHeard(f), f.at)
		return none
	}
	first := a.message(tries[0])
	switch {
	case first.Arrived > f.at:
		d.say("Its %s, sent at %s, had not reached the server", quote(first), seconds(first.Sent))
	default:
		d.say("What it sent at %s did not keep it: %s", seconds(first.Sent), a.exchange(tries[0]))
	}
	d.show(tries[:min(len(tries), 2)]...)
	return tries[0]
}

// tellSilence tells of a span in which no renewal left a holder. A trace has no dials, so the holder may have tried, if a fault could make those fail.
func (a *analysis) tellSilence(d *diagnosis, holder *history.Op, from, to time.Duration) {
	cut := max(a.fault(holds.Node(holder), from, to, history.FaultPartition), a.fault("", from, to, history.FaultRestart, history.FaultFailover))
	if cut == none {
		d.say("%s had sent no renewal since %s", holder.Client, seconds(from))
		return
	}
	d.say("The server had had no renewal since %s, and the %s at %s may have left %s no connection to send one on",
		seconds(from), a.Ops[cut].Fault, seconds(a.Ops[cut].Call), holder.Client)
}

// lastHeard is when the server last had a request that kept f's mark.
func (a *analysis) lastHeard(f *fate) time.Duration {
	heard := f.renewal.At
	for _, i := range a.background(f.hold, heard, f.at) {
		if a.message(i).Arrived < f.at {
			heard = a.message(i).Arrived
		}
	}
	return heard
}

// lapsed tells of the pitfall of every lease: it ended, and its holder went on.
func (a *analysis) lapsed(f *fate) *diagnosis {
	if f.end.Why == trace.BySessionEnd && f.mark.entry().Conn != 0 {
		return a.disconnected(f)
	}
	op := a.acquire(f.hold)
	d := a.blameBackground(Lapse, f.hold, none)
	d.say("%s's %s", op.Client, a.ended(f))
	a.tellHindrance(d, f)
	renewal := a.tellRenewals(d, f)
	switch {
	case renewal != none:
		d.call = a.message(renewal).Call
	case !op.Renewed && op.SessionTTL == 0:
		d.call = trace.Renew
	}
	d.setRenewal(a, renewal, f)
	d.op = last(a.hindrances(op, f))
	d.trial = a.inTime(op, f)
	return d
}

// disconnected tells of a session's lock that went with its connection.
func (a *analysis) disconnected(f *fate) *diagnosis {
	op := a.acquire(f.hold)
	d := a.blameBackground(SessionEnd, f.hold, f.end.By)
	d.source, d.sourceOf = a.message(f.mark.request).Source, a.message(f.mark.request)
	d.say("%s's %s", op.Client, a.ended(f))
	if a.closedByOwnNode(f) {
		d.say("No fault had struck: %s itself had closed that connection, as a pool does with one that it takes to be idle", holds.Node(op))
		d.remedy, d.trial = mechanisms[WrongConnection].remedy, a.afterHold(f.end.By, f.hold)
		return d
	}
	d.say("Nothing told %s, which had no request out on that connection", op.Client)
	d.trial.Without = append(a.faultsOn(holds.Node(op), f.renewal.At, f.at), a.faultsOn("", f.renewal.At, f.at)...)
	d.op = last(d.trial.Without)
	return d
}

// closedByOwnNode reports whether a mark went with a connection that its node closed, with no fault to make it.
func (a *analysis) closedByOwnNode(f *fate) bool {
	if f.end.Why != trace.BySessionEnd || f.end.By == none || a.message(f.end.By).Reply {
		return false
	}
	closed := a.message(f.end.By)
	return a.fault(closed.Node, closed.Sent-time.Millisecond, closed.Sent, history.FaultReset, history.FaultPartition, history.FaultCrash) == none
}

// tellHindrance tells of the fault that was in force on a holder when its mark ran out.
func (a *analysis) tellHindrance(d *diagnosis, f *fate) {
	i := last(a.hindrances(a.acquire(f.hold), f))
	if i != none {
		d.say("From %s, %s", seconds(a.Ops[i].Call), a.Ops[i].Text)
	}
}

// hindrances returns the faults that lasted, on a holder or on the server, up to the end of its mark.
func (a *analysis) hindrances(holder *history.Op, f *fate) []int {
	from := f.at - min(holds.TTL(holder)/2, f.at-f.renewal.At)
	faults := append(a.faultsOn("", from, f.at), a.faultsOn(holds.Node(holder), from, f.at)...)
	return slices.DeleteFunc(faults, func(i int) bool { return a.Ops[i].Return-a.Ops[i].Call < time.Millisecond })
}

// inTime is the trial in which whatever held a holder up is over well before its mark ends.
func (a *analysis) inTime(holder *history.Op, f *fate) Trial {
	return Trial{Shorten: a.hindrances(holder, f), Before: f.at}
}

// unrenewed tells of a healthy holder whose lock let its mark run out.
func (a *analysis) unrenewed(f *fate) *diagnosis {
	op := a.acquire(f.hold)
	d := a.blameBackground(NoRenewal, f.hold, none)
	d.say("%s's %s", op.Client, a.ended(f))
	renewal := a.tellRenewals(d, f)
	late := a.background(f.hold, f.at, a.ReleasedAt(f.hold))
	if len(late) > 0 && renewal == none {
		renewal = late[0]
		d.say("Its next request left only at %s: %s", seconds(a.message(renewal).Sent), a.exchange(renewal))
	}
	d.setRenewal(a, renewal, f)
	d.trial = a.inTime(op, f)
	return d
}

// setRenewal blames a renewal or, with none, the lack of one. If the lock's own code sent none, its source is where it took the hold.
func (d *diagnosis) setRenewal(a *analysis, renewal int, f *fate) {
	d.setMessage(a, renewal)
	if renewal == none {
		d.setMissing(a, "renew", f.end)
	}
	byClient := renewal != none && a.message(renewal).Kind == trace.Heartbeat && d.call == trace.Background && len(d.source) == 0
	if d.sourceOf == nil || byClient {
		d.source, d.sourceOf = a.message(f.mark.request).Source, a.message(f.mark.request)
	}
}

// unnoticed tells of a holder whose lock went on assuring it after its mark had ended.
func (a *analysis) unnoticed(f *fate) *diagnosis {
	op := a.acquire(f.hold)
	d := a.blameBackground(UnnoticedLoss, f.hold, none)
	d.say("%s's %s", op.Client, a.ended(f))
	renewal := none
	if f.how == ranOut {
		renewal = a.tellRenewals(d, f)
	}
	ignored := a.ignoredAnswer(f)
	if ignored != none {
		renewal = ignored
		d.say("The lock had an answer at %s, and drew nothing from it: %s", seconds(a.answer(renewal).Arrived), a.exchange(renewal))
	} else {
		d.say("Neither an answer nor a deadline of the lock's own made it tell its holder in time")
	}
	d.setRenewal(a, renewal, f)
	d.trial = a.inTime(op, f)
	if f.how != ranOut {
		d.trial = Trial{Without: []int{a.serverFaultOf(f)}}
	}
	return d
}

// ignoredAnswer returns the first request after the end of f's mark whose answer was news, and after which the lock went on assuring its holder. It may be none.
func (a *analysis) ignoredAnswer(f *fate) int {
	usual := map[string]bool{}
	for _, i := range a.background(f.hold, 0, a.finding.To) {
		answer := a.answer(i)
		switch {
		case answer == nil || answer.Arrived > a.finding.To-time.Millisecond:
		case a.message(i).Sent < f.at:
			usual[answer.Text] = true
		case !usual[answer.Text]:
			return i
		}
	}
	return none
}

// serverFaultOf returns the server's fault that ended a mark, or none.
func (a *analysis) serverFaultOf(f *fate) int {
	if f.how == forgot {
		return a.faultBehind(f.end)
	}
	return a.faultOfServer(a.server(f.end), f.end.At, history.FaultJump)
}

// serverFault tells of a mark that a restart, a failover or a jump of the server's clock took.
func (a *analysis) serverFault(f *fate) *diagnosis {
	op := a.acquire(f.hold)
	mechanism := forgettings[f.end.Why]
	if f.how == jumpedOver {
		mechanism = ClockJump
	}
	d := a.blameCall(mechanism, f.hold.Acquire, f.mark.request)
	// The request did no wrong, so it is the fault that a report marks.
	d.id, d.op, d.index, d.missing = nil, a.serverFaultOf(f), none, a.message(f.mark.request).Text
	d.say("%s had answered %s's %s", a.server(f.end), op.Client, a.exchange(f.mark.request))
	d.say("The %s", a.ended(f))
	if f.how == forgot && f.mark.entry().Conn != 0 {
		d.mechanism = SessionEnd
	}
	if len(a.marks(f.hold)) > 1 {
		a.tellQuorums(d, f)
	}
	d.trial.Without = []int{a.serverFaultOf(f)}
	return d
}

// tellQuorums says which servers each hold had.
func (a *analysis) tellQuorums(d *diagnosis, f *fate) {
	for _, h := range a.holdsOf(a.finding.Acquires...) {
		var servers []string
		for _, m := range a.marks(h) {
			servers = append(servers, a.server(m.change()))
			d.showChanges(m.change())
		}
		slices.Sort(servers)
		d.say("%s's majority was %s", a.acquire(h).Client, list(slices.Compact(servers)))
	}
	d.say("So %s counted toward both", a.server(f.end))
	if f.how == forgot {
		d.remedy = remedyQuorumRestart
	}
}
