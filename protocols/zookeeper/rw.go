package zookeeper

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// A readWrite lock follows Curator's design. Readers and writers join one queue.
// A writer waits for everybody ahead of it and a reader only for the writers,
// so a stream of readers cannot starve a writer.
type readWrite struct{ *queue }

func newReadWrite(q *queue) sim.Lock { return readWrite{q} }

func (l readWrite) AcquireShared(ctx context.Context) (sim.Grant, error) {
	return l.acquire(ctx, shared)
}
