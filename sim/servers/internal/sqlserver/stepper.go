package sqlserver

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/process"
)

const (
	// glance is how often a long wait looks for a task that has died.
	glance = 50 * time.Millisecond
	// stepLimit is shorter than the engine's patience, since we can say more of the cause.
	stepLimit = 15 * time.Second
)

var errVanished = errors.New("the task that served a connection died")

// A stepper runs a server one task at a time, and knows when it is quiet: when
// every connection's task waits, and nothing has happened that would wake one.
// It understands no wire protocol.
type stepper struct {
	table  *table
	socket string
	pid    int
	links  []*link // in the order that they were opened, which is the order of turns
	// background has the server's other threads, by id.
	background map[int]task
}

// A link is one connection to the server.
type link struct {
	socket  *process.Socket
	slot    *slot
	task    *task // nil until the server has given it one
	unsent  []byte
	heard   []byte // what the server has said; the caller takes it
	hangUp  bool   // close the socket once unsent is empty
	refused bool   // the server closed it without giving it a task
	ended   bool   // its task has gone, and with it the session
}

// open connects, and returns when the server has said all that it says first.
func (s *stepper) open() (*link, error) {
	slot := s.table.offer()
	if slot == nil {
		return nil, fmt.Errorf("more than %d connections are open at once", len(s.table.clients))
	}
	socket, err := process.DialUnix(s.socket)
	if err != nil {
		return nil, err
	}
	l := &link{socket: socket, slot: slot}
	s.links = append(s.links, l)
	return l, s.run(l)
}

// settle sends what is unsent, and gives turns until the server is quiet.
func (s *stepper) settle() error {
	var last *link
	for deadline := process.After(stepLimit); !deadline.Passed(); {
		next, err := s.feed()
		if next == nil && err == nil {
			next, err = s.firstReady(last, deadline)
		}
		if next == nil || err != nil {
			return err
		}
		next.slot.giveTurn()
		if err := s.run(next); err != nil {
			return err
		}
		last = next
	}
	return fmt.Errorf("still busy after %v of real time", stepLimit)
}

// feed writes to the sockets, and returns a link whose task is now sure to wake.
func (s *stepper) feed() (*link, error) {
	for _, l := range s.links {
		fed := false
		if len(l.unsent) > 0 {
			n, err := l.socket.TryWrite(l.unsent)
			if errors.Is(err, io.EOF) {
				n = len(l.unsent)
			} else if err != nil {
				return nil, err
			}
			l.unsent, fed = l.unsent[n:], n > 0
		}
		if l.hangUp && len(l.unsent) == 0 && !fed {
			l.hangUp, fed = false, true
			_ = l.socket.Close()
		}
		if state := l.slot.state.Load(); fed && (state == idle || state == ready) {
			return l, nil
		} else if fed {
			return s.feed()
		}
	}
	return nil, nil
}

// run waits for a task's turn to end, and collects what it said.
func (s *stepper) run(l *link) error {
	for deadline := process.After(stepLimit); ; {
		waitWhile(&l.slot.state, running, glance)
		if l.slot.state.Load() != running {
			break
		}
		if l.watch(); l.vanished() {
			return errVanished
		}
		if deadline.Passed() {
			return fmt.Errorf("a statement has run for %v of real time, or waits in a way that cannot follow simulated time", stepLimit)
		}
	}
	if l.watch(); l.slot.state.Load() == gone {
		s.drop(l)
	} else if l.task == nil {
		return errVanished
	}
	return nil
}

// watch collects output, and finds the link's task once it has one.
func (l *link) watch() {
	var err error
	l.heard, err = l.socket.Drain(l.heard)
	if l.task != nil {
		return
	}
	tid := l.slot.tid.Load()
	if t, err := openTask(int(l.slot.pid.Load()), int(tid)); err == nil {
		l.task = &t
	}
	l.refused = l.task == nil && errors.Is(err, io.EOF)
}

func (l *link) vanished() bool {
	exists := !l.refused
	if l.task != nil {
		_, exists = l.task.look()
	}
	return !exists && l.slot.state.Load() != gone
}

func (s *stepper) drop(l *link) {
	s.links = slices.DeleteFunc(s.links, func(other *link) bool { return other == l })
	_ = l.socket.Close()
	if l.task != nil {
		l.task.close()
	}
	l.slot.clear()
	l.ended = true
}

// abandon drops every link, once the server has been killed.
func (s *stepper) abandon() {
	for len(s.links) > 0 {
		s.drop(s.links[0])
	}
	s.keepOnly(nil)
	s.table.clear()
}
