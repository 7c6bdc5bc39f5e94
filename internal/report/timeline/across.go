package timeline

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Of lays out the part of a history that a finding concerns: its lock or, for a deadlock, every lock.
func Of(h history.History, f checker.Finding) *Chart {
	if f.Cycle != nil {
		return Across(h)
	}
	return New(h, f.Lock)
}

// Across lays out every lock of a valid history. A client has a lane for each lock that it used, and in the
// chart's Ops goes by the name of that lane: "A (savings)".
func Across(h history.History) *Chart {
	index := holds.New(h.Ops)
	all := &Chart{Ops: ByLane(h).Ops, End: index.End, Order: index.Order}
	for _, l := range index.Locks {
		c := New(h, l.Name)
		for _, client := range c.Clients {
			client.Name = laneName(client.Name, l.Name)
		}
		all.Clients, all.ServerFaults = append(all.Clients, c.Clients...), c.ServerFaults
		all.Overlaps, all.Losses = append(all.Overlaps, c.Overlaps...), append(all.Losses, c.Losses...)
	}
	slices.SortFunc(all.Clients, func(a, b *Client) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(all.Overlaps, func(a, b Overlap) int { return a.Compare(b.Span) })
	slices.SortFunc(all.Losses, func(a, b Loss) int { return index.Compare(a.Over, b.Over) })
	return all
}

// ByLane returns a copy of h in which each operation on a lock has the name of its lane in [Across] for its client.
func ByLane(h history.History) history.History {
	h.Ops = slices.Clone(h.Ops)
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Kind != history.Fault && op.Kind != history.Expire {
			op.Node, op.Client = holds.Node(op), laneName(op.Client, op.Lock)
		}
	}
	return h
}

func laneName(client, lock string) string { return client + " (" + lock + ")" }
