package checker

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/holds"
)

func (a answer) finding(p Property, h history.History, opts Options) Finding {
	f := Finding{Property: p, Lock: a.lock.Name, Culprit: holds.None, Joint: a.Joint, Op: a.Op}
	for _, hold := range append([]*holds.Hold{a.First, a.Second}, a.Others...) {
		if hold != nil && hold.Acquire != holds.None {
			f.Acquires = append(f.Acquires, hold.Acquire)
		}
	}
	for _, w := range a.Cycle {
		f.Cycle = append(f.Cycle, Wait{Held: w.Held, Asked: w.Asked})
	}
	if opts.VerdictsOnly {
		return f
	}
	s := a.story(explain.Teller{FactsOnly: opts.FactsOnly}, p, h.Damage)
	f.Summary, f.Witness, f.Culprit, f.From, f.To = s.Text, s.Witness, s.Culprit, s.From, s.To
	if s.Lost != holds.None {
		f.LostUpdate = &LostUpdate{Lost: s.Lost, Over: s.Over}
	}
	return f
}

func (a answer) story(teller explain.Teller, p Property, damage string) explain.Story {
	if a.Cycle != nil {
		return teller.Deadlock(a.lock, a.Answer)
	}
	switch p {
	case Exclusion:
		return teller.Exclusion(a.lock, a.Answer)
	case Lease:
		return teller.Lease(a.lock, a.Answer)
	case Token:
		return teller.Token(a.lock, a.Answer)
	case Data:
		return teller.Data(a.lock, a.Answer, damage)
	case Notice:
		return teller.Notice(a.lock, a.Answer)
	case Retention:
		return teller.Retention(a.lock, a.Answer)
	case Handover:
		return teller.Handover(a.lock, a.Answer)
	case Progress:
		return teller.Progress(a.lock, a.Answer)
	}
	return teller.Deadline(a.lock, a.Answer)
}
