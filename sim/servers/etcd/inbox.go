package etcd

import (
	"context"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	"go.etcd.io/raft/v3/raftpb"
)

// An inbox gives a member's raft one message at a time, each when it has
// finished with the last. Given several at once, raft answers them singly or
// together as its goroutines happen to run, and no two runs would be alike.
type inbox struct {
	rafthttp.Raft

	mu sync.Mutex
	// These are the latest delivery times, in Unix nanoseconds, that were given to a
	// proposal and to any other message. The transport delivers the two sorts on
	// separate goroutines, so proposals take odd nanoseconds and the others even ones.
	latestProposal, latestOther int64
}

func (in *inbox) Process(ctx context.Context, m *raftpb.Message) error {
	time.Sleep(in.wait(m.GetType() == raftpb.MsgProp))
	return in.Raft.Process(ctx, m)
}

// wait gives a message its delivery time, and returns how far off that is.
func (in *inbox) wait(proposal bool) time.Duration {
	in.mu.Lock()
	defer in.mu.Unlock()
	now := time.Now().UnixNano()
	switch {
	case proposal:
		in.latestProposal = (max(now, in.latestProposal) + 1) | 1
		return time.Duration(in.latestProposal - now)
	case in.latestOther < now:
		in.latestOther = now // most messages come alone, and need no timer
	default:
		in.latestOther = (in.latestOther | 1) + 1
	}
	return time.Duration(in.latestOther - now)
}
