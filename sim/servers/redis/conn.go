package redis

import (
	"errors"
	"io"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// A conn is a connection to a process on simulated time.
type conn struct {
	member *member
	socket *process.Socket
	peer   driver.End

	unanswered int    // bytes sent since the server's last output
	output     []byte // read from the server and not yet passed on
	ended      bool   // the server has closed its end
	closed     bool   // nothing more passes either way

	busy *driver.Rejection // the latest for which it was sent stand-ins
}

func (c *conn) Send(b []byte) error { return c.step(b, func() error { return c.write(b) }) }

// step readies the server for a request, calls write, and passes the server's output on.
func (c *conn) step(request []byte, write func() error) error {
	m := c.member
	return m.server.locked(func() error {
		if c.closed {
			return nil
		}
		h := hintsIn(request)
		if err := m.prepareFor(h); err != nil {
			return err
		}
		if err := write(); err != nil {
			return err
		}
		if h&flushes != 0 {
			if err := m.awaitFlush(); err != nil {
				return err
			}
		}
		return m.deliver()
	})
}

// write returns when the server has done all that it can with b.
func (c *conn) write(b []byte) error {
	m := c.member
	for part := range slices.Chunk(b, loopBytes) {
		_, err := c.socket.Write(part)
		if err != nil && !errors.Is(err, io.EOF) {
			return m.explain(err)
		}
		c.unanswered += len(part)
		if err := m.settle(c.unanswered >= loopBytes); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) Close() error {
	m := c.member
	return m.server.locked(func() error {
		if c.closed {
			return nil
		}
		if err := m.advance(); err != nil {
			return err
		}
		c.closed = true
		_ = c.socket.Close()
		if err := m.settle(false); err != nil {
			return err
		}
		return m.deliver()
	})
}
