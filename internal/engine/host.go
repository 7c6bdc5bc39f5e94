package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
)

// A Host is a node as its Child sees it. Only the loop may use it, unless a method says otherwise.
type Host struct {
	process *process
	// running posts the events that wait while the node is paused, and ending those that follow the case.
	running, ending *loop.Source
}

func (p *process) beginChild(child Child) {
	rank := loop.Rank{rankChild, p.host.ID}
	p.child = child
	child.Begin(&Host{process: p, running: p.world.loop.Source(rank, &p.host.Gate), ending: p.world.loop.Source(rank, nil)})
}

// changed tells p's child, if it has one, of a fault.
func (p *process) changed() {
	if p.child != nil {
		p.child.Changed()
	}
}

// Child is the process of a Program's node.
func (n *Node) Child() Child { return n.process.child }

// Name is the node's.
func (h *Host) Name() string { return h.process.name }

// Seed is the case's.
func (h *Host) Seed() uint64 { return h.process.world.schedule.Seed }

// Now is the node's wall clock. Any goroutine may call it.
func (h *Host) Now() time.Time { return h.process.now() }

// Elapsed is the time since the case began. Any goroutine may call it.
func (h *Host) Elapsed() time.Duration { return h.process.world.loop.Now() }

// Until returns how long the node's wall clock will take to reach t, if it is not moved again.
func (h *Host) Until(t time.Time) time.Duration {
	left := t.Sub(h.Now())
	if left <= 0 {
		return 0
	}
	h.process.mu.Lock()
	defer h.process.mu.Unlock()
	return time.Duration(min(float64(left)/(1+h.process.drift), float64(farthest)))
}

// Paused reports whether the node is paused, has crashed, or is past the end of its case.
func (h *Host) Paused() bool { return h.process.paused() }

// Crashed reports whether the node has crashed.
func (h *Host) Crashed() bool { return h.process.crashed }

// After has the loop call f, d from now or when a pause ends. It never does once the node has crashed, or the case
// has ended. Any goroutine may call it.
func (h *Host) After(d time.Duration, f func()) *loop.Event { return h.running.After(d, f) }

// AfterCase is After for Child.End, which nothing holds up.
func (h *Host) AfterCase(d time.Duration, f func()) *loop.Event { return h.ending.After(d, f) }

// Hand calls give, which passes a worker's call to the process. What the process writes meanwhile is traced to that call.
func (h *Host) Hand(worker int, give func()) { h.process.world.tracer.Hand(h.Name(), worker, give) }

// Stopped is closed when the node crashes or the case ends. Any goroutine may call it.
func (h *Host) Stopped() <-chan struct{} { return h.process.ctx.Done() }

// Fail ends the case with no verdict. Any goroutine may call it.
func (h *Host) Fail(err error) { h.process.world.fail(fmt.Errorf("on node %s, %w", h.Name(), err)) }

// Traced reports whether the case keeps the nodes' logs.
func (h *Host) Traced() bool { return h.process.world.opts.Trace }

// Log adds a line to the node's log.
func (h *Host) Log(line string) { h.process.log(line) }

// Refuse notes something that the node was not allowed, such as "looked up example.com".
func (h *Host) Refuse(what string) { _ = h.process.machine.Refuse(what) }

// Addrs has the addresses that the node is told for each of the protocol's servers. Any goroutine may call it.
func (h *Host) Addrs() (addrs []string) {
	for server := range h.process.world.protocol.Servers {
		addrs = append(addrs, h.process.addrsOf(server)...)
	}
	return addrs
}

// Reaches reports whether the node can dial an address: one of Addrs, or that of another member of a topology.
func (h *Host) Reaches(address string) bool { return h.process.linkAt(address) >= 0 }

// IsNodeAddress reports whether an address is of the kind that Addrs has on simulated time.
func IsNodeAddress(address string) bool {
	return address != "" && nodeAddress.FindString(address) == address
}

// Dial connects near to an address that the node Reaches. It blocks as connect(2) does, so it needs a goroutine of its own.
func (h *Host) Dial(ctx context.Context, address string, near network.ClientEnd) (driver.Socket, error) {
	l := h.process.links[h.process.linkAt(address)]
	return l.Open(ctx, 0, near, h.process.acceptOn(l))
}
