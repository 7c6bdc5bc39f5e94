package etcd

import "context"

// deleteBlindly is the flaw of etcd-blind-delete. A holder that was paused past
// its lease deletes the next holder's key, and lets a third client in.
func (l *casLock) deleteBlindly(ctx context.Context) (bool, error) {
	reply, err := l.client.Delete(ctx, l.key)
	return err == nil && reply.Deleted > 0, err
}
