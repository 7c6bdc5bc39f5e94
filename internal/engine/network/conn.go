package network

import (
	"errors"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A Conn is one connection, as the network sees it. Its near end dialled, and its
// far end accepted.
type Conn struct {
	link   *Link
	number int32
	order  dialOrder
	accept Accept
	pipes  [2]*pipe
	near   driver.End // nil once it has been closed
	far    driver.End // nil until accepted, and once either side has closed
	client ClientEnd  // set if the near end is a node's

	farGone     bool   // far is nil because it has closed, and not because it has yet to accept
	nextOnReply func() // becomes onReply when the request now leaving arrives
	onReply     func()
	nextReject  Reject   // of the request now leaving
	ending      *Message // of its end, if it is traced
}

func (l *Link) newConn(order dialOrder, accept Accept) *Conn {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	ends := [2]int32{l.from.ID, l.to.root().ID}
	l.net.opened[ends]++
	c := &Conn{link: l, number: l.net.opened[ends], order: order, accept: accept}
	for direction, hosts := range [2][2]*Host{{l.from, l.to}, {l.to, l.from}} {
		rank := l.rank(rankPipe, Direction(direction), order)
		c.pipes[direction] = &pipe{
			conn: c, direction: Direction(direction), from: hosts[0], to: hosts[1],
			leaving: l.net.loop.Source(rank, &hosts[0].Gate), arriving: l.net.loop.Source(rank, &hosts[1].Gate),
		}
	}
	for direction, p := range c.pipes {
		timers := l.net.loop.Source(l.rank(rankSocket, Direction(direction), order), nil)
		p.onLeave, p.onArrival = p.leave, p.arrive
		p.socket = socket{out: p, peer: &c.pipes[1-direction].socket, timers: timers, lastHeard: l.net.loop.Now()}
	}
	return c
}

func (c *Conn) sockets() (client, server *socket) {
	return &c.pipes[Requests].socket, &c.pipes[Replies].socket
}

func (c *Conn) start(near driver.End, client ClientEnd) {
	c.near, c.client = near, client
	c.link.net.mu.Lock()
	c.link.conns = append(c.link.conns, c)
	slices.SortFunc(c.link.conns, func(a, b *Conn) int { return slices.Compare(a.order[:], b.order[:]) })
	c.link.net.mu.Unlock()
	c.pipes[Requests].post(packet{kind: openPacket})
}

// ConnOf returns the connection whose replies go to an End that an Accept was given.
func ConnOf(back driver.End) *Conn { return back.(*pipe).conn }

// Node is the name of the host at the near end.
func (c *Conn) Node() string { return c.link.from.Name }

// Number is the connection's number among those of its node to its server, from 1.
func (c *Conn) Number() int { return int(c.number) }

// Server is the name of the server at the far end.
func (c *Conn) Server() string { return c.link.to.root().Name }

// Member is the name of the server's member at the far end, if the connection is to one.
func (c *Conn) Member() string {
	if c.link.to.Of == nil {
		return ""
	}
	return c.link.to.Name
}

// Hold keeps what travels one way on this connection, in order, until the
// given time. It then arrives even if its sender has gone.
func (c *Conn) Hold(direction Direction, until time.Duration) {
	c.pipes[direction].heldUntil = max(c.pipes[direction].heldUntil, until)
}

// HoldRequests is like Hold, and returns a function that releases the requests early.
func (c *Conn) HoldRequests(until time.Duration) (release func()) {
	p := c.pipes[Requests]
	before := p.heldUntil
	c.Hold(Requests, until)
	return func() {
		if p.heldUntil != until {
			return // a longer hold is in force
		}
		p.heldUntil = before
		if len(p.inFlight) > 0 {
			p.scheduleArrival(max(c.link.net.loop.Now(), p.inFlight[0].due))
		}
	}
}

// Request is for use in Link.OnRequest. It returns the request that is about to leave,
// and reports whether its sender has since closed the connection.
func (c *Conn) Request() (request []byte, closed bool) {
	c.link.net.mu.Lock()
	defer c.link.net.mu.Unlock()
	p := c.pipes[Requests]
	if len(p.outbox) == 0 { // on the wall clock the connection may have been broken meanwhile
		return nil, true
	}
	return p.outbox[0].data, p.closed
}

// OnReply is for use in Link.OnRequest. It has f called as the first reply after
// that request's arrival is about to leave.
func (c *Conn) OnReply(f func()) {
	earlier := c.nextOnReply
	c.nextOnReply = func() {
		if earlier != nil {
			earlier()
		}
		f()
	}
}

// Break resets the connection, and reports whether it was still in use.
// Requests that have got through still arrive; everything else is lost. The
// client always learns of it, and the server does unless the link is silent.
func (c *Conn) Break() bool {
	client, _ := c.sockets()
	if !client.open() {
		return false
	}
	used := !c.pipes[Requests].closeOutbox()
	c.pipes[Replies].dropInFlight()
	client.abort(syscall.ECONNRESET)
	client.sendReset()
	return used
}

// resetFromServer is Break from the other side: it is the client that may not hear.
func (c *Conn) resetFromServer() {
	client, server := c.sockets()
	if client.open() {
		c.pipes[Replies].dropInFlight()
	}
	server.abort(syscall.ECONNRESET)
	server.sendReset()
}

// End has the server close the connection, as it does for an operator who ends a session.
func (c *Conn) End() {
	c.resetFromServer()
	c.hangUp()
}

// deliver hands a packet that has arrived to the end that it was sent to.
func (c *Conn) deliver(direction Direction, p packet) {
	switch {
	case p.kind == openPacket:
		c.open()
	case p.kind != dataPacket && direction == Requests:
		c.hangUp()
	case p.kind == failurePacket:
		c.failNear(p.cause)
	case p.kind == closePacket:
		c.closeNear()
	case direction == Requests && c.far != nil:
		if !c.admit(p.message) {
			c.End()
			return
		}
		if p.onReply != nil {
			c.onReply = p.onReply
		}
		c.report(c.handOver(p))
	case direction == Replies && c.near != nil:
		c.admit(p.message)
		c.report(c.near.Send(p.data))
	}
}

func (c *Conn) open() {
	c.link.net.mu.Lock()
	down := c.link.down > 0
	c.link.net.mu.Unlock()
	err := driver.ErrRefused
	if !down {
		c.far, err = c.accept(c.pipes[Replies])
	}
	if err != nil {
		c.far = nil
		c.resetFromServer()
	}
	if !errors.Is(err, driver.ErrRefused) {
		c.report(err)
	}
}

// hangUp tells the far end that the near one has gone.
func (c *Conn) hangUp() {
	c.pipes[Requests].inFlight = nil
	far := c.far
	c.far, c.farGone = nil, true
	c.stateChanged()
	if far != nil {
		c.traceEndArrival(Requests)
		c.report(far.Close())
	}
}

// stateChanged is called when a side has ended or has stopped resending. It takes a
// connection that is over off its link.
func (c *Conn) stateChanged() {
	l := c.link
	l.checkRecovery()
	client, _ := c.sockets()
	nearFailed := client.state != connected && c.near == nil
	nearGone := client.orphan || nearFailed
	if c.farGone && nearGone && !c.recovering() {
		l.net.mu.Lock()
		defer l.net.mu.Unlock()
		l.conns = slices.DeleteFunc(l.conns, func(other *Conn) bool { return other == c })
	}
}

// revealPendingEnd tells the client's connection of a close or a failure that its
// kernel has received, and that the client's gate still holds back.
func (c *Conn) revealPendingEnd() {
	for _, pk := range c.pipes[Replies].received() {
		switch pk.kind {
		case closePacket:
			c.client.MarkEnded(io.EOF)
		case failurePacket:
			c.client.MarkEnded(pk.cause)
		}
	}
}

func (c *Conn) failNear(cause syscall.Errno) {
	if c.client != nil {
		c.client.Break(cause)
	}
	c.closeNear()
	c.stateChanged()
}

func (c *Conn) closeNear() {
	near := c.near
	if near != nil {
		c.near = nil
		c.traceEndArrival(Replies)
		c.report(near.Close())
	}
}

// report fails the case if one of the connection's ends returned an error.
func (c *Conn) report(err error) {
	if err != nil {
		c.link.net.fail(err)
	}
}
