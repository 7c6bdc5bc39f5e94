package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// leftBehind tells why a blocker was still there.
func (a *analysis) leftBehind(b blocker, w wait) *diagnosis {
	d := a.whyLeft(b, w)
	d.at = a.abandonedAt(b, w)
	if d.mechanism == WrongConnection {
		return d // which of the session's holds took the lock first is beside the point
	}
	d.show(b.life[0].By, b.request)
	d.showChanges(b.origin())
	if b.state.Entry.Value != b.entry().Value || d.mechanism == BlindRenewal {
		d.showChanges(b.state)
	}
	return d
}

func (a *analysis) whyLeft(b blocker, w wait) *diagnosis {
	op, e := &a.Ops[b.owner], &b.state.Entry
	h, renewer := a.HoldOf(b.owner), a.author(b.state)
	granted := op.Lock == a.Name && h != nil && a.Granted(h) && b.change().At <= op.Return
	switch {
	case e.Conn != 0 && a.clientGone(b.state, w.to) != none:
		return a.deadSession(b, w)
	case op.Lock != a.Name:
		return a.nameClash(b, w)
	case renewer != nil && b.state != b.change() && !isOf(renewer, op) && e.Expires != 0:
		d := a.blame(BlindRenewal, b.state.By)
		d.say("%s's %s should have expired, but %s and renewed it", op.Client, a.entryOn(b.state), a.landing(b.state.By))
		return d
	case op.Kind != history.Release && e.Expires > b.state.At+holds.TTL(op)*3/2+time.Second:
		return a.longExpiry(b)
	case granted && a.hungRelease(h, w) != none:
		return a.stuckCall(a.hungRelease(h, w))
	case granted && !e.Transaction && a.rejectedRelease(b, h, w) != nil:
		return a.rejectedRelease(b, h, w)
	case granted && !e.Transaction && a.answeredRelease(h, w) != none:
		return a.idleRelease(b, h, w)
	case granted && renewer != nil && renewer.Call == trace.Background && renewer.Sent > a.ReleasedAt(h):
		return a.unsentRelease(b, h, w)
	case e.Expires == 0 && e.Session == "":
		return a.noExpiry(b)
	case granted && !e.Transaction:
		return a.unsentRelease(b, h, w)
	}
	return a.orphan(b, w)
}

// abandonedAt is when a blocker's maker had no more use for it.
func (a *analysis) abandonedAt(b blocker, w wait) time.Duration {
	op := &a.Ops[b.owner]
	at := min(op.Return, a.CrashDuring(op))
	h := a.HoldOf(b.owner)
	if op.Lock == a.Name && h != nil && a.Granted(h) && !b.entry().Transaction {
		at = a.CrashDuring(op)
		if a.LetGo(h) != none {
			at = min(at, a.Ops[a.LetGo(h)].Return)
		}
	}
	return max(min(at, w.from, a.finding.From+time.Second), b.change().At)
}

// deadSession tells of a session that the server kept after its client had gone.
func (a *analysis) deadSession(b blocker, w wait) *diagnosis {
	e, gone := b.entry(), a.clientGone(b.state, w.to)
	mechanism := DeadSession
	if e.Transaction {
		mechanism = OpenTransaction
	}
	d := a.blame(mechanism, b.request)
	d.id, d.server = []string{}, a.server(b.state)
	d.say("%s and took the %s, on %s's connection %d", a.landing(b.request), a.entryOn(b.state), e.Node, e.Conn)
	how := "closed that connection"
	if a.Crashed(e.Node) <= a.message(gone).Sent+time.Microsecond {
		how = "crashed"
	}
	d.say("%s %s at %s, and word of that never reached the server, which kept the session", e.Node, how, seconds(a.message(gone).Sent))
	d.show(gone)
	return d
}

// nameClash tells of a waiter that took another lock's entry for one of its own lock's.
func (a *analysis) nameClash(b blocker, w wait) *diagnosis {
	op := &a.Ops[b.owner]
	met := func(i int) bool { return a.names(i, b.entry()) || a.queuesBehind(i, b, w) }
	i := a.requests[w.op][slices.IndexFunc(a.requests[w.op], met)]
	d := a.blameCall(NameClash, w.op, i)
	d.say("The %s was made for the lock %q", a.entryOn(b.state), op.Lock)
	d.say("%s, which wanted the lock %q, met it in %s, and waited for it", a.Ops[w.op].Client, a.Name, a.exchange(i))
	return d
}

func (a *analysis) longExpiry(b blocker) *diagnosis {
	op := &a.Ops[b.owner]
	i := firstOf(b.state.By, b.request)
	d := a.blameCall(WrongExpiry, b.owner, i)
	d.say("%s and gave the %s an expiry at %s, where the TTL is %s",
		a.landing(i), a.entryOn(b.state), seconds(b.state.Entry.Expires), seconds(holds.TTL(op)))
	skew := a.wrongClock(i)
	if skew != none {
		a.blameClock(d, skew)
	}
	return d
}

func (a *analysis) noExpiry(b blocker) *diagnosis {
	op := &a.Ops[b.owner]
	i := b.request
	n := slices.IndexFunc(b.life[b.since:], func(c *trace.Change) bool { return c.Entry.Expires != 0 })
	if n >= 0 && b.state.By != none {
		i = b.state.By // it had an expiry, and lost it
	}
	d := a.blame(NoExpiry, i)
	d.say("%s and left the %s with no expiry", a.landing(i), a.entryOn(b.state))
	a.tellFailure(d, b)
	if op.Outcome == history.OK && a.CrashDuring(op) != history.Never {
		d.say("%s crashed at %s", holds.Node(op), seconds(a.CrashDuring(op)))
	}
	d.say("Nothing removed it")
	return d
}

// orphan tells of an entry that a call left behind.
func (a *analysis) orphan(b blocker, w wait) *diagnosis {
	op := &a.Ops[b.owner]
	d := a.blame(Orphan, b.request)
	d.call, d.id[0] = trace.Call(op.Kind), string(op.Kind)
	made := "made"
	if b.adopted {
		made = "adopted"
	}
	d.say("%s and %s the %s", a.landing(b.request), made, a.entryOn(b.state))
	marks := a.touched(b.owner)
	if op.Return >= w.to && a.CrashDuring(op) > w.to && len(marks) > 1 {
		next := marks[len(marks)-1]
		d.say("The same call went on to make the %s, and waited behind its own", a.entryOn(next.change()))
		d.show(next.request)
		d.showChanges(next.change())
		d.remedy = remedyRequeue
	} else {
		a.tellFailure(d, b)
	}
	lives := "until it expires"
	if b.entry().Session != "" {
		lives = "for as long as its " + b.entry().Session + " lives"
	}
	d.say("No request removed it, so it was left behind, and stays %s", lives)
	return d
}

// tellFailure tells how the call that made a blocker came to fail, if it did.
func (a *analysis) tellFailure(d *diagnosis, b blocker) {
	op := &a.Ops[b.owner]
	rejected := a.firstRejected(b.owner, b.request)
	if rejected != none {
		d.say("The server rejected a later request of that call: %s", a.exchange(rejected))
		d.show(rejected)
	}
	if op.Outcome == history.OK {
		return
	}
	i := a.firstUnanswered(b.owner, b.request)
	switch {
	case i == none:
	case a.message(i).Unsent:
		d.say("Its next request, %s, was never sent", quote(a.message(i)))
	case a.message(i).Lost():
		d.say("Its request %s was lost at %s", quote(a.message(i)), seconds(a.message(i).Sent))
	default:
		d.say("The answer to its %s never reached it", quote(a.message(i)))
	}
	d.show(i)
	switch {
	case a.CrashDuring(op) < op.Return:
		d.say("%s crashed at %s, in the middle of that call", holds.Node(op), seconds(a.CrashDuring(op)))
	case op.Outcome == history.No:
		d.say("That call said at %s that the lock was busy", seconds(op.Return))
	case op.Return != history.Never:
		d.say("That call failed at %s", seconds(op.Return))
	}
}

// firstUnanswered returns the first of an operation's requests, from a given one on, that had no answer by its return, or none.
func (a *analysis) firstUnanswered(op, from int) int {
	for _, i := range a.requests[op] {
		answer := a.answer(i)
		unanswered := answer == nil || answer.Lost() || answer.Arrived > a.Ops[op].Return
		if i >= from && unanswered {
			return i
		}
	}
	return none
}
