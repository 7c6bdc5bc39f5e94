package checker

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/ledger"
	"github.com/locksim/locksim/internal/story"
)

func (a answer) finding(p Property, h history.History, opts Options) Finding {
	f := Finding{Property: p, Lock: a.lock.Name, Culprit: ledger.None, Joint: a.Joint}
	if !opts.VerdictsOnly {
		s := a.story(p, h.Damage)
		f.Summary, f.Witness, f.Culprit, f.From, f.To = s.Text, s.Witness, s.Culprit, s.From, s.To
	}
	return f
}

func (a answer) story(p Property, damage string) story.Story {
	switch p {
	case Exclusion:
		return story.Exclusion(a.lock, a.Answer)
	case Lease:
		return story.Lease(a.lock, a.Answer)
	case Token:
		return story.Token(a.lock, a.Answer)
	case Data:
		return story.Data(a.lock, a.Answer, damage)
	case Progress:
		return story.Progress(a.lock, a.Answer)
	}
	return story.Deadline(a.lock, a.Answer)
}
