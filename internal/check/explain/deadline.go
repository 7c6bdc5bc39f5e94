package explain

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Deadline tells of a call that outlived its context. l is the call's lock.
func (t Teller) Deadline(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		op := e.cite(a.Op)
		e.blame(a.Op)
		e.From, e.To = max(op.Deadline, op.Call), min(op.Return, e.End)
		what := string(op.Kind) + " " + e.theLock()
		if holds.IsAccess(op) {
			what = string(op.Kind) + " the resource"
		}
		e.say(who(op), " began to ", what, " at ", e.at(op.Call), ", with a context that told it to give up at ", e.at(op.Deadline))
		e.faults(op.Call, e.To, op)
		late := decide.Late(e.Index, op)
		by := length(late) + " late"
		if late < e.To-e.From {
			by += " apart from its pauses"
		}
		by += ", where " + length(decide.Grace) + " is allowed"
		if op.Return == history.Never {
			e.say("The call had still not returned when the history ended at ", e.at(e.To), ", ", by)
		} else {
			e.say("The call returned only at ", e.at(e.To), because(op), ", ", by)
		}
	})
}
