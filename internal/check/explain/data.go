package explain

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
)

// Data tells how an update was lost. damage, if not empty, is what it cost.
func (t Teller) Data(l *holds.Lock, a decide.Answer, damage string) Story {
	return t.explain(l, func(e *explainer) {
		op := e.cite(a.Op)
		e.From, e.To = op.Call, e.Landed(a.Op)
		lost := e.overwritten(a)
		switch {
		case op.Kind == history.Read:
			e.wrongRead(a.Op, a.Other)
		case a.Other != holds.None && e.Ops[a.Other].Kind == history.Read && e.Ops[a.Other].Value == op.Value:
			e.wrongRead(a.Other, holds.None)
		case lost != holds.None:
			e.lostUpdate(lost, a.Op)
		default:
			e.say(who(op), " wrote ", value(op), " at ", e.at(op.Call),
				", when the resource cannot have had the value that this write built on")
		}
		e.blame(a.Op)
		if damage != "" {
			e.say("The result: ", plain(damage))
		}
	})
}

func (e *explainer) base(write int) int { return e.AccessOf(write).Base }

// overwritten finds another turn's write that landed between a.Op and its base.
func (e *explainer) overwritten(a decide.Answer) int {
	write := &e.Ops[a.Op]
	if write.Kind != history.Write || e.base(a.Op) == holds.None {
		return holds.None
	}
	if a.Other != holds.None && e.Ops[a.Other].Kind == history.Write && e.base(a.Other) != a.Op {
		return a.Other
	}
	base, by := &e.Ops[e.base(a.Op)], e.Landed(a.Op)
	for _, other := range slices.Backward(e.Accesses) {
		op := &e.Ops[other.Op]
		rival := op.Kind == history.Write && other.Turn != e.AccessOf(a.Op).Turn && op.Value != base.Value
		if rival && op.Call <= by && holds.End(op) >= base.Call && e.Landed(other.Op) <= by {
			return other.Op
		}
	}
	return holds.None
}

// built is a clause for what a write built on.
func (e *explainer) built(write int) string {
	base := e.base(write)
	switch {
	case base == holds.None:
		return ""
	case e.Ops[base].Kind == history.Read:
		return "read " + value(e.cite(base))
	}
	return "wrote " + value(e.cite(base))
}

// lostUpdate tells how the write over replaced the write lost without having seen it.
func (e *explainer) lostUpdate(lost, over int) {
	victim, winner := e.cite(lost), e.cite(over)
	e.Lost, e.Over = lost, over
	e.From, e.To = min(e.Landed(lost), victim.Return), e.Landed(over)
	lostHold, overHold := e.HoldOf(lost), e.HoldOf(over)
	switch {
	case lostHold == nil || overHold == nil || lostHold == overHold || !e.Granted(lostHold) || !e.Granted(overHold):
		e.say(who(winner), " ", e.built(over), " at ", e.at(e.Ops[e.base(over)].Return))
		e.say(who(victim), " ", list(e.built(lost), nil, "wrote "+value(victim)), " at ", e.at(victim.Call))
		e.overwrites(over)
	case e.HeldBy(overHold) <= e.HeldBy(lostHold):
		e.blame(over)
		e.changeOfHolder(over, lost, clauses{e.built(lost), "wrote " + value(victim)})
		e.overwrites(over)
		e.fence(overHold, lostHold, holds.None)
	default:
		e.staleWrite(lost, over)
	}
	e.say(whose(victim), " update was lost")
}

// staleWrite tells of an old holder's write that landed between the next holder's
// read and its write.
func (e *explainer) staleWrite(stale, over int) {
	old, next, read := e.HoldOf(stale), e.HoldOf(over), e.base(over)
	op := &e.Ops[stale]
	if e.Ops[read].Kind == history.Read && e.Ops[read].Token > op.Token && op.Token != 0 {
		e.blame(read)
	}
	e.blame(stale)
	e.changeOfHolder(stale, over, clauses{e.built(over)})
	if e.delayed(stale, over) {
		e.say(whose(op), " write arrived only after that, and was accepted")
	} else {
		e.say(who(op), " then wrote ", value(op), " at ", e.at(op.Call))
	}
	if e.Ops[over].Outcome == history.Unknown {
		e.overwrites(over)
	} else {
		e.say(who(&e.Ops[over]), ", which had not seen that, wrote ", value(&e.Ops[over]), " over it at ", e.at(e.Ops[over].Return))
	}
	e.fence(old, next, read)
}

// delayed reports whether the write old was sent before the grant of the write next.
func (e *explainer) delayed(old, next int) bool { return e.Ops[old].Call < e.HeldBy(e.HoldOf(next)) }

// changeOfHolder tells how the lock went from the maker of the write old to that of the write next.
func (e *explainer) changeOfHolder(old, next int, nextDid clauses) {
	write, from, to := &e.Ops[old], e.HoldOf(old), e.HoldOf(next)
	did := clauses{e.built(old)}
	if e.delayed(old, next) {
		did = append(did, "sent a write of "+value(write)+" at "+e.at(write.Call))
	}
	release, at := e.ownRelease(from), e.HeldBy(to)
	switch {
	case release != holds.None && e.Ops[release].Call <= at:
		releasedAt := e.cite(release).Call
		e.say(list(e.granted(from), did))
		e.faults(e.HeldBy(from), at, write)
		if write.Outcome == history.Unknown && write.Return <= releasedAt {
			e.say(who(write), " got no answer, and released the lock at ", e.at(releasedAt))
		} else {
			e.say(who(write), " released the lock at ", e.at(releasedAt))
		}
		e.say(list(e.granted(to), nextDid))
	case e.Shared(from) && e.Shared(to):
		e.say(list(e.granted(from), did))
		e.say(list(e.granted(to), nextDid))
	case e.lapsed(from, at) && !e.expiredWaiting(from):
		e.handOver(from, to, did, nextDid)
	default:
		// The lock itself failed, and what made it fail outranks the write.
		write := e.Culprit
		e.Culprit = holds.None
		e.handOver(from, to, did, nextDid)
		e.blame(write)
	}
}

// overwrites tells how write i replaced the lost one.
func (e *explainer) overwrites(i int) {
	op := &e.Ops[i]
	switch {
	case op.Outcome == history.Unknown && e.Reader(i) != holds.None:
		read := e.cite(e.Reader(i))
		e.say(whose(op), " unanswered write of ", value(op), " then arrived late and replaced it, as ",
			whose(read), " read at ", e.at(read.Return), " shows")
	case op.Call < e.From:
		e.say(whose(op), " write of ", value(op), " then arrived, by ", e.at(min(op.Return, e.End)), ", and replaced it")
	default:
		e.say(who(op), " then wrote ", value(op), " over it at ", e.at(op.Call))
	}
}

// fence says what the tokens could have done. read, if not None, is all that the
// resource had seen of next when old's write came.
func (e *explainer) fence(old, next *holds.Hold, read int) {
	stale, fresh := e.acquire(old), e.acquire(next)
	freshToken := whose(fresh) + ", " + number(fresh.Token)
	tokens := whose(stale) + " fencing token, " + number(stale.Token) + ", was lower than " + freshToken
	switch {
	case stale.Shared && fresh.Shared:
		e.say("Both holds were shared, and a shared hold does not protect a write")
	case e.Token(old) == 0 || e.Token(next) == 0:
		e.say("The resource had no way to tell that the lock had passed from ", who(stale), " to ", who(fresh))
	case stale.Token >= fresh.Token:
		e.say("Fencing could not help, since ", whose(stale), " token, ", number(stale.Token), ", was no lower than ", freshToken)
	case read != holds.None && e.Ops[read].Kind == history.Read:
		e.say(tokens, ", but ", whose(fresh), " read did not make the resource refuse lower tokens from then on")
	default:
		e.say(tokens, ", so a resource that refuses any token below the highest it has seen would have stopped that write")
	}
}
