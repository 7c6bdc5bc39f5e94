package loop

import (
	"cmp"
	"slices"
	"time"
)

// An Event is a function that is waiting for its turn.
type Event struct {
	at     time.Duration // when it is to run
	due    time.Duration // at, before any gate moved it, so held events keep their order
	source *Source
	seq    uint64 // its place in the order of posting
	run    func() // nil once it is cancelled
}

// Cancel drops e, which may be nil or may have run. Only events and actors may call it.
func (e *Event) Cancel() {
	if e != nil {
		e.run = nil
	}
}

// queue is a container/heap of events.
type queue []*Event

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	if a.at != b.at {
		return a.at < b.at
	}
	return cmp.Or(
		cmp.Compare(a.due, b.due),
		slices.Compare(a.source.rank[:], b.source.rank[:]),
		cmp.Compare(a.seq, b.seq),
	) < 0
}

func (q *queue) Push(x any) { *q = append(*q, x.(*Event)) }

func (q *queue) Pop() any {
	last := len(*q) - 1
	event := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return event
}
