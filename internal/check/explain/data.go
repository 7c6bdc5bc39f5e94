package explain

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Data tells how an update was lost. damage, if not empty, is what it cost.
func Data(l *holds.Lock, a decide.Answer, damage string) Story {
	return tell(l, func(t *teller) {
		op := t.cite(a.Op)
		t.From, t.To = op.Call, t.Landed(a.Op)
		switch lost := t.overwritten(a); {
		case op.Kind == history.Read:
			t.wrongRead(a.Op, a.Other)
		case a.Other != holds.None && t.Ops[a.Other].Kind == history.Read && t.Ops[a.Other].Value == op.Value:
			t.wrongRead(a.Other, holds.None)
		case lost != holds.None:
			t.lostUpdate(lost, a.Op)
		default:
			t.say(who(op), " wrote ", value(op), " at ", t.at(op.Call), ", when the resource cannot have had the value that this write built on")
		}
		t.blame(a.Op)
		if damage != "" {
			t.say("The result: ", plain(damage))
		}
	})
}

func (t *teller) base(write int) int { return t.AccessOf(write).Base }

// overwritten finds another turn's write that landed between a.Op and its base.
func (t *teller) overwritten(a decide.Answer) int {
	write := &t.Ops[a.Op]
	if write.Kind != history.Write || t.base(a.Op) == holds.None {
		return holds.None
	}
	if a.Other != holds.None && t.Ops[a.Other].Kind == history.Write && t.base(a.Other) != a.Op {
		return a.Other
	}
	base, by := &t.Ops[t.base(a.Op)], t.Landed(a.Op)
	for _, other := range slices.Backward(t.Accesses) {
		op := &t.Ops[other.Op]
		if op.Kind == history.Write && other.Turn != t.AccessOf(a.Op).Turn && op.Value != base.Value && op.Call <= by && holds.End(op) >= base.Call {
			if t.Landed(other.Op) <= by {
				return other.Op
			}
		}
	}
	return holds.None
}

// built is a clause for what a write built on.
func (t *teller) built(write int) string {
	base := t.base(write)
	switch {
	case base == holds.None:
		return ""
	case t.Ops[base].Kind == history.Read:
		return "read " + value(t.cite(base))
	}
	return "wrote " + value(t.cite(base))
}

// lostUpdate tells how the write over replaced the write lost without having seen it.
func (t *teller) lostUpdate(lost, over int) {
	victim, winner := t.cite(lost), t.cite(over)
	t.From, t.To = min(t.Landed(lost), victim.Return), t.Landed(over)
	lostHold, overHold := t.HoldOf(lost), t.HoldOf(over)
	switch {
	case lostHold == nil || overHold == nil || lostHold == overHold || !t.Granted(lostHold) || !t.Granted(overHold):
		t.say(who(winner), " ", t.built(over), " at ", t.at(t.Ops[t.base(over)].Return))
		t.say(who(victim), " ", list(t.built(lost), nil, "wrote "+value(victim)), " at ", t.at(victim.Call))
		t.overwrites(over)
	case t.heldBy(overHold) <= t.heldBy(lostHold):
		t.blame(over)
		t.passes(over, lost, deeds{t.built(lost), "wrote " + value(victim)})
		t.overwrites(over)
		t.fence(overHold, lostHold, holds.None)
	default:
		t.slippedIn(lost, over)
	}
	t.say(whose(victim), " update was lost")
}

// slippedIn tells of an old holder's write that landed between the next holder's
// read and its write.
func (t *teller) slippedIn(stale, over int) {
	old, next, read := t.HoldOf(stale), t.HoldOf(over), t.base(over)
	if op := &t.Ops[read]; op.Kind == history.Read && op.Token > t.Ops[stale].Token && t.Ops[stale].Token != 0 {
		t.blame(read)
	}
	t.blame(stale)
	t.passes(stale, over, deeds{t.built(over)})
	op := &t.Ops[stale]
	if t.delayed(stale, over) {
		t.say(whose(op), " write arrived only after that, and was accepted")
	} else {
		t.say(who(op), " then wrote ", value(op), " at ", t.at(op.Call))
	}
	if t.Ops[over].Outcome == history.Unknown {
		t.overwrites(over)
	} else {
		t.say(who(&t.Ops[over]), ", which had not seen that, wrote ", value(&t.Ops[over]), " over it at ", t.at(t.Ops[over].Return))
	}
	t.fence(old, next, read)
}

// delayed reports whether the write old was sent before the grant of the write next.
func (t *teller) delayed(old, next int) bool { return t.Ops[old].Call < t.heldBy(t.HoldOf(next)) }

// passes tells how the lock went from the maker of the write old to that of the write next.
func (t *teller) passes(old, next int, nextDid deeds) {
	write, from, to := &t.Ops[old], t.HoldOf(old), t.HoldOf(next)
	did := deeds{t.built(old)}
	if t.delayed(old, next) {
		did = append(did, "sent a write of "+value(write)+" at "+t.at(write.Call))
	}
	b, _ := t.Belief(from)
	switch at := t.heldBy(to); {
	case b.End != holds.None && b.To <= at && t.Ops[b.End].Kind == history.Release:
		t.say(list(t.granted(from), did))
		t.faults(t.heldBy(from), at, write)
		if write.Outcome == history.Unknown && write.Return <= b.To {
			t.say(who(write), " got no answer, and released the lock at ", t.at(t.cite(b.End).Call))
		} else {
			t.say(who(write), " released the lock at ", t.at(t.cite(b.End).Call))
		}
		t.say(list(t.granted(to), nextDid))
	case t.acquire(from).Shared && t.acquire(to).Shared:
		t.say(list(t.granted(from), did))
		t.say(list(t.granted(to), nextDid))
	case t.over(from, at) && t.deadWaiter(from) == holds.None:
		t.handOver(from, to, did, nextDid)
	default:
		// The lock itself failed, and what made it fail outranks the write.
		write := t.Culprit
		t.Culprit = holds.None
		t.handOver(from, to, did, nextDid)
		t.blame(write)
	}
}

func (t *teller) overwrites(i int) {
	switch op := &t.Ops[i]; {
	case op.Outcome == history.Unknown && t.Reader(i) != holds.None:
		read := t.cite(t.Reader(i))
		t.say(whose(op), " unanswered write of ", value(op), " then arrived late and replaced it, as ", whose(read), " read at ", t.at(read.Return), " shows")
	case op.Call < t.From:
		t.say(whose(op), " write of ", value(op), " then arrived, by ", t.at(min(op.Return, t.End)), ", and replaced it")
	default:
		t.say(who(op), " then wrote ", value(op), " over it at ", t.at(op.Call))
	}
}

// fence says what the tokens could have done. read, if not None, is all that the
// resource had seen of next when old's write came.
func (t *teller) fence(old, next *holds.Hold, read int) {
	stale, fresh := t.acquire(old), t.acquire(next)
	tokens := whose(stale) + " fencing token, " + number(stale.Token) + ", was lower than " + whose(fresh) + ", " + number(fresh.Token)
	switch {
	case stale.Shared && fresh.Shared:
		t.say("Both holds were shared, and a shared hold does not protect a write")
	case t.Token(old) == 0 || t.Token(next) == 0:
		t.say("The resource had no way to tell that the lock had passed from ", who(stale), " to ", who(fresh))
	case stale.Token >= fresh.Token:
		t.say("Fencing could not help, since ", whose(stale), " token, ", number(stale.Token), ", was no lower than ", whose(fresh), ", ", number(fresh.Token))
	case read != holds.None && t.Ops[read].Kind == history.Read:
		t.say(tokens, ", but ", whose(fresh), " read did not make the resource refuse lower tokens from then on")
	default:
		t.say(tokens, ", so a resource that refuses any token below the highest it has seen would have stopped that write")
	}
}
