package cause

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// An entry that counts its owner's holds stays too high once it has counted an acquire that has no release.
// Each later hold adds one and takes one off, so the request to blame may be many holds before the last release.

// edits returns the requests that made a blocker or changed its value, up to the wait, in the order of those changes.
func (a *analysis) edits(b blocker) (requests []int) {
	for n, c := range b.life[:slices.Index(b.life, b.state)+1] {
		changesValue := n == 0 || c.Entry.Value != b.life[n-1].Entry.Value
		if changesValue && c.Why == trace.ByRequest {
			requests = append(requests, c.By)
		}
	}
	return requests
}

// areCopies reports whether two requests of one acquire are the same, and that call had gone on with no answer to the earlier.
func (a *analysis) areCopies(i, j int) bool {
	i, j = min(i, j), max(i, j)
	first, second := a.message(i), a.message(j)
	if first.Call != trace.Acquire || first.Op == none || first.Op != second.Op || first.Text != second.Text {
		return false
	}
	answer := a.answer(i)
	return answer == nil || slices.ContainsFunc(a.requests[first.Op], func(next int) bool { return next > i && a.message(next).Sent < answer.Arrived })
}

// countedCopy returns the copy of request i for which its acquire's hold was counted already, or none. That is among the
// earlier edits of the same entry, unless i landed only after the grant: by then the hold, and its entry, may have gone.
func (a *analysis) countedCopy(i int, earlier []int) int {
	m := a.message(i)
	if m.Op != none && a.Ops[m.Op].Outcome == history.OK && m.Arrived > a.Ops[m.Op].Return {
		earlier = a.requests[m.Op]
	}
	for _, j := range earlier {
		if j != i && a.areCopies(i, j) && a.changeBy(j) != nil {
			return j
		}
	}
	return none
}

// countedTwice tells of an acquire that was counted a second time in a blocker, which a release then left held. Otherwise it is nil.
func (a *analysis) countedTwice(b blocker, release int) *diagnosis {
	edits := a.edits(b)
	for n, i := range edits {
		other := a.countedCopy(i, edits[:n])
		if other == none {
			continue
		}
		d := a.blame(RepeatedAcquire, i)
		d.say("%s. Another copy of it had run already, so that acquire was counted twice in the %s", a.landing(i), a.entryOn(b.state))
		d.say("No release made up for that, and the one at %s left it held", seconds(a.message(release).Arrived))
		d.show(other, release)
		d.showChanges(a.changeBy(other), a.changeBy(i))
		d.trial.Without = a.faultsOn(a.message(i).Node, a.Ops[d.op].Call, a.message(max(i, other)).Sent)
		return d
	}
	return nil
}

// acquireBehind returns the acquire that request i is a try of, or none. A client may send a try after its
// caller has given up, so a background request that is word for word a try belongs to the last acquire before it.
func (a *analysis) acquireBehind(i int) int {
	m := *a.message(i)
	isSameTry := func(other trace.Message) bool {
		return other.Call == trace.Acquire && other.Node == m.Node && other.Text == m.Text
	}
	switch {
	case m.Call == trace.Acquire:
		return m.Op
	case m.Call == trace.Background && slices.ContainsFunc(a.trace.Messages, isSameTry):
		m.Op = none
		return a.callBehind(&m)
	}
	return none
}

// onlyCountedDown reports whether h's release brought a blocker back to a value that it had had, and nobody but h's client had changed that.
func (a *analysis) onlyCountedDown(b blocker, h *holds.Hold, release int) bool {
	edits := a.edits(b)
	isOutsider := func(i int) bool {
		cleansUp := a.message(i).Call == trace.Background && a.acquireBehind(i) == none
		return cleansUp || !isOf(a.message(i), a.acquire(h))
	}
	hadThatValue := func(c *trace.Change) bool {
		return c.At < a.message(release).Arrived && c.Entry.Value == b.state.Entry.Value
	}
	return slices.Contains(edits, release) && !slices.ContainsFunc(edits, isOutsider) && slices.ContainsFunc(b.life, hadThatValue)
}

// neverCountedDown tells of an earlier hold that a blocker still counts, since one of its releases failed and changed nothing. Otherwise it is nil.
func (a *analysis) neverCountedDown(b blocker, h *holds.Hold, release int, w wait) *diagnosis {
	edits := a.edits(b)
	inVain := func(op int) bool {
		return a.Ops[op].Outcome == history.Unknown && !slices.ContainsFunc(edits, func(i int) bool { return a.message(i).Op == op })
	}
	for _, i := range edits {
		op := a.acquireBehind(i)
		if op == none {
			continue
		}
		g, then := a.HoldOf(op), b
		if g == nil || g == h || !slices.ContainsFunc(a.releases(g, w), inVain) {
			continue
		}
		then.owner, then.state = g.Acquire, a.changeBy(i)
		d := firstDiagnosis(a.rejectedRelease(then, g, w), a.unsentRelease(then, g, w))
		d.say("The server still counted that hold, so the release of a later one, at %s, left the lock held", seconds(a.message(release).Arrived))
		d.show(release)
		d.trial.Without = a.faultsOn(holds.Node(a.acquire(g)), a.acquire(g).Return, a.Ops[last(a.releases(g, w))].Return)
		return d
	}
	return nil
}

// countedInVain tells of an acquire that a blocker counted, and that failed. Otherwise it is nil.
func (a *analysis) countedInVain(b blocker, release int) *diagnosis {
	edits := a.edits(b)
	n := slices.IndexFunc(edits, func(i int) bool {
		op := a.acquireBehind(i)
		return op != none && a.Ops[op].Outcome != history.OK
	})
	if n < 0 {
		return nil
	}
	d := a.blame(Orphan, edits[n])
	d.op, d.call, d.id[0] = a.acquireBehind(d.index), trace.Acquire, string(trace.Acquire)
	d.say("%s and was counted in the %s", a.landing(d.index), a.entryOn(b.state))
	a.tellFailure(d, blocker{mark: mark{life: b.life, request: d.index}, owner: d.op})
	d.say("No request undid it, so the release of another hold, at %s, left the lock held", seconds(a.message(release).Arrived))
	d.show(release)
	d.showChanges(a.changeBy(d.index))
	return d
}
