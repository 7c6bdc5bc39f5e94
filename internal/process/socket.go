package process

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"
)

// DefaultLimit is how long a Socket waits for a server before giving up. It is
// long because it must never be reached on a machine that is merely busy.
const DefaultLimit = 30 * time.Second

// errWouldBlock is how the system layer says that a call would have to wait.
var errWouldBlock = errors.New("would block")

// A Socket is a stream that bypasses Go's network poller, so that it belongs to
// no bubble and can be kept from one case to the next. It is not safe for
// concurrent use. A peer that has gone reads as io.EOF, however it went.
type Socket struct {
	// Limit bounds each wait, in real time. Past it the error is
	// os.ErrDeadlineExceeded.
	Limit time.Duration
	fd    int
}

func newSocket(fd int) *Socket { return &Socket{Limit: DefaultLimit, fd: fd} }

// DialUnix connects to a unix socket.
func DialUnix(path string) (*Socket, error) {
	fd, err := connectUnix(path)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", path, err)
	}
	return newSocket(fd), nil
}

// DialPort connects to a TCP port on 127.0.0.1.
func DialPort(port int) (*Socket, error) {
	fd, err := connectPort(port)
	if err != nil {
		return nil, fmt.Errorf("connecting to port %d: %w", port, err)
	}
	return newSocket(fd), nil
}

// Conn turns the socket into an ordinary connection, for the wall clock. The
// Socket is closed afterwards.
func (s *Socket) Conn() (net.Conn, error) {
	file := os.NewFile(uintptr(s.fd), "socket")
	s.fd = -1
	defer file.Close()
	return net.FileConn(file)
}

// TryRead reads what has already arrived, which may be nothing.
func (s *Socket) TryRead(b []byte) (int, error) {
	if s.fd < 0 {
		return 0, net.ErrClosed
	}
	n, err := readFD(s.fd, b)
	switch {
	case errors.Is(err, errWouldBlock) || len(b) == 0:
		return 0, nil
	case err == nil && n == 0:
		return 0, io.EOF
	}
	return n, err
}

// Read waits for at least one byte.
func (s *Socket) Read(b []byte) (int, error) {
	for deadline := After(s.Limit); ; {
		n, err := s.TryRead(b)
		if n > 0 || err != nil || len(b) == 0 {
			return n, err
		}
		if err := s.await(false, deadline); err != nil {
			return 0, err
		}
	}
}

// Drain appends to b all that has already arrived. It returns io.EOF, along with
// the last bytes, if the peer has gone.
func (s *Socket) Drain(b []byte) ([]byte, error) {
	for {
		b = slices.Grow(b, 4<<10)
		n, err := s.TryRead(b[len(b):cap(b)])
		b = b[:len(b)+n]
		if n == 0 {
			return b, err
		}
	}
}

// TryWrite writes as much as the socket takes without waiting.
func (s *Socket) TryWrite(b []byte) (int, error) {
	if s.fd < 0 {
		return 0, net.ErrClosed
	}
	n, err := writeFD(s.fd, b)
	if errors.Is(err, errWouldBlock) {
		return 0, nil
	}
	return n, err
}

// Write writes all of b, waiting for room.
func (s *Socket) Write(b []byte) (int, error) {
	for sent := 0; ; {
		n, err := s.TryWrite(b[sent:])
		sent += n
		if err != nil || sent == len(b) {
			return sent, err
		}
		if err := s.await(true, After(s.Limit)); err != nil {
			return sent, err
		}
	}
}

func (s *Socket) await(write bool, deadline Deadline) error {
	if s.fd < 0 {
		return net.ErrClosed
	}
	ready, err := pollFDs([]int{s.fd}, write, deadline)
	if err == nil && len(ready) == 0 {
		return fmt.Errorf("no answer in %v: %w", s.Limit, os.ErrDeadlineExceeded)
	}
	return err
}

// CloseWrite has the peer read the end of the stream. The peer may go on writing.
func (s *Socket) CloseWrite() { shutDownWrites(s.fd) }

// PeerName returns the name to which the other end of a unix socket is bound.
func (s *Socket) PeerName() string { return peerName(s.fd) }

// Close closes the socket. Closing it again does nothing.
func (s *Socket) Close() error {
	if s.fd >= 0 {
		closeFD(s.fd)
		s.fd = -1
	}
	return nil
}

// Readable returns, in order, the indexes of the sockets that have bytes or an
// end to read. It waits up to limit for there to be one, and skips closed sockets.
func Readable(sockets []*Socket, limit time.Duration) ([]int, error) {
	fds := make([]int, len(sockets))
	for i, s := range sockets {
		fds[i] = s.fd
	}
	return pollFDs(fds, false, After(limit))
}
