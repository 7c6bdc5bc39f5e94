package search

import (
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
)

// hidesAnExit reports whether a fault fired that can keep the lock's server from
// learning that a client has gone, or has closed a connection.
func hidesAnExit(s schedule.Schedule, c Case) bool {
	for i, f := range s.Faults {
		silentCrash := f.Kind == schedule.Crash && f.Mode == schedule.Silent
		dropsPackets := f.Kind == schedule.Partition && f.Link != schedule.ResourceLink && f.Mode != schedule.Refuse
		hides := silentCrash || dropsPackets
		if hides && c.Statuses[i] == engine.Fired {
			return true
		}
	}
	return false
}

// adviceOnSilence says how to have the lock's server give up a client that has gone
// without a word. The lock's server is taken to be the protocol's first.
func adviceOnSilence(p Protocol) string {
	const cause = "The server is not told when a client crashes silently, or closes a connection while it is cut off. "
	traits := p.Servers[0].Traits()
	switch {
	case p.Sessions && traits.SessionAdvice != "":
		return cause + "It keeps that session, with its locks, for over two hours by default. " + traits.SessionAdvice
	case !p.Sessions && traits.TransactionAdvice != "":
		return cause + "If a transaction was open, its row locks outlive any lease, for over two hours by default. " +
			traits.TransactionAdvice
	}
	return ""
}
