package cause

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// releases returns h's releases that were called by the end of a wait.
func (a *analysis) releases(h *holds.Hold, w wait) []int {
	return slices.DeleteFunc(slices.Clone(h.Later), func(i int) bool { return a.Ops[i].Kind != history.Release || a.Ops[i].Call > w.to })
}

// hungRelease returns a release of h that was still out at the end of a wait, on a node that was alive, or none.
func (a *analysis) hungRelease(h *holds.Hold, w wait) int {
	releases := a.releases(h, w)
	// If an earlier release has failed to free the lock, that is the first thing that went wrong.
	if len(releases) != 1 || a.Ops[releases[0]].Return < w.to || a.CrashDuring(&a.Ops[releases[0]]) <= w.to {
		return none
	}
	return releases[0]
}

// answeredRelease returns the last release of h that sent a command and had every request answered, or none.
func (a *analysis) answeredRelease(h *holds.Hold, w wait) int {
	depth := a.FinalDepth(h, func(op *history.Op) bool { return op.Outcome != history.No && op.Outcome != history.Unknown })
	releases := a.releases(h, w)
	inner := depth > 0 && a.InnerRelease(h, w.to) != none
	for _, op := range slices.Backward(releases) {
		i := a.lastRequest(op, isCommand)
		if i != none && a.firstUnanswered(op, 0) == none && !inner && a.abandoned(op) == none {
			return op
		}
	}
	return none
}

// abandoned returns the last command of a call that failed, if that ran in a transaction for which no commit was sent. Otherwise it returns none.
func (a *analysis) abandoned(op int) int {
	i := a.lastRequest(op, isCommand)
	if i == none || a.Ops[op].Outcome != history.Unknown {
		return none
	}
	command, begun := a.message(i), false
	for n := range a.trace.Messages {
		m := a.message(n)
		if m.Reply || !m.SameConn(command) {
			continue
		}
		if n < i {
			begun = m.Begins() || begun && m.Kind != trace.Commit
		} else if m.Kind == trace.Commit {
			begun = begun && m.RollsBack()
			break
		}
	}
	if !begun {
		return none
	}
	return i
}

// idleRelease tells of a release that the server answered, and that freed nothing.
func (a *analysis) idleRelease(b blocker, h *holds.Hold, w wait) *diagnosis {
	i := a.lastRequest(a.answeredRelease(h, w), isCommand)
	earlier := firstDiagnosis(a.unbalanced(b, w), a.countedTwice(b, i))
	if earlier == nil && a.onlyCountedDown(b, h, i) {
		earlier = firstDiagnosis(a.countedInVain(b, i), a.neverCountedDown(b, h, i, w))
	}
	if earlier != nil {
		return earlier
	}
	d := a.blame(IdleRelease, i)
	d.say("%s's release reached the server at %s, and left the %s in place: %s",
		a.message(i).Client, seconds(a.message(i).Arrived), a.entryOn(b.state), a.exchange(i))
	return d
}

// unbalanced tells of a hold on a blocker's session whose release never ran there. A session
// counts its holds, so the lock then outlives every later release. It is nil for an entry of no connection.
func (a *analysis) unbalanced(b blocker, w wait) *diagnosis {
	if b.entry().Conn == 0 {
		return nil
	}
	sharers := a.sessionHolds(b)
	for _, h := range slices.Backward(sharers) {
		d := a.strayRelease(h, b, w)
		if d != nil {
			return d
		}
	}
	for _, h := range sharers {
		if len(a.releases(h, w)) > 0 && a.answeredRelease(h, w) == none {
			return a.unsentRelease(b, h, w)
		}
	}
	return nil
}

// sessionHolds returns the holds that were granted on a blocker's session while it had the lock.
func (a *analysis) sessionHolds(b blocker) (found []*holds.Hold) {
	for n := range a.Holds {
		h := &a.Holds[n]
		if a.Granted(h) && slices.ContainsFunc(a.marks(h), func(m mark) bool { return m.life[0] == b.life[0] }) {
			found = append(found, h)
		}
	}
	return found
}

// strayRelease tells of h's release if it ran on another connection than a blocker's.
func (a *analysis) strayRelease(h *holds.Hold, b blocker, w wait) *diagnosis {
	release := a.answeredRelease(h, w)
	if release == none {
		return nil
	}
	d := a.onAnotherConnection(release, a.marks(h)[0])
	if d != nil {
		d.say("Connection %d went back to the pool, and kept the lock", b.entry().Conn)
	}
	return d
}

// unsentRelease tells of a hold whose release never reached the server.
func (a *analysis) unsentRelease(b blocker, h *holds.Hold, w wait) *diagnosis {
	op, releases := a.acquire(h), a.releases(h, w)
	if len(releases) == 0 {
		return a.orphan(b, w)
	}
	release := &a.Ops[releases[len(releases)-1]]
	i := none
	for _, r := range releases {
		i = firstOf(i, a.firstUnanswered(r, 0))
	}
	d := a.blameCall(UnsentRelease, last(releases), i)
	d.say("%s's hold rested on the %s", op.Client, a.entryOn(b.state))
	switch abandoned := a.abandoned(last(releases)); {
	case i != none:
		d.say("Its release sent %s at %s, which was lost or went unanswered, and did not try again", quote(a.message(i)), seconds(a.message(i).Sent))
	case abandoned != none:
		d.setMissing(a, "remove", b.state)
		d.say("Its release ran %s in a transaction, and never committed it%s", quote(a.message(abandoned)), because(release))
		d.show(abandoned)
	default:
		d.setMissing(a, "remove", b.state)
		d.say("Its release at %s sent no request that could remove it%s", seconds(release.Call), because(release))
	}
	if b.state.At > release.Call && a.author(b.state) != nil {
		d.say("Its renewals went on, and kept the hold alive")
		d.show(b.state.By)
	}
	return d
}
