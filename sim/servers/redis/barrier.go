package redis

import (
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// loopBytes is what Redis is sure to read, or write, for one client in one turn
// of its event loop. A connection that has moved this much may not be finished.
const loopBytes = 16 << 10

// prepareFor brings the server to the present, and readies it for a request with these hints.
func (m *member) prepareFor(h hints) error {
	if err := m.advance(); err != nil {
		return err
	}
	m.altered = m.altered || h&alters != 0
	m.notifications = m.notifications || h&notifies != 0
	if h&counts != 0 {
		return m.sweep()
	}
	return nil
}

// settle is the barrier: it returns when the server has done all that it can,
// with its output read. longRequest says that the server may need more than one
// turn of its event loop to read what it was sent.
func (m *member) settle(longRequest bool) error {
	for {
		hadBlockedClients := m.status.positive("blocked_clients")
		if err := m.awaitLoop(); err != nil {
			return err
		}
		most, err := m.collect()
		if err != nil {
			return err
		}
		longReply := most >= loopBytes
		// A client that is unblocked may run commands that unblock another.
		mayUnblockMore := hadBlockedClients && most > 0
		if !longRequest && !longReply && !mayUnblockMore {
			return nil
		}
		longRequest = false
	}
}

var blockedInFlush = regexp.MustCompile(` flags=\w*b.* cmd=flush`)

// awaitFlush extends the barrier to a flush, which Redis 8 finishes on another thread.
func (m *member) awaitFlush() error {
	for deadline := watchdog.After(m.silenceLimit); !deadline.Passed(); {
		clients, err := m.do("CLIENT", "LIST")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(clients, blockedInFlush.MatchString) {
			return m.settle(false)
		}
	}
	return m.explain(errors.New("a flush did not finish"))
}

// awaitLoop waits for a whole turn of the event loop. One round trip is not enough:
// its reply may be written before the others of the same turn. But the second
// request is read in a later turn, by when they all have been.
func (m *member) awaitLoop() (err error) {
	_, err = m.do("PING")
	if err == nil {
		m.status, err = m.info("clients")
	}
	return err
}

// collect reads what the server has written, and returns the most that any one
// connection had.
func (m *member) collect() (most int, err error) {
	sockets := make([]*process.Socket, len(m.conns))
	for i, c := range m.conns {
		sockets[i] = c.socket
	}
	ready, err := process.Readable(sockets, 0)
	for _, i := range ready {
		c := m.conns[i]
		had := len(c.output)
		c.output, err = c.socket.Drain(c.output)
		c.ended = errors.Is(err, io.EOF)
		if c.ended {
			err = nil
		} else if err != nil {
			break
		}
		c.unanswered = 0
		most = max(most, len(c.output)-had)
	}
	return most, m.explain(err)
}

// deliver ends a step. Each connection's output goes on in one piece, so that
// how the kernel happened to split it cannot reach the history.
func (m *member) deliver() error {
	if m.notifiesExpiry() {
		if err := m.sweep(); err != nil {
			return err
		}
	}
	var err error
	for _, c := range m.conns {
		if len(c.output) > 0 && !c.closed {
			c.replaceStandInErrors()
			err = errors.Join(err, c.peer.Send(c.output))
		}
		c.output = c.output[:0]
		if c.ended && !c.closed {
			c.closed = true
			err = errors.Join(err, c.socket.Close(), c.peer.Close())
		}
	}
	m.conns = slices.DeleteFunc(m.conns, func(c *conn) bool { return c.closed })
	m.planWake()
	return err
}
