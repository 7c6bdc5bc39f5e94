package network

import (
	"errors"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A Conn is one connection, as the network sees it.
type Conn struct {
	link   *Link
	number int32
	order  ticket
	accept Accept
	ways   [2]*pipe
	near   driver.End   // nil once it has been closed
	far    driver.End   // nil until accepted, and once either side has closed
	client *driver.Conn // set if the near end is a node's

	farGone  bool   // far has closed or been told to, as against not yet accepted
	nextMark func() // becomes onReply when the request now leaving arrives
	onReply  func()
}

func (l *Link) newConn(order ticket, accept Accept) *Conn {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.opened++
	c := &Conn{link: l, number: l.opened, order: order, accept: accept}
	for direction, hosts := range [2][2]*Host{{l.from, l.to}, {l.to, l.from}} {
		rank := l.rank(rankPipe, Direction(direction), order)
		c.ways[direction] = &pipe{
			conn: c, direction: Direction(direction), from: hosts[0], to: hosts[1],
			leaving: l.net.loop.Source(rank, &hosts[0].Gate), arriving: l.net.loop.Source(rank, &hosts[1].Gate),
		}
	}
	for direction, p := range c.ways {
		timers := l.net.loop.Source(l.rank(rankSocket, Direction(direction), order), nil)
		p.socket = socket{out: p, peer: &c.ways[1-direction].socket, timers: timers, heard: l.net.loop.Now()}
	}
	return c
}

func (c *Conn) sockets() (client, server *socket) {
	return &c.ways[Requests].socket, &c.ways[Replies].socket
}

func (c *Conn) start(near driver.End, client *driver.Conn) {
	c.near, c.client = near, client
	c.link.net.mu.Lock()
	c.link.conns = append(c.link.conns, c)
	slices.SortFunc(c.link.conns, func(a, b *Conn) int { return slices.Compare(a.order[:], b.order[:]) })
	c.link.net.mu.Unlock()
	c.ways[Requests].post(packet{kind: opening})
}

// Server is the name of the host at the far end.
func (c *Conn) Server() string { return c.link.to.Name }

// Hold keeps what travels one way on this connection, in order, until the
// given time. It then arrives even if its sender has gone.
func (c *Conn) Hold(direction Direction, until time.Duration) {
	c.ways[direction].heldUntil = max(c.ways[direction].heldUntil, until)
}

// HoldRequests is like Hold, and returns a function that lets the requests go early.
func (c *Conn) HoldRequests(until time.Duration) (letGo func()) {
	p := c.ways[Requests]
	before := p.heldUntil
	c.Hold(Requests, until)
	return func() {
		if p.heldUntil != until {
			return // a longer hold is in force
		}
		if p.heldUntil = before; len(p.flight) > 0 {
			p.expect(max(c.link.net.loop.Now(), p.flight[0].due))
		}
	}
}

// OnReply is for use in Link.OnRequest. It has f called as the first reply after
// that request's arrival is about to leave.
func (c *Conn) OnReply(f func()) {
	if earlier := c.nextMark; earlier != nil {
		c.nextMark = func() { earlier(); f() }
		return
	}
	c.nextMark = f
}

// Break resets the connection, and reports whether it was still in use.
// Requests that have got through still arrive; everything else is lost. The
// client always learns of it, and the server does unless the link is silent.
func (c *Conn) Break() bool {
	client, _ := c.sockets()
	if !client.open() {
		return false
	}
	used := !c.ways[Requests].shut()
	c.ways[Replies].empty()
	client.abort(syscall.ECONNRESET)
	client.sendReset()
	return used
}

// resetFromServer is Break from the other side: it is the client that may not hear.
func (c *Conn) resetFromServer() {
	client, server := c.sockets()
	if client.open() {
		c.ways[Replies].empty()
	}
	server.abort(syscall.ECONNRESET)
	server.sendReset()
}

// deliver hands a packet that has arrived to the end that it was sent to.
func (c *Conn) deliver(direction Direction, p packet) {
	switch {
	case p.kind == opening:
		c.open()
	case p.kind != carrying && direction == Requests:
		c.hangUp()
	case p.kind == failing:
		c.failNear(p.cause)
	case p.kind == closing:
		c.closeNear()
	case direction == Requests && c.far != nil:
		if p.mark != nil {
			c.onReply = p.mark
		}
		c.check(c.far.Send(p.data))
	case direction == Replies && c.near != nil:
		c.check(c.near.Send(p.data))
	}
}

func (c *Conn) open() {
	c.link.net.mu.Lock()
	down := c.link.down > 0
	c.link.net.mu.Unlock()
	err := driver.ErrRefused
	if !down {
		c.far, err = c.accept(c.ways[Replies])
	}
	if err != nil {
		c.far = nil
		c.resetFromServer()
	}
	if !errors.Is(err, driver.ErrRefused) {
		c.check(err)
	}
}

// hangUp tells the far end that the near one has gone.
func (c *Conn) hangUp() {
	c.ways[Requests].flight = nil
	far := c.far
	c.far, c.farGone = nil, true
	c.changed()
	if far != nil {
		c.check(far.Close())
	}
}

// changed is called when a side has ended or has stopped resending. It takes a
// connection that is over off its link.
func (c *Conn) changed() {
	l := c.link
	l.checkRecovery()
	client, _ := c.sockets()
	nearGone := client.orphan || client.state != connected && c.near == nil
	if c.farGone && nearGone && !c.recovering() {
		l.net.mu.Lock()
		defer l.net.mu.Unlock()
		l.conns = slices.DeleteFunc(l.conns, func(other *Conn) bool { return other == c })
	}
}

// foresee shows the client an end that is waiting in its kernel.
func (c *Conn) foresee() {
	for _, pk := range c.ways[Replies].received() {
		switch pk.kind {
		case closing:
			c.client.Foresee(io.EOF)
		case failing:
			c.client.Foresee(pk.cause)
		}
	}
}

func (c *Conn) failNear(cause syscall.Errno) {
	if c.client != nil {
		c.client.Break(cause)
	}
	c.closeNear()
	c.changed()
}

func (c *Conn) closeNear() {
	if near := c.near; near != nil {
		c.near = nil
		c.check(near.Close())
	}
}

func (c *Conn) check(err error) {
	if err != nil {
		c.link.net.fail(err)
	}
}
