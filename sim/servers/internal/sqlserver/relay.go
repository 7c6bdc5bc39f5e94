package sqlserver

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// pollInterval is how often a silent session is seen to be alive, and its
// keep-alives are looked at.
const pollInterval = 20 * time.Millisecond

// A relay carries one connection, and sees its session end from outside.
//
// These servers announce a session's end, or close the socket, before
// they release the session's locks. So until either side has announced the end, the
// session was alive at the start of any read that finds the socket open and silent.
type relay struct {
	server *wallClock
	socket *net.UnixConn

	mu            sync.Mutex
	lastAlive     time.Duration
	disconnecting bool
}

// forwardReplies passes the server's output to the client until the socket closes,
// and then reports the session's end.
func (r *relay) forwardReplies(node string, client driver.Socket) {
	s, buffer := r.server, make([]byte, 16<<10)
	var session sessionID
	for {
		n, err := r.read(buffer)
		session.scan(s.Product, buffer[:n])
		if err := s.keepAlives.readNew(); err != nil {
			s.env.Fail(err)
		}
		s.keepAlives.apply(session, client)
		if n > 0 {
			r.noteDisconnect(s.IsDisconnect(buffer[:n]))
			_ = client.Send(buffer[:n])
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	if session.known && s.reportSessions {
		s.env.SessionEnded(node, session.id, r.lastAlive)
	}
	_ = r.socket.Close()
	_ = client.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, r)
}

// read reads from the server, and first notes whether the session is alive.
func (r *relay) read(buffer []byte) (int, error) {
	if !r.server.reportSessions && r.server.keepAlives == nil {
		return r.socket.Read(buffer)
	}
	_ = r.socket.SetReadDeadline(time.Now().Add(pollInterval))
	raw, err := r.socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	// A deadline can pass before a read has looked, so a timeout does not prove silence.
	now, silent := r.server.env.Elapsed(), false
	_ = raw.Control(func(fd uintptr) { silent = isSilent(fd) })
	r.mu.Lock()
	if silent && !r.disconnecting {
		r.lastAlive = now
	}
	r.mu.Unlock()
	return r.socket.Read(buffer)
}

func (r *relay) aliveSince(since time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastAlive >= since
}

func (r *relay) noteDisconnect(disconnecting bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.disconnecting = r.disconnecting || disconnecting
}

func (r *relay) Send(b []byte) error {
	if err := r.server.checkRequest(b); err != nil {
		return err
	}
	r.noteDisconnect(r.server.IsDisconnect(b))
	_, _ = r.socket.Write(b) // forwardReplies sees a socket that has failed
	return nil
}

// Close leaves forwardReplies running, since the session lasts until the server has noticed.
func (r *relay) Close() error {
	r.noteDisconnect(true)
	_ = r.socket.CloseWrite()
	return nil
}
