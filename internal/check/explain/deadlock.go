package explain

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Deadlock tells of clients that each held a lock, and waited for the next one's.
func (t Teller) Deadlock(l *holds.Lock, a decide.Answer) Story {
	return t.explain(l, func(e *explainer) {
		e.From, e.To = a.Wait.From, a.Wait.To
		var cycle []string
		for _, w := range a.Cycle {
			held, asked := e.cite(w.Held), e.cite(w.Asked)
			e.say(who(held), " was granted the lock ", quote(held.Lock), " at ", e.at(held.Return),
				", and asked for ", quote(asked.Lock), " at ", e.at(asked.Call))
			e.faults(held.Call, e.From, held)
			cycle = append(cycle, who(held)+" holds "+quote(held.Lock)+" and waits for "+quote(asked.Lock))
		}
		e.blame(a.Op)
		e.say("That is a cycle: ", strings.Join(cycle, "; "))
		e.say("None of them could go on from ", e.at(e.From), " to ", e.at(e.To), ", where ", length(a.Allowed), " is allowed for one to give way")
		for _, w := range a.Cycle {
			if w.To == e.To {
				e.endOfWait(w)
				break
			}
		}
	})
}

// endOfWait tells what ended a wait, if anything did.
func (e *explainer) endOfWait(w decide.Wait) {
	held, asked := &e.Ops[w.Held], &e.Ops[w.LastAsked]
	lock := e.Locks[slices.IndexFunc(e.Locks, func(l *holds.Lock) bool { return l.Name == held.Lock })]
	h := lock.HoldOf(w.Held)
	belief, _ := lock.Belief(h)
	switch {
	case asked.Return == w.To && asked.Outcome != history.OK:
		e.say("It ended only when ", who(e.cite(w.LastAsked)), " stopped waiting", because(asked))
	case belief.To == w.To && e.Ops[belief.End].Text != "":
		e.say("It ended only when ", who(held), " gave ", quote(held.Lock), " up: ", plain(e.cite(belief.End).Text))
	case lock.Life(h).End.At == w.To && lock.Life(h).End.Cause != holds.Released:
		e.say("It ended only when ", who(held), " lost ", quote(held.Lock), ", with its lease or its session")
	}
}
