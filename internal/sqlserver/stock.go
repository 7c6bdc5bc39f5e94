package sqlserver

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/seam"
)

// lookEvery is how often a silent session is seen to be alive.
const lookEvery = 20 * time.Millisecond

// stock is one case's use of an instance on the wall clock.
type stock struct {
	*instance
	sessions bool

	env    seam.Env
	relays sync.WaitGroup

	mu      sync.Mutex
	down    bool
	sockets map[net.Conn]bool
}

func (s *stock) Begin(env seam.Env) error {
	s.env, s.sockets = env, map[net.Conn]bool{}
	return nil
}

func (s *stock) Accept(node string, client seam.End) (seam.End, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, seam.ErrRefused
	}
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: s.dir.Path(s.Socket)})
	if err != nil {
		return nil, s.process.Explain(err)
	}
	s.sockets[socket] = true
	r := &relay{server: s, socket: socket, lastAlive: s.env.Elapsed()}
	s.relays.Go(func() { r.listen(node, client) })
	return r, nil
}

// A relay carries one connection, and sees its session end from outside.
//
// Both servers say goodbye, or close the socket, before they let go of a
// session's locks. So a session was alive at the start of any read that finds
// the socket open and silent, until either side has said goodbye.
type relay struct {
	server *stock
	socket *net.UnixConn

	mu        sync.Mutex
	lastAlive time.Duration
	parting   bool
}

func (r *relay) listen(node string, client seam.End) {
	s, buffer := r.server, make([]byte, 16<<10)
	var session identity
	for {
		n, err := r.read(buffer)
		if n > 0 {
			session.hear(s.Product, buffer[:n])
			r.note(s.Goodbye(buffer[:n]))
			_ = client.Send(buffer[:n])
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	if session.known && s.sessions {
		s.env.SessionEnded(node, session.id, r.lastAlive)
	}
	_ = r.socket.Close()
	_ = client.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sockets, r.socket)
}

func (r *relay) read(buffer []byte) (int, error) {
	if !r.server.sessions {
		return r.socket.Read(buffer)
	}
	_ = r.socket.SetReadDeadline(time.Now().Add(lookEvery))
	raw, err := r.socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	// A deadline can pass before a read has looked, so silence is asked for outright.
	now, silent := r.server.env.Elapsed(), false
	_ = raw.Control(func(fd uintptr) { silent = isSilent(fd) })
	r.mu.Lock()
	if silent && !r.parting {
		r.lastAlive = now
	}
	r.mu.Unlock()
	return r.socket.Read(buffer)
}

func (r *relay) note(goodbye bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parting = r.parting || goodbye
}

func (r *relay) Send(b []byte) error {
	r.note(r.server.Goodbye(b))
	_, _ = r.socket.Write(b) // listen sees a socket that has failed
	return nil
}

// Close goes on listening, since the session lasts until the server has noticed.
func (r *relay) Close() error {
	r.note(true)
	_ = r.socket.CloseWrite()
	return nil
}

// Kill ignores forget, since a database always keeps what it has committed.
func (s *stock) Kill(bool) error {
	if err := s.process.Died(); err != nil {
		return err
	}
	s.setDown(true)
	s.kill()
	s.relays.Wait()
	return nil
}

func (s *stock) Start() error {
	if err := s.start(); err != nil {
		return err
	}
	s.setDown(false)
	return nil
}

func (s *stock) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

func (s *stock) Finish() error {
	s.mu.Lock()
	killed := s.down
	s.down = true
	for socket := range s.sockets {
		_ = socket.Close()
	}
	s.mu.Unlock()
	s.relays.Wait()
	if killed {
		return nil
	}
	return s.process.Died()
}
