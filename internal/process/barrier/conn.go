package barrier

import (
	"errors"
	"io"
	"slices"

	"github.com/locksim/locksim/internal/process"
)

// A Conn is one connection to the server. What is done to it reaches the server at
// the next Settle.
type Conn struct {
	// Output is what the server has sent. The caller removes what it has used.
	Output []byte

	socket  *process.Socket
	slot    *slot
	unsent  []byte
	closed  bool // by the caller
	closing bool // the socket is to be closed once unsent is empty
	ended   bool
}

// Send queues b, unless the connection is closed.
func (c *Conn) Send(b []byte) {
	if !c.closed {
		c.unsent = append(c.unsent, b...)
	}
}

// Close queues the end of the connection, after what has been sent.
func (c *Conn) Close() {
	if !c.closed {
		c.closed, c.closing = true, true
	}
}

// Abort is Close, but drops what the server has not yet taken.
func (c *Conn) Abort() {
	c.unsent = nil
	c.Close()
}

// Closed reports whether Close or Abort has been called.
func (c *Conn) Closed() bool { return c.closed }

// Ended reports whether the connection's task has gone, and with it the session.
func (c *Conn) Ended() bool { return c.ended }

// tid returns the id of the connection's task, or zero until it has one.
func (c *Conn) tid() int { return int(c.slot.tid.Load()) }

func (c *Conn) wantsTurn() bool { return !c.slot.waiting() }

// flush writes what the socket will take or, if there is nothing to write, carries
// out a Close. It reports whether it did either.
func (c *Conn) flush() (bool, error) {
	if len(c.unsent) > 0 {
		n, err := c.socket.TryWrite(c.unsent)
		if errors.Is(err, io.EOF) {
			n, err = len(c.unsent), nil
		}
		c.unsent = c.unsent[n:]
		return n > 0, err
	}
	if !c.closing {
		return false, nil
	}
	c.closing = false
	return true, c.socket.Close()
}

// collect reads the server's output. It reports false if there was none, and the socket is closed at either end.
func (c *Conn) collect() (open bool) {
	for {
		c.Output = slices.Grow(c.Output, 4<<10)
		room := c.Output[len(c.Output):cap(c.Output)]
		n, err := c.socket.TryRead(room)
		c.Output = c.Output[:len(c.Output)+n]
		if n < len(room) { // a read of a stream takes all that has come, as far as there is room
			return err == nil
		}
	}
}
