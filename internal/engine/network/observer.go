package network

import (
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
)

// An Observer is told of the traffic of a traced case.
type Observer interface {
	// Writer is called on a node's goroutine as it writes. It returns the Writer of a message that begins with that write.
	Writer() any
	// Leaving is called when a message is about to leave, before any fault strikes it.
	Leaving(*Message)
	// Arriving is called when a message is about to be handed over. If it reports false for a
	// request, the server ends the connection instead.
	Arriving(*Message) bool
}

// A Message is what one side wrote to one connection at one instant, or the end of a connection.
type Message struct {
	Conn  *Conn
	Reply bool
	// Left and Arrived are loop.Forever if it never did.
	Written, Left, Arrived time.Duration
	Resent                 bool   // by TCP
	Data                   []byte // nil for the end of a connection
	Writer                 any
}

// Server returns the host of the server that accepted the message's connection, and reports whether another of its members dialled that.
func (m *Message) Server() (server *Host, internal bool) {
	return m.Conn.link.to.root(), m.Conn.link.from.Of != nil
}

// newMessage returns nil unless the case is traced.
func (p *pipe) newMessage(pk packet) *Message {
	if p.conn.link.net.Observer == nil {
		return nil
	}
	return &Message{
		Conn: p.conn, Reply: p.direction == Replies, Written: pk.written, Left: loop.Forever, Arrived: loop.Forever,
		Data: pk.data, Writer: pk.writer,
	}
}

// admit notes a message's arrival, unless the Observer turns it away. m is nil unless the case is traced.
func (c *Conn) admit(m *Message) bool {
	if m == nil {
		return true
	}
	admitted := c.link.net.Observer.Arriving(m)
	if admitted {
		m.Arrived = c.link.net.loop.Now()
	}
	return admitted
}

// traceEnd notes that p's sender has let go of the connection. Only the first side to do so counts.
func (p *pipe) traceEnd() {
	c := p.conn
	net := c.link.net
	if net.Observer == nil || c.ending != nil {
		return
	}
	c.ending = p.newMessage(packet{written: net.loop.Now()})
	c.ending.Left = c.ending.Written
	net.Observer.Leaving(c.ending)
}

// traceEndArrival notes that one side has learnt of the connection's end.
func (c *Conn) traceEndArrival(direction Direction) {
	c.pipes[direction].traceEnd()
	m := c.ending
	if m == nil {
		return
	}
	if m.Reply == (direction == Replies) {
		c.admit(m)
	} else if direction == Requests {
		c.link.net.Observer.Arriving(m) // the server acts on its own close
	}
}
