package network

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/loop"
	"github.com/locksim/locksim/internal/seam"
)

// A Conn is one connection, as the network sees it.
type Conn struct {
	link   *Link
	number int32
	order  ticket
	accept Accept
	ways   [2]*pipe
	near   seam.End   // nil once it has been closed
	far    seam.End   // nil until accepted, and once either side has closed
	client *seam.Conn // set if the near end is a node's

	broken   bool
	nextMark func() // becomes onReply when the request now leaving arrives
	onReply  func()
}

// A ticket orders a link's connections by when they were asked for. Goroutines
// that dial at one instant race, so those are ordered by caller.
type ticket [3]int32

func (l *Link) takeTicket(caller int32) ticket {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	if now := l.net.loop.Now(); now != l.lastDial {
		l.lastDial, l.instants = now, l.instants+1
	}
	l.dials++
	return ticket{l.instants, caller, l.dials}
}

func (l *Link) rank(way Way, t ticket) loop.Rank {
	return loop.Rank{rankPipe + int32(way), l.from.ID, l.to.ID, t[0], t[1], t[2]}
}

func (l *Link) newConn(order ticket, accept Accept) *Conn {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.opened++
	c := &Conn{link: l, number: l.opened, order: order, accept: accept}
	for way, hosts := range [2][2]*Host{{l.from, l.to}, {l.to, l.from}} {
		rank := l.rank(Way(way), order)
		c.ways[way] = &pipe{
			conn: c, way: Way(way), from: hosts[0], to: hosts[1],
			leaving: l.net.loop.Lane(rank, &hosts[0].Gate), arriving: l.net.loop.Lane(rank, &hosts[1].Gate),
		}
	}
	return c
}

func (c *Conn) start(near seam.End, client *seam.Conn) {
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
func (c *Conn) Hold(way Way, until time.Duration) {
	c.ways[way].heldUntil = max(c.ways[way].heldUntil, until)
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
// Requests that have left still arrive; everything else is lost.
func (c *Conn) Break() bool {
	if c.broken {
		return false
	}
	c.broken = true
	requests, replies := c.ways[Requests], c.ways[Replies]
	used := !requests.shut()
	requests.fly(packet{kind: closing})
	replies.shut()
	replies.flight, replies.heldUntil = nil, 0
	replies.fly(packet{kind: resetting})
	return used
}

// deliver hands a packet that has arrived to the end that it was sent to.
func (c *Conn) deliver(way Way, p packet) {
	switch {
	case p.kind == opening:
		c.open()
	case p.kind == resetting:
		c.reset()
	case p.kind == closing && way == Requests:
		c.hangUp()
	case p.kind == closing:
		c.closeNear()
	case way == Requests && c.far != nil:
		if p.mark != nil {
			c.onReply = p.mark
		}
		c.check(c.far.Send(p.data))
	case way == Replies && c.near != nil:
		c.check(c.near.Send(p.data))
	}
}

func (c *Conn) open() {
	c.link.net.mu.Lock()
	down := c.link.down > 0
	c.link.net.mu.Unlock()
	err := seam.ErrRefused
	if !down {
		c.far, err = c.accept(c.ways[Replies])
	}
	if err != nil {
		c.far = nil
		c.Break()
	}
	if !errors.Is(err, seam.ErrRefused) {
		c.check(err)
	}
}

// hangUp tells the far end that the near one has gone.
func (c *Conn) hangUp() {
	c.ways[Requests].flight = nil
	far := c.far
	c.forget()
	if far != nil {
		c.check(far.Close())
	}
}

func (c *Conn) forget() {
	c.far = nil
	l := c.link
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other *Conn) bool { return other == c })
}

func (c *Conn) reset() {
	if c.client != nil {
		c.client.Break(os.NewSyscallError("read", syscall.ECONNRESET))
	}
	c.closeNear()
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
