package redis

import (
	"errors"
	"io"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// atomicWrite is a size that a unix socket passes on in one piece. Redis would race a longer
// write, and what it does between two of its reads would fall at no fixed place.
const atomicWrite = 16 << 10

// A conn is a connection to a process on simulated time.
type conn struct {
	member *member
	socket *process.Socket
	peer   driver.End

	output []byte // read from the server and not yet passed on
	ended  bool   // the server has closed its end
	closed bool   // nothing more passes either way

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
		unanswered := len(c.output) == 0 // as a blocking command is, even one that gave no hint
		if unanswered || h&waits != 0 || m.hasWaiters() {
			if err := m.updateStatus(); err != nil {
				return err
			}
		}
		return m.deliver()
	})
}

// write returns when the server has done all that it can with b.
func (c *conn) write(b []byte) error {
	m := c.member
	for part := range slices.Chunk(b, atomicWrite) {
		_, err := c.socket.Write(part)
		if err != nil && !errors.Is(err, io.EOF) {
			return m.explain(err)
		}
		if _, err := m.drain(); err != nil {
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
		if err := m.settle(); err != nil {
			return err
		}
		return m.deliver()
	})
}
