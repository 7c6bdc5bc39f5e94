package zkserver

import (
	"sync"
	"time"

	"github.com/locksim/locksim/internal/seam"
)

// simulated is a launcher's server for one case.
type simulated struct {
	launcher *launcher
	report   bool // whether to report sessions that end
	env      seam.Env

	mu     sync.Mutex
	conns  map[int64]*simulatedConn
	lastID int64
	owners map[int64]string // the node that opened each session
	alarm  time.Duration    // when the scheduler will next run the timers, or 0
	down   bool
}

type simulatedConn struct {
	handshake
	server *simulated
	id     int64
	node   string
	client seam.End
}

func (s *simulated) Begin(env seam.Env) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env, s.conns, s.owners = env, map[int64]*simulatedConn{}, map[int64]string{}
	return s.step(command{kind: doBegin})
}

func (s *simulated) Accept(node string, client seam.End) (seam.End, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, seam.ErrRefused
	}
	s.lastID++
	c := &simulatedConn{server: s, id: s.lastID, node: node, client: client}
	s.conns[c.id] = c
	return c, s.step(command{kind: doOpen, conn: c.id})
}

func (c *simulatedConn) Send(b []byte) error { return c.do(doSend, b) }
func (c *simulatedConn) Close() error        { return c.do(doClose, nil) }

func (c *simulatedConn) do(kind byte, data []byte) error {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns[c.id] == nil {
		return nil
	}
	return s.step(command{kind: kind, conn: c.id, data: data})
}

// Kill implements seam.Restarter. ZooKeeper always persists its sessions and
// their nodes, so it has nothing to forget.
func (s *simulated) Kill(bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = true
	clear(s.conns)
	return s.step(command{kind: doKill})
}

// Start implements seam.Restarter.
func (s *simulated) Start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = false
	return s.step(command{kind: doStart})
}

// Finish leaves the server as it is, since it does nothing until the next Begin.
func (s *simulated) Finish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = true
	clear(s.conns)
	return nil
}

func (s *simulated) step(c command) error {
	now := s.env.Elapsed()
	events, next, err := s.launcher.call(c, now, s.env.Now())
	if err != nil {
		return err
	}
	for _, e := range events {
		s.handle(e, now)
	}
	// Traffic mostly puts the next timer off, and an early alarm does no harm.
	if next > now && (s.alarm == 0 || next < s.alarm) {
		s.alarm = next
		s.env.After(next-now, func() error { return s.ring(next) })
	}
	return nil
}

func (s *simulated) ring(alarm time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if alarm != s.alarm {
		return nil
	}
	s.alarm = 0
	if s.down {
		return nil
	}
	return s.step(command{kind: doTick})
}

func (s *simulated) handle(e event, now time.Duration) {
	if e.kind == sessionEnded {
		if node, ok := s.owners[e.number]; ok && s.report {
			s.env.SessionEnded(node, e.number, now)
		}
		delete(s.owners, e.number)
		return
	}
	c := s.conns[e.number]
	switch {
	case c == nil:
	case e.kind == closed:
		delete(s.conns, c.id)
		_ = c.client.Close()
	default:
		if id := c.session(e.data); id != 0 {
			s.owners[id] = c.node
		}
		_ = c.client.Send(e.data)
	}
}
