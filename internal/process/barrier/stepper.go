package barrier

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/process"
)

const (
	// pollInterval is how often a long wait looks for a task that has died.
	pollInterval = 50 * time.Millisecond
	// stepLimit is shorter than the engine's own limit, since we can say more of the cause.
	stepLimit = 15 * time.Second
)

// ErrTaskDied says that a task ended without going through its exit handlers.
var ErrTaskDied = errors.New("the task that served a connection died")

// A Stepper gives the turns in one server. It is not safe for concurrent use.
type Stepper struct {
	table      *table
	background *Timeouts // those of the threads that serve no connection
	watch      *Watch    // nil while the server is down
	socket     string
	conns      []*Conn // in the order that they were opened, which is the order of turns

	clock   *process.Clock
	wall    time.Time
	elapsed time.Duration
	latest  time.Time // the latest that wall has been
}

// New returns a stepper for a server that will run in dir, and listen there on the
// unix socket of that name. The server's name is for messages. Each source in extra
// is more C for the shim.
func New(dir *process.Dir, server, socket string, extra ...string) (*Stepper, error) {
	clock, err := dir.NewClock(server, append([]string{process.ShimSource("waits", "turns")}, extra...)...)
	if err != nil {
		return nil, err
	}
	shared, err := process.NewShared[table](dir, "waits")
	if err != nil {
		return nil, errors.Join(err, clock.Close())
	}
	return &Stepper{table: shared.Value, background: &Timeouts{shared}, socket: dir.Path(socket), clock: clock}, nil
}

// Env returns what process.Command.Env needs for the server to be stepped.
func (s *Stepper) Env() []string { return append(s.clock.Env(), s.background.Env()) }

// Attach tells the stepper the id of the server's process, each time that it is started.
// Of that process's children it watches those that serve a connection, since no statement waits for another.
func (s *Stepper) Attach(pid int) {
	s.watch = NewWatch(pid)
	s.watch.leavesOut = func(child int) bool {
		return !slices.ContainsFunc(s.conns, func(c *Conn) bool { return c.tid() == child })
	}
}

// Detach ends every connection, once the server has been killed.
func (s *Stepper) Detach() {
	for len(s.conns) > 0 {
		s.drop(s.conns[0])
	}
	if s.watch != nil {
		s.watch.Close()
		s.watch = nil
	}
	s.table.clear()
}

// Close frees the stepper, once the server has been killed.
func (s *Stepper) Close() error {
	s.Detach()
	return errors.Join(s.background.Close(), s.clock.Close())
}

// Open connects, and returns when the server has sent its greeting, if it has one.
func (s *Stepper) Open() (*Conn, error) {
	slot := s.table.offer()
	if slot == nil {
		return nil, fmt.Errorf("more than %d connections are open at once", len(s.table.serving))
	}
	socket, err := process.DialUnix(s.socket)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, slot: slot}
	s.conns = append(s.conns, c)
	return c, s.awaitTurnEnd(c)
}

// CancelOpen follows an Open that may have failed. Without it, the slot that Open
// offered could go to the task of a later connection that the stepper did not make.
func (s *Stepper) CancelOpen() { s.table.withdraw() }

// HasConns reports whether any connection has yet to end.
func (s *Stepper) HasConns() bool { return len(s.conns) > 0 }

// Settle sends what the connections have queued, and gives turns until the server is quiet.
func (s *Stepper) Settle() error {
	var last *Conn
	if s.watch != nil {
		s.watch.ShareCore()
	}
	for deadline := process.After(stepLimit); !deadline.Passed(); {
		next, err := s.flush()
		if next == nil && err == nil {
			next, err = s.nextTurn(last)
		}
		if next == nil || err != nil {
			return err
		}
		next.slot.giveTurn()
		if err := s.awaitTurnEnd(next); err != nil {
			return err
		}
		last = next
	}
	return fmt.Errorf("still busy after %v of real time", stepLimit)
}

// flush writes to the sockets until it has a connection whose task is sure to wake.
// It returns nil if there is none.
func (s *Stepper) flush() (*Conn, error) {
	for _, c := range s.conns {
		sent, err := c.flush()
		if err != nil {
			return nil, err
		}
		if !sent {
			continue
		}
		state := c.slot.state.Load()
		if state == idle || state == ready {
			return c, nil
		}
		return s.flush()
	}
	return nil, nil
}

// drop forgets a connection whose task has gone.
func (s *Stepper) drop(c *Conn) {
	s.conns = slices.DeleteFunc(s.conns, func(other *Conn) bool { return other == c })
	_ = c.socket.Close()
	c.slot.clear()
	c.ended = true
}
