package watchdog

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/locksim/locksim/internal/process"
)

// A Stream is a socket to a server that answers every request. Once the server
// has been silent for too long, every later call fails at once.
type Stream struct {
	// Limit is the longest silence.
	Limit time.Duration

	socket *process.Socket
	frozen error
}

// NewStream takes the socket over.
func NewStream(socket *process.Socket) *Stream {
	socket.Limit = Tick
	return &Stream{Limit: Limit, socket: socket}
}

// Read waits for at least one byte.
func (s *Stream) Read(b []byte) (n int, err error) {
	err = s.retry(func() (err error) {
		n, err = s.socket.Read(b)
		return err
	})
	return n, err
}

// Write writes all of b.
func (s *Stream) Write(b []byte) (sent int, err error) {
	err = s.retry(func() error {
		n, err := s.socket.Write(b[sent:])
		sent += n
		return err
	})
	return sent, err
}

// Close closes the socket.
func (s *Stream) Close() error { return s.socket.Close() }

// retry repeats a wait of one tick for as long as it times out.
func (s *Stream) retry(wait func() error) error {
	for waited := time.Duration(0); s.frozen == nil; {
		err := wait()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		waited += Tick
		if waited >= s.Limit {
			s.frozen = Frozen(s.Limit)
		}
	}
	return s.frozen
}

// ErrSilent is the cause of every error that Frozen returns.
var ErrSilent = errors.New("no answer")

// Frozen returns the error for a server that has been silent for d.
func Frozen(d time.Duration) error { return fmt.Errorf("frozen: %w in %v", ErrSilent, d) }
