package zkserver

import (
	"errors"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
)

// A memberView is what is known of one member.
type memberView struct {
	killed  bool
	entries []driver.Entry // as of when it last served
}

// roleNames are for the members of an ensemble that run. One that looks for a leader serves no client.
var roleNames = map[byte]string{'L': "leader", 'F': "follower", '-': "looking"}

// Inspect implements driver.Inspector.
func (s *simulated) Inspect() ([]driver.Member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished {
		return nil, errFinished
	}
	if err := s.readTrees(); err != nil {
		return nil, err
	}
	members := make([]driver.Member, len(s.views))
	for i, view := range s.views {
		members[i] = driver.Member{Decides: i == s.leader, Entries: view.entries}
		if view.killed {
			members[i].Role = trace.Down
		} else if len(members) > 1 {
			members[i].Role = roleNames[s.roles[i]]
		}
	}
	return members, nil
}

// readTrees brings the views and the leader up to date. The caller holds mu.
func (s *simulated) readTrees() error {
	if !s.stepped {
		return nil
	}
	s.stepped = false
	a, err := s.launcher.call(command{kind: doRead}, s.env.Elapsed(), s.env.Now())
	if err != nil {
		return err
	}
	for _, e := range a.events {
		if e.kind == leads {
			s.leader = int(e.number)
			continue
		}
		s.views[e.number].entries, err = s.entriesOf(e.data)
		if err != nil {
			return err
		}
	}
	return nil
}

// entriesOf reads the data of a tree event.
func (s *simulated) entriesOf(data []byte) (entries []driver.Entry, err error) {
	r := &record{rest: data}
	for len(r.rest) > 0 {
		e := trace.Entry{Kind: "node", Name: r.string()}
		value, session := r.string(), r.long()
		if value != "" {
			e.Value = trace.Word(value)
		}
		if session != 0 {
			e.Session, e.Node = sessionName(session), s.sessions[session].node
		}
		entries = append(entries, driver.Entry{Entry: e})
	}
	if r.bad {
		return nil, errors.New("the launcher's list of nodes is cut short")
	}
	return entries, nil
}
