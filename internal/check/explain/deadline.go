package explain

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Deadline tells of a call that outlived its context. l is the call's lock.
func Deadline(l *holds.Lock, a decide.Answer) Story {
	return tell(l, func(t *teller) {
		op := t.cite(a.Op)
		t.blame(a.Op)
		t.From, t.To = max(op.Deadline, op.Call), min(op.Return, t.End)
		what := string(op.Kind) + " " + t.theLock()
		if op.Kind == history.Read || op.Kind == history.Write {
			what = string(op.Kind) + " the resource"
		}
		t.say(who(op), " began to ", what, " at ", t.at(op.Call), ", with a context that told it to give up at ", t.at(op.Deadline))
		t.faults(op.Call, t.To, op)
		late := decide.NewNodes(t.Index).Late(op)
		by := length(late) + " late"
		if late < t.To-t.From {
			by += " apart from its pauses"
		}
		by += ", where " + length(decide.Grace) + " is allowed"
		if op.Return == history.Never {
			t.say("The call had still not returned when the history ended at ", t.at(t.To), ", ", by)
		} else {
			t.say("The call returned only at ", t.at(t.To), because(op), ", ", by)
		}
	})
}
