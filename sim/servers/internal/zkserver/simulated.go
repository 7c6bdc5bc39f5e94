package zkserver

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// simulated is a launcher's server, or servers, for one case.
type simulated struct {
	launcher       *launcher
	entry          *process.Entry[instance] // held from Begin to Finish
	reportSessions bool
	env            driver.Env

	mu         sync.Mutex
	conns      map[int64]*simulatedConn
	lastID     int64
	sessions   map[int64]session
	wakeAt     time.Duration // when the scheduler will next run the timers, or 0
	roundRobin roundRobin
	roles      string // as of the last step
	finished   bool

	views   []memberView
	leader  int  // the member that has the say, or noLeader
	stepped bool // since the views and the leader were read
}

// A session is one that a node opened. It is remembered once it has ended, since a member that is cut off still has its nodes.
type session struct {
	node  string
	ended bool
}

type simulatedConn struct {
	handshake
	server *simulated
	id     int64
	node   string // empty for an operator
	out    *packetQueue
	// rejection is the latest that it was sent.
	rejection *driver.Rejection
}

func (s *simulated) Begin(env driver.Env) error {
	s.entry.Hold()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env, s.conns, s.sessions, s.roundRobin = env, map[int64]*simulatedConn{}, map[int64]session{}, roundRobin{}
	s.views = make([]memberView, s.launcher.size)
	if err := s.step(command{kind: doBegin}); err != nil {
		return err
	}
	if !healthy(s.roles) {
		return s.notFormed()
	}
	return nil
}

// healthy reports whether every member serves under one leader.
func healthy(roles string) bool {
	return !strings.Contains(roles, "-") && strings.Count(roles, "L") == 1
}

func (s *simulated) notFormed() error {
	serving := len(s.roles) - strings.Count(s.roles, "-")
	return s.launcher.process.Explain(fmt.Errorf("%s did not form: %d of %d servers are serving", name, serving, len(s.roles)))
}

func (s *simulated) Accept(node string, client driver.End) (driver.End, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range s.roles {
		member := s.roundRobin.next(node, len(s.roles))
		if s.roles[member] == '-' {
			continue
		}
		c := s.newConn(node, client)
		return c, s.step(command{kind: doOpen, member: member, conn: c.id})
	}
	return nil, driver.ErrRefused
}

func (s *simulated) newConn(node string, client driver.End) *simulatedConn {
	s.lastID++
	c := &simulatedConn{server: s, id: s.lastID, node: node, out: &packetQueue{env: s.env, to: client}}
	s.conns[c.id] = c
	return c
}

func (c *simulatedConn) Send(b []byte) error { return c.do(doSend, b) }
func (c *simulatedConn) Close() error        { return c.do(doClose, nil) }

// Reject implements driver.Rejecter.
func (c *simulatedConn) Reject(b []byte, r *driver.Rejection) error {
	c.rejection = r
	return c.do(doReject, b)
}

func (c *simulatedConn) do(kind byte, data []byte) error {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns[c.id] == nil {
		return nil
	}
	return s.step(command{kind: kind, conn: c.id, data: data})
}

// Kill implements driver.Restarter. ZooKeeper always persists its sessions and
// their nodes, so it has nothing to forget.
func (s *simulated) Kill(bool) error { return s.stepAll(doKill) }

// Start implements driver.Restarter.
func (s *simulated) Start() error { return s.stepAll(doStart) }

func (s *simulated) stepAll(kind byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for member := range s.roles {
		if err := s.step(command{kind: kind, member: member}); err != nil {
			return err
		}
	}
	return nil
}

// Finish leaves the server as it is, since it does nothing until the next Begin.
func (s *simulated) Finish() error {
	defer s.entry.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished, s.roles = true, ""
	return s.launcher.check()
}

// step runs a command at the present time, and passes on its events. The caller holds mu.
func (s *simulated) step(c command) error {
	if s.finished {
		return nil
	}
	now := s.env.Elapsed()
	a, err := s.launcher.call(c, now, s.env.Now())
	if err != nil {
		return err
	}
	s.roles, s.stepped = a.roles, true
	if c.kind == doKill || c.kind == doStart {
		s.views[c.member].killed = c.kind == doKill
	}
	for _, e := range a.events {
		s.handle(e, now)
	}
	s.planWake(a.next, now)
	return nil
}

// planWake makes sure of a step by the time next, when the server's next timer is due.
// An earlier wake is kept: traffic mostly puts the timer off, and waking early does no harm.
func (s *simulated) planWake(next, now time.Duration) {
	alreadyPlanned := s.wakeAt != 0 && s.wakeAt <= next
	if next <= now || alreadyPlanned {
		return
	}
	s.wakeAt = next
	s.env.After(next-now, func() error { return s.wake(next) })
}

// wake runs the server's timers, unless an earlier wake has replaced the one planned for at.
func (s *simulated) wake(at time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at != s.wakeAt {
		return nil
	}
	s.wakeAt = 0
	return s.step(command{kind: doTick})
}

func (s *simulated) handle(e event, now time.Duration) {
	if e.kind == sessionEnded {
		known, ok := s.sessions[e.number]
		if ok && !known.ended && s.reportSessions {
			s.env.SessionEnded(known.node, e.number, now)
		}
		s.sessions[e.number] = session{node: known.node, ended: true}
		return
	}
	c := s.conns[e.number]
	switch {
	case c == nil:
	case e.kind == rejected:
		c.rejection.Report("THROTTLEDOP")
	case e.kind == closed:
		delete(s.conns, c.id)
		c.out.close()
	default:
		id := c.session(e.data)
		if id != 0 && c.node != "" {
			s.sessions[id] = session{node: c.node}
		}
		c.out.send(e.data)
	}
}
