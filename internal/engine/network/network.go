// Package network carries bytes between nodes and servers as events of the
// loop, and can hold, drop or break whatever it carries. A connection behaves as
// Linux's TCP does with its default settings.
package network

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/loop"
)

// Each link has a latency of its own, one way, in this range, so that events on
// different links seldom fall on the same instant.
const (
	minLatency    = 500 * time.Microsecond
	latencySpread = 300 * time.Microsecond
)

// maxMessages stops a lock that polls with no pause from running for hours.
const maxMessages = 2_000_000

// The first part of the network's ranks. Lower ranks are free for other users of the loop.
const (
	rankPipe   = 8  // and the next, one for each direction
	rankSocket = 10 // likewise
	rankLink   = 12
)

// A Network is the links of one case. Link, Dial, Connect and the Ends that
// they return may be used from any goroutine; all else only from the loop.
type Network struct {
	loop *loop.Loop
	seed uint64
	fail func(error)

	// Delivered counts the messages that have arrived.
	Delivered    int
	nodeMessages int // those of them that a node sent or received
	// Observer is nil unless the case is traced.
	Observer Observer

	mu    sync.Mutex // guards links, and some fields of Link and pipe
	links map[[2]int32]*Link
	// opened counts the connections from a host to a server, whichever of its members they are to.
	opened map[[2]int32]int32
}

// A Host is a process on the network. While its Gate is shut it neither sends
// nor receives.
type Host struct {
	ID   int32
	Name string
	Gate loop.Gate
	// Of is the server's own host, if this is one of its members.
	Of *Host
}

// root is the host of h's server, or h if it is no member.
func (h *Host) root() *Host { return cmp.Or(h.Of, h) }

// New returns an empty network, which reports a server's errors to fail.
func New(l *loop.Loop, seed uint64, fail func(error)) *Network {
	return &Network{loop: l, seed: seed, fail: fail, links: map[[2]int32]*Link{}, opened: map[[2]int32]int32{}}
}

// Link returns the link on which from opens connections to to.
func (n *Network) Link(from, to *Host) *Link {
	n.mu.Lock()
	defer n.mu.Unlock()
	key := [2]int32{from.ID, to.ID}
	if n.links[key] == nil {
		random := rand.New(rand.NewPCG(n.seed, uint64(from.ID)<<32|uint64(to.ID)))
		n.links[key] = &Link{
			net: n, from: from, to: to, latency: minLatency + time.Duration(random.Int64N(int64(latencySpread))),
			source: n.loop.Source(loop.Rank{rankLink, from.ID, to.ID}, nil),
		}
	}
	return n.links[key]
}

// count notes a message's arrival. What a cluster's members say to each other is
// not the lock's doing, so it does not count toward maxMessages.
func (n *Network) count(ofNode bool) {
	n.Delivered++
	if !ofNode {
		return
	}
	n.nodeMessages++
	if n.nodeMessages == maxMessages {
		n.fail(fmt.Errorf("the case passed %d messages: the lock may be polling with no pause between tries", maxMessages))
	}
}
