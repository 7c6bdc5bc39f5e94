package network

import (
	"context"
	"net"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/loop"
	"github.com/locksim/locksim/internal/seam"
)

// An Accept takes a connection at its far end. Replies go to back.
type Accept func(back seam.End) (seam.End, error)

// A Way is one direction of a link.
type Way int

// The two ways.
const (
	Requests Way = iota
	Replies
)

// A Link is the path from one host to another, and the connections on it.
type Link struct {
	net      *Network
	from, to *Host
	latency  time.Duration

	// OnRequest, if not nil, is called as each request is about to leave. It may
	// hold or break the connection, or shut the sender's gate.
	OnRequest func(*Conn)
	// Requests counts the requests that have left.
	Requests int

	// Shared.
	conns       []*Conn
	opened      int32
	dials       int32
	instants    int32 // at which there was a dial
	lastDial    time.Duration
	silentUntil [2]time.Duration
	refuseUntil time.Duration
	down        int
}

// Dial opens a connection. It succeeds at once on a healthy link, because a
// library that dials while it holds a mutex would otherwise freeze time.
// caller tells apart the host's users of the link.
func (l *Link) Dial(ctx context.Context, caller int32, remote net.Addr, accept Accept) (net.Conn, error) {
	order := l.takeTicket(caller)
	for {
		l.net.mu.Lock()
		now := l.net.loop.Now()
		wait, refused := max(l.silentUntil[Requests], l.silentUntil[Replies])-now, l.down > 0 || l.refuseUntil > now
		l.net.mu.Unlock()
		if refused {
			wait = 2 * l.latency // so that a loop of dials lets time pass
		}
		err := ctx.Err()
		if err == nil && wait <= 0 {
			conn := l.newConn(order, accept)
			client := seam.NewConn(conn.ways[Requests], &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, remote)
			conn.start(client.Inbox(), client)
			return client, nil
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(max(wait, l.latency)):
			// Every dial that a partition held is let go at its end.
			l.net.loop.Lane(l.rank(Requests, order), nil).Turn()
			if refused {
				err = os.NewSyscallError("connect", syscall.ECONNREFUSED)
			}
		}
		// If both were due at once, the choice must not be left to select.
		if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
			err = context.DeadlineExceeded
		}
		if err != nil {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: remote, Err: err}
		}
	}
}

// Connect opens a connection whose replies go to near, and returns the End to send to.
func (l *Link) Connect(near seam.End, accept Accept) seam.End {
	conn := l.newConn(l.takeTicket(0), accept)
	conn.start(near, nil)
	return conn.ways[Requests]
}

// Silence holds whatever travels one way until the given time. Any goroutine may call it.
func (l *Link) Silence(way Way, until time.Duration) {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.silentUntil[way] = max(l.silentUntil[way], until)
}

// Seal ends the requests that have been written and have yet to leave, so that
// whatever is written next arrives after the far end has dealt with them.
func (l *Link) Seal() {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	for _, c := range l.conns {
		if outbox := c.ways[Requests].outbox; len(outbox) > 0 {
			outbox[len(outbox)-1].sealed = true
		}
	}
}

// Refuse breaks the link's connections, and refuses new ones until the given time.
func (l *Link) Refuse(until time.Duration) {
	l.net.mu.Lock()
	l.refuseUntil = max(l.refuseUntil, until)
	l.net.mu.Unlock()
	l.Break()
}

// Break breaks the link's connections, and reports whether there were any.
func (l *Link) Break() (some bool) {
	for _, c := range l.live() {
		some = c.Break() || some
	}
	return some
}

// Down is the far host's death: the link's connections end at once, with
// whatever was on its way lost, and new ones are refused until Up.
func (l *Link) Down() {
	l.setDown(1)
	for _, c := range l.live() {
		c.Break()
		c.hangUp()
	}
}

// Up undoes one Down.
func (l *Link) Up() { l.setDown(-1) }

// Abandon is the near host's death. Its connections fail under it, and the far
// host is told of that only if tell is set.
func (l *Link) Abandon(tell bool) {
	l.net.mu.Lock()
	l.refuseUntil = loop.Forever
	l.net.mu.Unlock()
	for _, c := range l.live() {
		if tell {
			c.Break()
		}
		c.ways[Requests].shut()
		c.reset()
	}
}

// Close ends the link for good, and does not trouble the far host.
func (l *Link) Close() {
	l.Abandon(false)
	for _, c := range l.live() {
		c.ways[Requests].flight = nil
		c.forget()
	}
}

func (l *Link) setDown(change int) {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.down += change
}

func (l *Link) live() []*Conn {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	return slices.Clone(l.conns)
}
