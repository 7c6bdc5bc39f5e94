package sqlserver

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
)

// maxFinalTimers bounds the timers that Finish fires to end statements that outlast
// their clients. Past it the server is replaced.
const maxFinalTimers = 200

// simulated is one case's use of an instance on simulated time.
type simulated struct {
	*instance
	entry          *process.Entry[*instance] // held from Begin to Finish
	reportSessions bool

	mu        sync.Mutex // Kill, Start and Finish are not called by the scheduler
	env       driver.Env
	down      bool
	open      []*session
	used      map[int64]bool  // the session ids that this case has had
	wakeTimes []time.Duration // the elapsed times at which a step is planned
	// refused says that a connection ended with no session, as each does while
	// the server is dying.
	refused bool

	inspection inspection
	operators  []*barrier.Conn // those that Remove has opened
}

// A session is one client's connection.
type session struct {
	server *simulated
	conn   *barrier.Conn
	client driver.Socket
	node   string
	filter Filter
	sessionID
}

func (s *simulated) Begin(env driver.Env) error {
	s.entry.Hold()
	s.env, s.used = env, map[int64]bool{}
	s.stepper.NewCase()
	s.stepper.SetClock(env.Now(), env.Elapsed())
	return nil
}

// step brings the server up to the present, calls act if it is not nil, and delivers
// the server's output.
func (s *simulated) step(act func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil
	}
	s.inspection.current = false
	s.stepper.SetClock(s.env.Now(), s.env.Elapsed())
	err := s.stepper.FireDueTimers()
	if err == nil && act != nil {
		err = act()
		if err == nil {
			err = s.stepper.Settle()
		}
	}
	if err != nil {
		s.down = true
		return s.explain(err)
	}
	s.planWake()
	return s.deliver()
}

// planWake makes sure of a step when the next timer is due.
func (s *simulated) planWake() {
	left, ok := s.stepper.UntilTimer()
	if !ok {
		return
	}
	left = min(left, 24*time.Hour)
	due := s.stepper.Elapsed() + left
	if len(s.wakeTimes) > 0 && slices.Min(s.wakeTimes) <= due {
		return
	}
	s.wakeTimes = append(s.wakeTimes, due)
	s.env.After(left, func() error {
		s.wakeTimes = slices.DeleteFunc(s.wakeTimes, func(at time.Duration) bool { return at == due })
		return s.step(nil)
	})
}

// deliver reports the sessions that have ended, and passes on what the server
// sent and the options that it set.
func (s *simulated) deliver() error {
	err := s.keepAlives.readNew()
	for _, c := range s.open {
		c.scan(s.Product, c.conn.Output)
		if c.known {
			s.used[c.id] = true
		}
		s.keepAlives.apply(c.sessionID, c.client)
		if c.conn.Ended() && !c.known {
			s.refused = true
		}
		if c.conn.Ended() && c.known && s.reportSessions {
			s.env.SessionEnded(c.node, c.id, s.env.Elapsed())
		}
	}
	for _, c := range s.open {
		if len(c.conn.Output) > 0 && !c.conn.Closed() {
			err = errors.Join(err, c.client.Send(c.filter.Reply(c.conn.Output)))
		}
		c.conn.Output = c.conn.Output[:0]
		if c.conn.Ended() {
			err = errors.Join(err, c.client.Close())
		}
	}
	s.open = slices.DeleteFunc(s.open, func(c *session) bool { return c.conn.Ended() })
	return err
}

func (s *simulated) Accept(node string, client driver.End) (driver.End, error) {
	c := &session{server: s, client: socketOf(client), node: node, filter: s.NewFilter()}
	err := s.step(func() (err error) {
		c.conn, err = s.openUnused()
		if err == nil {
			s.open = append(s.open, c)
		}
		return err
	})
	if err == nil && c.conn == nil {
		return nil, driver.ErrRefused
	}
	return c, err
}

// openUnused passes over the ids that a restarted server gives out again.
// Whether two sessions of a case share one would depend on the cases before it.
func (s *simulated) openUnused() (*barrier.Conn, error) {
	for {
		conn, err := s.stepper.Open()
		if err != nil {
			return nil, err
		}
		id, known := s.SessionID(conn.Output)
		if !known || !s.used[id] {
			return conn, nil
		}
		conn.Close()
		if err := s.stepper.Settle(); err != nil {
			return nil, err
		}
	}
}

func (c *session) Send(b []byte) error { return c.Reject(b, nil) }

func (c *session) Close() error {
	return c.server.step(func() error {
		c.conn.Close()
		return nil
	})
}

// Jumped fires the waits that the wall clock has jumped over.
func (s *simulated) Jumped() error { return s.step(nil) }

// Kill ignores forget, since a database always keeps what it has committed.
func (s *simulated) Kill(bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = true
	s.inspection.close()
	if err := s.execOnce(s.Flush); err != nil {
		return s.reportDeath(err)
	}
	s.kill()
	return s.deliver()
}

func (s *simulated) Start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepper.SetClock(s.env.Now(), s.env.Elapsed())
	if err := s.start(); err != nil {
		return err
	}
	s.down, s.dirty = false, false
	return nil
}

func (s *simulated) Finish() error {
	defer s.entry.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inspection.close()
	if s.down {
		return nil
	}
	s.down = true
	for _, c := range s.open {
		c.conn.Abort()
	}
	for _, conn := range s.operators {
		conn.Abort()
	}
	err := s.stepper.Settle()
	if err == nil {
		err = s.fireFinalTimers()
	}
	if err == nil {
		err = s.process.Died()
	}
	if err != nil {
		return s.explain(err)
	}
	s.dirty = s.stepper.HasConns()
	if s.refused {
		return s.checkHealth()
	}
	return nil
}

// fireFinalTimers skips from timer to timer until none is left, or maxFinalTimers have fired.
func (s *simulated) fireFinalTimers() error {
	for range maxFinalTimers {
		fired, err := s.stepper.SkipToTimer()
		if err != nil || !fired {
			return err
		}
	}
	return nil
}
