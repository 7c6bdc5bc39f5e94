package etcd

import (
	"bytes"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A gate holds the traffic between a member and its clients while it stalls.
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
	rank int      // its place in the order of release
	held [][]byte // in order; nil stands for the close
}

// wrap returns an End that sends to another through the gate.
func (g *gate) wrap(to driver.End) driver.End {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ends++
	return &gatedEnd{gate: g, to: to, rank: g.ends}
}

func (e *gatedEnd) Send(b []byte) error {
	if e.hold(b) {
		return nil
	}
	return e.to.Send(b)
}

func (e *gatedEnd) Close() error {
	if e.hold(nil) {
		return nil
	}
	return e.to.Close()
}

// hold keeps b for later if the gate is closed, or if b would overtake what is
// already held. It reports whether it did.
func (e *gatedEnd) hold(b []byte) bool {
	g := e.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(e.held) == 0 {
		if !g.closed {
			return false
		}
		g.waiting = append(g.waiting, e)
	}
	e.held = append(e.held, bytes.Clone(b))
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
	piece := e.held[0]
	e.held = e.held[1:]
	if len(e.held) == 0 {
		g.waiting = slices.DeleteFunc(g.waiting, func(w *gatedEnd) bool { return w == e })
	}
	g.env.After(0, g.release)
	if piece == nil {
		return e.to.Close()
	}
	return e.to.Send(piece)
}
