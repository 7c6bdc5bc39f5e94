package cause

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// findInSemaphore is find for a semaphore, which whole has read. The rules follow one entry for each hold, so they are
// given a trace in which an entry that has several permits is split into them.
func findInSemaphore(whole *analysis, c *engine.Outcome) (Cause, Trial) {
	split := *c
	var origins []int
	split.Trace.Changes, origins = whole.splitPermits()
	a := newAnalysis(&split, whole.finding)
	if a.holdsShareAnEntry() {
		return Cause{Op: none, Index: none}, Trial{}
	}
	found, trial := a.diagnose()
	found.Remedy = strings.Replace(found.Remedy, fence, remedyHeadroom, 1)
	for n, i := range found.Changes {
		found.Changes[n] = origins[i]
	}
	found.Changes = slices.Compact(slices.Sorted(slices.Values(found.Changes)))
	// A server can remove only the whole entry.
	for n, r := range trial.Remove {
		i := slices.IndexFunc(split.Trace.Changes, func(c trace.Change) bool { return c.Entry == r.Entry })
		trial.Remove[n].Entry = c.Trace.Changes[origins[i]].Entry
	}
	return found, trial
}

// holdsShareAnEntry reports whether two holds that were live at once rest on one entry. What is done to it then says nothing of either.
func (a *analysis) holdsShareAnEntry() bool {
	live := map[*trace.Change][]holds.Span{} // by the first change of a life
	for n := range a.Holds {
		h := &a.Holds[n]
		if !a.Granted(h) {
			continue
		}
		for _, m := range a.marks(h) {
			for _, s := range a.Life(h).Live {
				if slices.ContainsFunc(live[m.life[0]], s.Meets) {
					return true
				}
				live[m.life[0]] = append(live[m.life[0]], s)
			}
		}
	}
	return false
}

// extraPermit explains more holds than permits, which a server had all at once. It returns nil if it did not.
func (a *analysis) extraPermit(involved []*holds.Hold) *diagnosis {
	var marks []mark
	for _, h := range involved {
		own := a.marks(h)
		if len(own) == 0 {
			return nil
		}
		marks = append(marks, own[len(own)-1])
	}
	slices.SortFunc(marks, func(x, y mark) int { return cmp.Compare(x.change().At, y.change().At) })
	extra, holders := marks[len(marks)-1], marks[:len(marks)-1]
	gone := func(m mark) bool { return m.life.At(extra.change().At) == nil }
	if len(holders) < a.Permits || slices.ContainsFunc(holders, gone) {
		return nil
	}
	request := a.message(extra.request)
	d := a.blame(ExtraPermit, extra.request)
	var names []string
	for _, m := range holders {
		names = append(names, a.message(m.request).Client)
		d.show(m.request)
		d.showChanges(m.change())
	}
	d.say("%s and made the %s, when %s had all %d permits", a.landing(extra.request), a.entryOn(extra.change()), list(names), a.Permits)
	look := a.lastRequest(request.Op, func(m *trace.Message) bool { return m.Packet < request.Packet && m.Kind != trace.Heartbeat })
	if look != none && a.message(look).Arrived < holders[len(holders)-1].change().At {
		d.say("Its request before that had come at %s, when one was still free: %s", seconds(a.message(look).Arrived), a.exchange(look))
		d.show(look)
	}
	d.showChanges(extra.change())
	d.trial.Withhold = []trace.Ref{request.Ref()}
	return d
}

// isHeldPermit reports whether an entry stands for a permit that was rightly held as a wait ended, or was only just being released.
func (a *analysis) isHeldPermit(b blocker, w wait) bool {
	if !a.IsSemaphore() || a.Ops[b.owner].Lock != a.Name {
		return false
	}
	h := a.HoldOf(b.owner)
	if h == nil || !a.Granted(h) {
		return false
	}
	belief, _ := a.Belief(h)
	return belief.To >= w.to-decide.Settle
}

// isKeptSlot reports whether an entry is all that a grant of a semaphore rests on. Each permit may have a name of its own,
// and one that leaks at its first grant has had no release to show that it is a lock.
func (a *analysis) isKeptSlot(b blocker) bool {
	return a.IsSemaphore() && a.Ops[b.owner].Outcome == history.OK && a.tierOf(b.mark) == lasting
}

// waitForPermit returns the probe's wait, with the acquire of whichever of its clients had the most cause to: the last that was not granted.
func (a *analysis) waitForPermit(w wait) wait {
	for i := range a.Ops {
		op := &a.Ops[i]
		byProbe := op.Kind == history.Acquire && op.Lock == a.Name && w.from <= op.Call && op.Call <= w.to
		if byProbe && op.Outcome != history.OK {
			w.op = i
		}
	}
	return w
}
