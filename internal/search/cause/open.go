package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/trace"
)

// leftByOpen tells of an entry that a waiter asked for, and that an Open had made and kept. It returns nil if there is none.
// Open is not in the history, so such an entry is nobody's blocker. A library may take its own lock there, to make its tables.
func (a *analysis) leftByOpen(w wait) *diagnosis {
	for _, life := range a.lives {
		state, maker := life.At(w.to), a.author(life[0])
		if state == nil || maker == nil || maker.Call != trace.Open {
			continue
		}
		e := &state.Entry
		held := !e.Waiting && (e.Session != "" || e.Expires != 0)
		if !held || !a.isWanted(e, w) {
			continue
		}
		left := mark{life: life, request: life[0].By}
		var d *diagnosis
		if e.Conn != 0 && a.clientGone(state, w.to) != none {
			d = a.deadSession(blocker{mark: left, owner: none, state: state}, w)
		} else {
			d = a.blame(Orphan, left.request)
			d.say("%s and made the %s, while %s was opening the lock", a.landing(left.request), a.entryOn(state), maker.Client)
			d.say("No request removed it, so it was left behind")
		}
		d.showChanges(life[0])
		d.trial.Remove = a.removals([]mark{left}, max(w.from, state.At+time.Millisecond))
		return d
	}
	return nil
}

// isWanted reports whether, during a wait, the waiter named an entry, or somebody was queued for it.
func (a *analysis) isWanted(e *trace.Entry, w wait) bool {
	queued := slices.ContainsFunc(a.queued, func(life trace.Life) bool {
		c := life.At(w.to)
		return c != nil && c.Entry.Waiting && c.Entry.Kind == e.Kind && c.Entry.Name == e.Name
	})
	return queued || slices.ContainsFunc(a.requests[w.op], func(i int) bool { return a.message(i).Names(e) })
}
