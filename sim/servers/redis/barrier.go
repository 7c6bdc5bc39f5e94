package redis

import (
	"errors"
	"io"
	"slices"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
	"github.com/locksim/locksim/internal/process/watchdog"
)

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

// settle returns when the server has done all that it can, with its output read.
func (m *member) settle() error {
	if _, err := m.drain(); err != nil || !m.hasWaiters() {
		return err
	}
	return m.updateStatus()
}

// hasWaiters reports whether a client is blocked, or is to be told when a key changes.
func (m *member) hasWaiters() bool {
	return m.status.positive("blocked_clients") || m.status.positive("tracking_clients")
}

// updateStatus asks a quiet server about its clients. That also turns its event loop, which
// acts on the timeouts that are due, so the answer holds only if no output follows it.
func (m *member) updateStatus() (err error) {
	for moved := true; moved && err == nil; {
		m.status, err = m.info("clients")
		if err == nil {
			moved, err = m.drain()
		}
	}
	return err
}

// drain reads the server's output until it is quiet and has no more, and reports whether there was any.
func (m *member) drain() (moved bool, err error) {
	m.snapshot = snapshot{}
	moved, err = m.watch.Drain(m.silenceLimit, m.collect)
	return moved, m.explainBarrier(err)
}

// awaitQuiet is the barrier.
func (p *instance) awaitQuiet() error { return p.explainBarrier(p.watch.Await(p.silenceLimit)) }

// explainBarrier tells of a death, if that is the cause of err.
func (p *instance) explainBarrier(err error) error {
	if errors.Is(err, barrier.ErrBusy) {
		err = watchdog.Frozen(p.silenceLimit)
	}
	return p.explain(err)
}

// collect reads what the server has written, and reports whether there was anything.
func (m *member) collect() (moved bool, err error) {
	sockets := make([]*process.Socket, len(m.conns))
	for i, c := range m.conns {
		sockets[i] = c.socket
	}
	ready, err := process.Readable(sockets, 0)
	for _, i := range ready {
		c := m.conns[i]
		moved = moved || !c.ended
		c.output, err = c.socket.Drain(c.output)
		c.ended = errors.Is(err, io.EOF)
		if c.ended {
			err = nil
		} else if err != nil {
			break
		}
	}
	return moved, err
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
			err = errors.Join(err, c.peer.Send(withBusyErrors(c.output, c.busy)))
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
