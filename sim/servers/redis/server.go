package redis

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A server is what stands behind one address for one case: a lone process, or a
// primary and its replica. Clients always reach the primary.
type server struct {
	// mu guards the server, its members and their connections. It is never held
	// while simulated time passes.
	mu      sync.Mutex
	env     driver.Env
	members []*member
	// keepsFiles says that the user's settings decide what it writes to disk, so no restart takes that away.
	keepsFiles bool
	primary    int
	link       *link // nil unless the replica is following
	failovers  int   // under way
	finished   bool
	done       chan struct{} // closed when it has finished
}

// locked runs f under the lock, unless the case is over.
func (s *server) locked(f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished {
		return nil
	}
	return f()
}

func (s *server) Begin(env driver.Env) error {
	return s.locked(func() error {
		s.env, s.done = env, make(chan struct{})
		// All are held before any is used, since the case may freeze in the first one's begin.
		for _, m := range s.members {
			m.entry.Hold()
		}
		for _, m := range s.members {
			if err := m.begin(env); err != nil {
				return err
			}
		}
		return s.restore()
	})
}

func (s *server) Accept(_ string, client driver.End) (driver.End, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished || !s.members[s.primary].up() {
		return nil, driver.ErrRefused
	}
	return s.members[s.primary].accept(client)
}

func (s *server) Finish() error {
	return s.locked(func() (err error) {
		s.finished = true
		close(s.done)
		err = s.stopReplication()
		for _, m := range s.members {
			m.closeConns(false)
			if m.up() && !m.failed {
				// On the wall clock nothing else need have noticed a death.
				_, pingErr := m.do("PING")
				err = cmp.Or(err, pingErr)
			}
			m.entry.Release()
		}
		return err
	})
}

func (s *server) Jumped() error {
	return s.locked(func() (err error) {
		for _, m := range s.members {
			err = errors.Join(err, m.wake())
		}
		return err
	})
}

// Kill kills the primary. It comes back as the primary, and its replica then
// copies it, even if it is empty.
func (s *server) Kill(forget bool) error {
	return s.locked(func() error {
		return errors.Join(s.stopReplication(), s.members[s.primary].stop(forget && !s.keepsFiles))
	})
}

func (s *server) Start() error { return s.locked(s.restore) }

// Failover does what Sentinel would if it took d to notice: the replica hears
// nothing for d, and is then promoted. Whatever the old primary acknowledged and
// had not replicated is lost when it rejoins as the replica.
func (s *server) Failover(isolate bool, d time.Duration) error {
	if len(s.members) < 2 {
		return errors.New("redis: a failover needs the clustered form")
	}
	err := s.locked(func() error {
		s.failovers++
		if err := s.stopReplication(); err != nil {
			return err
		}
		if isolate {
			return nil
		}
		return s.members[s.primary].stop(false)
	})
	if err != nil {
		return err
	}
	time.Sleep(d)
	return s.locked(s.promote)
}

func (s *server) promote() error {
	s.failovers--
	if s.failovers > 0 {
		return nil // failovers that overlap are one longer one
	}
	s.members[s.primary].closeConns(true)
	s.primary = 1 - s.primary
	return s.restore()
}

// restore starts whichever member is down and has the replica follow the primary.
// During a failover it leaves that to the promotion.
func (s *server) restore() error {
	if s.failovers > 0 {
		return nil
	}
	for _, m := range s.members {
		if err := m.resume(); err != nil {
			return err
		}
	}
	if len(s.members) < 2 || s.link != nil {
		return nil
	}
	return s.replicate()
}
