package checker

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/holds"
)

func (a answer) finding(p Property, h history.History, opts Options) Finding {
	f := Finding{Property: p, Lock: a.lock.Name, Culprit: holds.None, Joint: a.Joint}
	if opts.VerdictsOnly {
		return f
	}
	s := a.story(p, h.Damage)
	f.Summary, f.Witness, f.Culprit, f.From, f.To = s.Text, s.Witness, s.Culprit, s.From, s.To
	if s.Lost != holds.None {
		f.LostUpdate = &LostUpdate{Lost: s.Lost, Over: s.Over}
	}
	return f
}

func (a answer) story(p Property, damage string) explain.Story {
	switch p {
	case Exclusion:
		return explain.Exclusion(a.lock, a.Answer)
	case Lease:
		return explain.Lease(a.lock, a.Answer)
	case Token:
		return explain.Token(a.lock, a.Answer)
	case Data:
		return explain.Data(a.lock, a.Answer, damage)
	case Notice:
		return explain.Notice(a.lock, a.Answer)
	case Retention:
		return explain.Retention(a.lock, a.Answer)
	case Handover:
		return explain.Handover(a.lock, a.Answer)
	case Progress:
		return explain.Progress(a.lock, a.Answer)
	}
	return explain.Deadline(a.lock, a.Answer)
}
