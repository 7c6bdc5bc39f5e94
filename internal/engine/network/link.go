package network

import (
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
)

// An Accept takes a connection at its far end. Replies go to back.
type Accept func(back driver.End) (driver.End, error)

// A Direction is one direction of a link.
type Direction int

// The two directions.
const (
	Requests Direction = iota
	Replies
)

// A Link is the path from one host to another, and the connections on it.
type Link struct {
	net      *Network
	from, to *Host
	latency  time.Duration
	source   *loop.Source

	// OnRequest, if not nil, is called as each request is about to leave. It may
	// hold or break the connection, or shut the sender's gate.
	OnRequest func(*Conn)
	// Requests counts the requests that have left.
	Requests int

	onRecovery []func() // see AfterRecovery
	rejects    []rejectWindow

	// Network.mu guards the rest.
	conns        []*Conn
	dials        int32
	dialling     int   // dials that are backing off
	dialInstants int32 // how many instants have had a dial
	lastDial     time.Duration
	silentUntil  [2]time.Duration
	heldUntil    time.Duration
	refuseUntil  time.Duration
	down         int
}

// Silence drops whatever is sent one way until the given time.
func (l *Link) Silence(direction Direction, until time.Duration) {
	l.net.mu.Lock()
	l.silentUntil[direction] = max(l.silentUntil[direction], until)
	l.net.mu.Unlock()
	for _, c := range l.connections() {
		client, server := c.sockets()
		client.startProbing()
		server.startProbing()
	}
}

func (l *Link) silent(direction Direction) bool {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	until := l.silentUntil[direction]
	return until != 0 && until > l.net.loop.Now()
}

// Hold keeps whatever travels either way, in order, until the given time. Any
// goroutine may call it.
func (l *Link) Hold(until time.Duration) {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.heldUntil = max(l.heldUntil, until)
}

// Resume is for a near host whose gate opens at the given time. Its kernel has
// gone on receiving, so whichever of its goroutines runs first must find the
// connections that have ended, before the events that tell their readers.
func (l *Link) Resume(at time.Duration) {
	l.source.At(at-time.Nanosecond, func() {
		if l.from.Gate.Until() > at {
			return
		}
		for _, c := range l.connections() {
			c.revealPendingEnd()
		}
	})
}

// Seal ends the requests that have been written and have yet to leave, so that
// whatever is written next arrives after the far end has dealt with them.
func (l *Link) Seal() {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	for _, c := range l.conns {
		outbox := c.pipes[Requests].outbox
		if len(outbox) > 0 {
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
	for _, c := range l.connections() {
		some = c.Break() || some
	}
	return some
}

// Down is the far host's death: the link's connections end at once, with
// whatever was on its way lost, and new ones are refused until Up.
func (l *Link) Down() {
	l.setDown(1)
	for _, c := range l.connections() {
		c.End()
	}
}

// Up undoes one Down.
func (l *Link) Up() { l.setDown(-1) }

// Abandon is the near host's death. Its connections fail under it. If its kernel
// survives, that closes them, and otherwise nothing more is heard from the host.
func (l *Link) Abandon(kernelSurvives bool) {
	l.net.mu.Lock()
	l.refuseUntil = loop.Forever
	l.net.mu.Unlock()
	for _, c := range l.connections() {
		client, _ := c.sockets()
		c.pipes[Requests].closeOutbox()
		if !kernelSurvives {
			client.drop(dead)
		} else if client.open() {
			client.send(packet{kind: closePacket})
		}
		c.failNear(syscall.ECONNRESET)
	}
	l.checkRecovery()
}

// Close ends the link for good, and does not tell the far host.
func (l *Link) Close() {
	l.Abandon(false)
	for _, c := range l.connections() {
		_, server := c.sockets()
		c.pipes[Requests].inFlight = nil
		c.far, c.farGone = nil, true
		server.drop(dead)
	}
}

func (l *Link) setDown(change int) {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.down += change
}

func (l *Link) connections() []*Conn {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	return slices.Clone(l.conns)
}
