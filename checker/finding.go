package checker

import (
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/ledger"
)

func (a answer) finding(p Property, h history.History, _ *ledger.Ledger, _ Options) Finding {
	f := Finding{Property: p, Culprit: ledger.None, Joint: a.Joint}
	if a.lock != nil {
		f.Lock = a.lock.Name
	} else {
		f.Lock = h.Ops[a.Op].Lock
	}
	return f
}
