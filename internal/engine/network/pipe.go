package network

import (
	"bytes"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
)

type packetKind int

const (
	carrying packetKind = iota
	opening
	closing
	failing // the receiver's own kernel has given the connection up
)

type packet struct {
	kind    packetKind
	data    []byte
	cause   syscall.Errno // of a failure
	shown   bool          // the faults have had their look at it
	sealed  bool          // later writes are another message
	written time.Duration
	due     time.Duration
	mark    func()
	message *Message
}

// takes reports whether next joins the same message. A paused node's timers
// still fire, and a request would race in the server with its own cancellation.
func (pk packet) takes(next packet) bool {
	return pk.kind == carrying && next.kind == carrying && !pk.sealed && pk.written == next.written
}

// A pipe is one way of a connection. What is written waits in the outbox until
// the sender is still, and so leaves as one message however the writes were
// cut, which can differ from run to run. The sender's socket then gets it
// through to the other kernel, and it is in flight until the receiver has it.
type pipe struct {
	conn              *Conn
	direction         Direction
	from, to          *Host
	leaving, arriving *loop.Source

	socket    socket
	flight    []packet
	heldUntil time.Duration
	arrival   *loop.Event

	// Shared.
	outbox []packet
	closed bool
}

// Send implements driver.End.
func (p *pipe) Send(b []byte) error {
	if len(b) > 0 {
		p.post(packet{data: b})
	}
	return nil
}

// Close implements driver.End.
func (p *pipe) Close() error {
	p.post(packet{kind: closing})
	return nil
}

func (p *pipe) post(pk packet) {
	mu := &p.conn.link.net.mu
	mu.Lock()
	defer mu.Unlock()
	if p.closed {
		return
	}
	p.closed = pk.kind == closing
	pk.written = p.conn.link.net.loop.Now()
	if last := len(p.outbox) - 1; last >= 0 && p.outbox[last].takes(pk) {
		p.outbox[last].data = append(p.outbox[last].data, pk.data...)
		return
	}
	pk.data = bytes.Clone(pk.data)
	p.outbox = append(p.outbox, pk)
	p.leaving.After(0, p.leave)
}

// shut drops what has not left and all later writes, and reports whether the
// sender had already closed.
func (p *pipe) shut() (closed bool) {
	mu := &p.conn.link.net.mu
	mu.Lock()
	defer mu.Unlock()
	closed, p.closed, p.outbox = p.closed, true, nil
	return closed
}

// leave runs once for each packet in the outbox.
func (p *pipe) leave() {
	net := p.conn.link.net
	net.mu.Lock()
	show := len(p.outbox) > 0 && p.outbox[0].kind == carrying && !p.outbox[0].shown
	if show {
		p.outbox[0].shown = true
	}
	net.mu.Unlock()
	if show {
		p.show()
		if p.from.Gate.Until() > net.loop.Now() {
			p.leaving.After(0, p.leave)
			return
		}
	}
	net.mu.Lock()
	if len(p.outbox) == 0 {
		net.mu.Unlock()
		return
	}
	pk := p.outbox[0]
	p.outbox = p.outbox[1:]
	net.mu.Unlock()
	if pk.kind == carrying && p.direction == Requests {
		p.conn.link.Requests++
		pk.mark, p.conn.nextMark = p.conn.nextMark, nil
	}
	if pk.kind == closing && p.direction == Replies {
		p.conn.far, p.conn.farGone = nil, true
	}
	if net.Trace != nil && pk.kind == carrying {
		pk.message = &Message{
			From: p.from.Name, To: p.to.Name, Conn: int(p.conn.number), Reply: p.direction == Replies,
			Sent: net.loop.Now(), Arrived: loop.Forever, Data: pk.data,
		}
		net.Trace(pk.message)
	}
	p.socket.send(pk)
}

// show lets the faults strike the message that is about to leave.
func (p *pipe) show() {
	c := p.conn
	if p.direction == Requests && c.link.OnRequest != nil {
		c.link.OnRequest(c)
	} else if strike := c.onReply; p.direction == Replies && strike != nil {
		c.onReply = nil
		strike()
	}
}

func (p *pipe) fly(pk packet) {
	link := p.conn.link
	pk.due = link.net.loop.Now() + link.latency
	p.flight = append(p.flight, pk)
	if len(p.flight) == 1 {
		p.expect(pk.due)
	}
}

// empty loses what is in flight.
func (p *pipe) empty() { p.flight, p.heldUntil = nil, 0 }

// received returns the packets in flight that only the receiver's gate holds back.
func (p *pipe) received() []packet {
	now := p.conn.link.net.loop.Now()
	early := slices.IndexFunc(p.flight, func(pk packet) bool { return max(pk.due, p.heldUntil) >= now })
	if early < 0 {
		return p.flight
	}
	return p.flight[:early]
}

// unread reports whether a client's kernel has data that the client has not read.
func (p *pipe) unread() bool {
	client := p.conn.client
	if p.direction != Replies || client == nil {
		return false
	}
	return client.Unread() || slices.ContainsFunc(p.received(), func(pk packet) bool { return pk.kind == carrying })
}

func (p *pipe) expect(at time.Duration) {
	p.arrival.Cancel()
	p.arrival = p.arriving.At(at, p.arrive)
}

func (p *pipe) arrive() {
	if len(p.flight) == 0 {
		return
	}
	link := p.conn.link
	link.net.mu.Lock()
	until := max(p.heldUntil, link.heldUntil)
	if p.heldUntil > p.flight[0].due {
		// A packet that was held has yet to cross the link.
		until = max(until, link.silentUntil[p.direction])
	}
	link.net.mu.Unlock()
	now := link.net.loop.Now()
	if until > now {
		p.expect(until + link.latency)
		return
	}
	pk := p.flight[0]
	if p.flight = p.flight[1:]; len(p.flight) > 0 {
		p.expect(max(now, p.flight[0].due))
	}
	if pk.kind == carrying {
		link.net.count(p.conn.client != nil)
	}
	if pk.message != nil {
		pk.message.Arrived = now
	}
	p.conn.deliver(p.direction, pk)
}
