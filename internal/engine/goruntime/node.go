package goruntime

import (
	"context"
	"net"
	"time"
)

// A Host is the machine that a node runs on. The standard library calls it from the node's own goroutines.
type Host interface {
	Hostname() string
	Pid() int
	Zone() *time.Location
	// Dial makes each of the node's connections, to an address with no name in it.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	// Refuse returns the error for something that the node may not do, such as "looked up example.com".
	Refuse(what string) error
	// Point is called, while the node is watched, at each place where a pause can begin: after
	// a clock read, and before whatever may wait. If it pauses the node, the caller stops there.
	Point()
}

// A Node is a simulated process. A goroutine is on the node of the goroutine that started it, or that
// set its timer. The methods of a nil Node do nothing, which is how a stock runtime behaves.
type Node struct{ handle any }

// NewNode returns a node of the caller's case, or nil outside one. The id picks its random numbers.
func NewNode(id int, host Host) *Node {
	if !InCase() {
		return nil
	}
	return &Node{hooks.NewNode(id, host)}
}

// spare is a node on which nothing runs. The patch tells a goroutine's node only as it moves the goroutine to another.
var spare any

// CurrentNode returns a comparable value that stands for the caller's node, or nil outside a case. It is no
// point, and the race detector does not see it: the goroutines of a case take turns.
//
//go:norace
func CurrentNode() any {
	if !InCase() {
		return nil
	}
	if spare == nil {
		spare = hooks.NewNode(0, nil)
	}
	current := hooks.Move(spare)
	hooks.Move(current)
	return current
}

// Run calls f on n, once n is not paused.
func (n *Node) Run(f func()) {
	if n != nil {
		defer hooks.Move(hooks.Move(n.handle))
		hooks.ObeyPause()
	}
	f()
}

// Now is time.Now on n. It is no point, and does not wait for a pause.
func (n *Node) Now() time.Time {
	if n != nil {
		Shield()
		defer Unshield()
		defer hooks.Move(hooks.Move(n.handle))
	}
	return time.Now()
}

// SetPaused stops n's goroutines and timers, or lets them go on.
func (n *Node) SetPaused(paused bool) {
	if n != nil {
		hooks.SetPaused(n.handle, paused)
	}
}

// SetWatched says whether n's Host is told of its points.
func (n *Node) SetWatched(watched bool) {
	if n != nil {
		hooks.SetWatched(n.handle, watched)
	}
}

// SetClock puts n's wall clock offset ahead of the true time, and has it gain drift seconds each second from now.
// Its monotonic clock stays true.
func (n *Node) SetClock(offset time.Duration, drift float64) {
	if n != nil {
		hooks.SetClock(n.handle, int64(offset), drift)
	}
}
