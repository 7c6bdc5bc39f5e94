package sqlserver

import (
	"net"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// disconnectLimit bounds the wait for a session to end after a disconnect. A session whose
// statement is blocked does not notice that its client has gone.
const disconnectLimit = 3 * time.Second

// wallClock is one case's use of an instance on the wall clock.
type wallClock struct {
	*instance
	entry          *process.Entry[*instance] // held from Begin to Finish
	reportSessions bool

	env    driver.Env
	relays sync.WaitGroup

	mu   sync.Mutex
	down bool
	open map[*relay]bool
}

func (s *wallClock) Begin(env driver.Env) error {
	s.entry.Hold()
	s.env, s.open = env, map[*relay]bool{}
	return nil
}

func (s *wallClock) Accept(node string, client driver.End) (driver.End, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, driver.ErrRefused
	}
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: s.dir.Path(s.Socket)})
	if err != nil {
		return nil, s.reportDeath(err)
	}
	r := &relay{server: s, socket: socket, lastAlive: s.env.Elapsed()}
	s.open[r] = true
	back := socketOf(client)
	s.relays.Go(func() { r.forwardReplies(node, back) })
	return r, nil
}

// Poll returns when each session has been reported or seen alive. PostgreSQL
// hands a session's locks on before it closes the socket, so the last grant of a
// case may come before the end that allowed it is seen.
func (s *wallClock) Poll() error {
	now := s.env.Elapsed()
	for s.reportSessions && !s.allAliveSince(now) && s.env.Elapsed() < now+disconnectLimit {
		time.Sleep(pollInterval / 4)
	}
	return nil
}

func (s *wallClock) allAliveSince(since time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.open {
		if !r.aliveSince(since) {
			return false
		}
	}
	return true
}

// Kill ignores forget, since a database always keeps what it has committed.
func (s *wallClock) Kill(bool) error {
	s.setDown(true)
	if err := s.checkHealth(); err != nil {
		return err
	}
	s.kill()
	s.relays.Wait()
	return nil
}

func (s *wallClock) Start() error {
	if err := s.start(); err != nil {
		return err
	}
	s.dirty = false
	s.setDown(false)
	return nil
}

func (s *wallClock) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

func (s *wallClock) Finish() error {
	defer s.entry.Release()
	s.mu.Lock()
	killed := s.down
	s.down = true
	for r := range s.open {
		_ = r.socket.Close()
	}
	s.mu.Unlock()
	s.relays.Wait()
	if killed {
		return nil
	}
	return s.checkHealth()
}
