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
	dataPacket packetKind = iota
	openPacket
	closePacket
	failurePacket // the receiver's own kernel has given the connection up
)

type packet struct {
	kind       packetKind
	data       []byte
	cause      syscall.Errno // of a failure
	hookCalled bool          // callHook has been called for it
	sealed     bool          // later writes are another message
	written    time.Duration
	due        time.Duration
	onReply    func()
	reject     Reject
	writer     any // see Observer.Writer
	message    *Message
}

// canAppend reports whether next joins the same message. A paused node's timers
// still fire, and a request would race in the server with its own cancellation.
func (pk packet) canAppend(next packet) bool {
	return pk.kind == dataPacket && next.kind == dataPacket && !pk.sealed && pk.written == next.written
}

// shift removes and returns the first of some packets. Most often it is the only one, and its room is kept for the next.
func shift(packets *[]packet) packet {
	first := (*packets)[0]
	if len(*packets) == 1 {
		*packets = (*packets)[:0]
	} else {
		*packets = (*packets)[1:]
	}
	return first
}

// A pipe is one direction of a connection. What is written waits in the outbox until
// the sender has blocked, and so leaves as one message however the writes were
// cut, which can differ from run to run. The sender's socket then gets it
// through to the other kernel, and it is in flight until the receiver has it.
type pipe struct {
	conn               *Conn
	direction          Direction
	from, to           *Host
	leaving, arriving  *loop.Source
	onLeave, onArrival func() // leave and arrive, bound once

	socket    socket
	inFlight  []packet
	heldUntil time.Duration
	arrival   *loop.Event

	// Network.mu guards the rest.
	outbox []packet
	closed bool
}

// Send implements driver.End.
func (p *pipe) Send(b []byte) error {
	if len(b) == 0 {
		return nil
	}
	pk := packet{data: b}
	observer := p.conn.link.net.Observer
	if observer != nil && p.direction == Requests && p.conn.client != nil {
		pk.writer = observer.Writer()
	}
	p.post(pk)
	return nil
}

// Close implements driver.End.
func (p *pipe) Close() error {
	p.post(packet{kind: closePacket})
	return nil
}

func (p *pipe) post(pk packet) {
	mu := &p.conn.link.net.mu
	mu.Lock()
	defer mu.Unlock()
	if p.closed {
		return
	}
	p.closed = pk.kind == closePacket
	pk.written = p.conn.link.net.loop.Now()
	last := len(p.outbox) - 1
	if last >= 0 && p.outbox[last].canAppend(pk) {
		p.outbox[last].data = append(p.outbox[last].data, pk.data...)
		return
	}
	pk.data = bytes.Clone(pk.data)
	p.outbox = append(p.outbox, pk)
	p.leaving.At(pk.written, p.onLeave)
}

// closeOutbox drops what has not left and all later writes, and reports whether the
// sender had already closed.
func (p *pipe) closeOutbox() (closed bool) {
	mu := &p.conn.link.net.mu
	mu.Lock()
	defer mu.Unlock()
	closed, p.closed, p.outbox = p.closed, true, nil
	return closed
}

// leave runs once for each packet in the outbox.
func (p *pipe) leave() {
	net := p.conn.link.net
	var message *Message
	net.mu.Lock()
	needsHook := len(p.outbox) > 0 && p.outbox[0].kind == dataPacket && !p.outbox[0].hookCalled
	if needsHook {
		p.outbox[0].hookCalled = true
		p.outbox[0].message = p.newMessage(p.outbox[0])
		message = p.outbox[0].message
	}
	net.mu.Unlock()
	if message != nil {
		net.Observer.Leaving(message)
	}
	if needsHook {
		p.callHook()
		if p.from.Gate.Until() > net.loop.Now() {
			p.leaving.After(0, p.onLeave)
			return
		}
	}
	net.mu.Lock()
	if len(p.outbox) == 0 {
		net.mu.Unlock()
		return
	}
	pk := shift(&p.outbox)
	net.mu.Unlock()
	if pk.kind == dataPacket && p.direction == Requests {
		p.conn.link.Requests++
		pk.onReply, p.conn.nextOnReply = p.conn.nextOnReply, nil
		pk.reject = p.conn.takeReject()
	}
	if pk.kind == closePacket && p.direction == Replies {
		p.conn.far, p.conn.farGone = nil, true
	}
	if pk.message != nil {
		pk.message.Left, pk.message.Data = net.loop.Now(), pk.data
	}
	p.socket.send(pk)
}

// callHook calls the hook that may inject a fault into the message that is about to leave.
func (p *pipe) callHook() {
	c := p.conn
	if p.direction == Requests && c.link.OnRequest != nil {
		c.link.OnRequest(c)
	} else if p.direction == Replies && c.onReply != nil {
		hook := c.onReply
		c.onReply = nil
		hook()
	}
}

// launch puts a packet in flight, to arrive after the link's latency.
func (p *pipe) launch(pk packet) {
	link := p.conn.link
	now := link.net.loop.Now()
	pk.due = now + link.latency
	if pk.message != nil {
		pk.message.Resent = now-pk.message.Left >= minRTO
	}
	p.inFlight = append(p.inFlight, pk)
	if len(p.inFlight) == 1 {
		p.scheduleArrival(pk.due)
	}
}

// dropInFlight loses what is in flight.
func (p *pipe) dropInFlight() { p.inFlight, p.heldUntil = nil, 0 }

// received returns the packets in flight that only the receiver's gate holds back.
func (p *pipe) received() []packet {
	now := p.conn.link.net.loop.Now()
	early := slices.IndexFunc(p.inFlight, func(pk packet) bool { return max(pk.due, p.heldUntil) >= now })
	if early < 0 {
		return p.inFlight
	}
	return p.inFlight[:early]
}

// unread reports whether a client's kernel has data that the client has not read.
func (p *pipe) unread() bool {
	client := p.conn.client
	if p.direction != Replies || client == nil {
		return false
	}
	return client.Unread() || slices.ContainsFunc(p.received(), func(pk packet) bool { return pk.kind == dataPacket })
}

func (p *pipe) scheduleArrival(at time.Duration) {
	p.arrival.Cancel()
	p.arrival = p.arriving.At(at, p.onArrival)
}

func (p *pipe) arrive() {
	if len(p.inFlight) == 0 {
		return
	}
	link := p.conn.link
	link.net.mu.Lock()
	until := max(p.heldUntil, link.heldUntil)
	if p.heldUntil > p.inFlight[0].due {
		// A packet that was held has yet to cross the link.
		until = max(until, link.silentUntil[p.direction])
	}
	link.net.mu.Unlock()
	now := link.net.loop.Now()
	if until > now {
		p.scheduleArrival(until + link.latency)
		return
	}
	pk := shift(&p.inFlight)
	if len(p.inFlight) > 0 {
		p.scheduleArrival(max(now, p.inFlight[0].due))
	}
	if pk.kind == dataPacket {
		link.net.count(p.conn.client != nil)
	}
	p.conn.deliver(p.direction, pk)
}
