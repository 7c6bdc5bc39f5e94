// Package timeline lays a history out for drawing: who waited, who believed that it
// held the lock, and whose lease was live. Every picture of a history starts here.
package timeline

import (
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// None stands where an index into the operations has nothing to name.
const None = holds.None

// A Span is a closed interval of true time. To is history.Never if it has no end.
type Span = holds.Span

// A Chart is the part of a history that concerns one lock. Its ints are indices
// into Ops, and its lists are in time order.
type Chart struct {
	Ops []history.Op
	// Order has the lock's operations, and every fault and ending of a session.
	Order []int
	// Clients is sorted by name.
	Clients []*Client
	// ServerFaults are the faults that struck no client.
	ServerFaults []int
	// Overlaps has an entry for each hold that began while a conflicting one was
	// believed in, paired with the one of those that lasted longest.
	Overlaps []Overlap
	// Losses are the lost updates that the order of the calls alone proves. The checker
	// also finds subtler ones, such as that of a delayed write, but names only the first.
	Losses []Loss
	// End is the last stamp in the history.
	End time.Duration

	lock *holds.Lock
}

// A Client is one lane.
type Client struct {
	Name string
	// Waits are its acquires, whatever their outcome: it waited from each one's
	// call to its return.
	Waits []int
	Holds []Hold
	// Calls are its renewals, releases, stops and probes.
	Calls []int
	// Accesses are its reads and writes, rejected ones included.
	Accesses []int
	// Expires are the endings of its sessions.
	Expires []int
	// Faults are those that struck it, or the node that it runs in.
	Faults []int
}

// New lays out what happened to the named lock in a valid history.
func New(h history.History, lock string) *Chart {
	index := holds.New(h.Ops)
	c := &Chart{Ops: h.Ops, End: index.End, lock: &holds.Lock{Index: index}}
	for _, l := range index.Locks {
		if l.Name == lock {
			c.lock = l
		}
	}
	clients, onNode := c.gather(lock)
	for _, i := range index.Faults {
		if h.Ops[i].Client == "" {
			c.ServerFaults = append(c.ServerFaults, i)
		}
		for _, client := range onNode[h.Ops[i].Client] {
			client.Faults = append(client.Faults, i)
		}
	}
	for n := range c.lock.Holds {
		hold := &c.lock.Holds[n]
		if c.lock.Granted(hold) {
			client := clients[h.Ops[hold.Acquire].Client]
			client.Holds = append(client.Holds, c.hold(hold))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(clients)) {
		client := clients[name]
		client.Expires = index.Expires(name)
		c.Clients = append(c.Clients, client)
	}
	c.findOverlaps()
	c.findLosses()
	return c
}

// gather sorts the lock's calls by client. It also returns the clients that a
// fault strikes, by the name that the fault gives.
func (c *Chart) gather(lock string) (clients map[string]*Client, onNode map[string][]*Client) {
	clients, onNode = map[string]*Client{}, map[string][]*Client{}
	for _, i := range c.lock.Order {
		op := &c.Ops[i]
		everywhere := op.Kind == history.Fault || op.Kind == history.Expire
		if everywhere || op.Lock == lock {
			c.Order = append(c.Order, i)
		}
		if everywhere || op.Lock != lock {
			continue
		}
		client := clients[op.Client]
		if client == nil {
			client = &Client{Name: op.Client}
			clients[op.Client] = client
			for _, name := range slices.Compact([]string{op.Client, holds.Node(op)}) {
				onNode[name] = append(onNode[name], client)
			}
		}
		switch op.Kind {
		case history.Acquire:
			client.Waits = append(client.Waits, i)
		case history.Read, history.Write:
			client.Accesses = append(client.Accesses, i)
		default:
			client.Calls = append(client.Calls, i)
		}
	}
	return clients, onNode
}

// Span runs from the call of operation i to its return.
func (c *Chart) Span(i int) Span { return Span{From: c.Ops[i].Call, To: c.Ops[i].Return} }

// Around is the least span that has every stamp of the given operations, of
// which there must be one at least.
func Around(h history.History, ops []int) Span {
	s := Span{From: h.Ops[ops[0]].Call, To: h.Ops[ops[0]].Call}
	for _, i := range ops {
		op := &h.Ops[i]
		s.From, s.To = min(s.From, op.Call), max(s.To, op.Call)
		if op.Return != history.Never {
			s.To = max(s.To, op.Return)
		}
	}
	return s
}
