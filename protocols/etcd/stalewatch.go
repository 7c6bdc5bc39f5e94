package etcd

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/protocols/retry"
)

// watchAndReopen is the flaw of etcd-stale-watch. It takes a watch that fails for a passing
// trouble, and opens it again from the same revision. Once that revision has been
// compacted no such watch can succeed, and the waiter never looks at the key again.
func (l *casLock) watchAndReopen(ctx context.Context, revision int64) clientv3.WatchChan {
	deletions := make(chan clientv3.WatchResponse, 1)
	go func() {
		defer close(deletions)
		for live := true; live; live = retry.Sleep(ctx, time.Second) {
			for response := range l.watchSince(ctx, revision) {
				if response.Err() == nil && len(deletions) == 0 {
					deletions <- response
				}
			}
		}
	}()
	return deletions
}
