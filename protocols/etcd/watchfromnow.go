package etcd

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// watchFromNow is the flaw of etcd-watch-from-now. A watch with no start revision
// begins when it reaches the server. If the key was deleted after the try and before
// that, the waiter sleeps on a free lock.
func (l *casLock) watchFromNow(ctx context.Context, _ int64) clientv3.WatchChan {
	return l.client.Watch(ctx, l.key, clientv3.WithFilterPut())
}
