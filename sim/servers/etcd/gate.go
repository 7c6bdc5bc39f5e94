package etcd

import (
	"bytes"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A gate holds the traffic between a member and its clients while it stalls or compacts.
type gate struct {
	env driver.Env

	mu      sync.Mutex
	closed  bool
	waiting []*gatedEnd // the ends that hold something
	ends    int         // how many wrap has made
}

// A gatedEnd is one direction of one connection through a gate.
type gatedEnd struct {
	gate *gate
	to   driver.End
	rank int     // its place in the order of release
	held []piece // in order
}

// A piece is a message, or with no data the close.
type piece struct {
	data      []byte
	rejection *driver.Rejection // nil for a message that is to be served
}

// wrap returns an End that sends to another through the gate.
func (g *gate) wrap(to driver.End) driver.End {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ends++
	return &gatedEnd{gate: g, to: to, rank: g.ends}
}

func (e *gatedEnd) Send(b []byte) error { return e.pass(piece{data: b}) }
func (e *gatedEnd) Close() error        { return e.pass(piece{}) }

// Reject implements driver.Rejecter, for the direction from a client.
func (e *gatedEnd) Reject(b []byte, r *driver.Rejection) error { return e.pass(piece{b, r}) }

func (e *gatedEnd) pass(p piece) error {
	if e.hold(p) {
		return nil
	}
	return e.deliver(p)
}

func (e *gatedEnd) deliver(p piece) error {
	switch {
	case p.data == nil:
		return e.to.Close()
	case p.rejection != nil:
		return e.to.(driver.Rejecter).Reject(p.data, p.rejection)
	}
	return e.to.Send(p.data)
}

// hold keeps p for later if the gate is closed, or if p would overtake what is
// already held. It reports whether it did.
func (e *gatedEnd) hold(p piece) bool {
	g := e.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(e.held) == 0 {
		if !g.closed {
			return false
		}
		g.waiting = append(g.waiting, e)
	}
	e.held = append(e.held, piece{bytes.Clone(p.data), p.rejection})
	return true
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}

func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = false
	g.env.After(0, g.release)
}

// release passes on one piece, and leaves the next to a later step, so that the
// member never races two requests.
func (g *gate) release() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed || len(g.waiting) == 0 {
		return nil
	}
	e := slices.MinFunc(g.waiting, func(a, b *gatedEnd) int { return a.rank - b.rank })
	next := e.held[0]
	e.held = e.held[1:]
	if len(e.held) == 0 {
		g.waiting = slices.DeleteFunc(g.waiting, func(w *gatedEnd) bool { return w == e })
	}
	g.env.After(0, g.release)
	return e.deliver(next)
}
