package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// casLock is one key, created only if it is absent and tied to a lease, so that
// etcd deletes it when its holder stops renewing.
type casLock struct {
	node   *sim.Node
	client *clientv3.Client
	key    string
	fenced bool
	casSteps

	owner string // the key's value, new for every Acquire
	lease clientv3.LeaseID
	until time.Time // the lease cannot end before this
}

// casSteps are the steps that the flawed variants replace, one each.
type casSteps struct {
	// watch reports the key's deletions to a waiter whose try failed at the given revision.
	watch func(*casLock, context.Context, int64) clientv3.WatchChan
	// remove deletes the key on release, and reports whether there was one to delete.
	remove func(*casLock, context.Context) (bool, error)
}

var soundSteps = casSteps{watch: (*casLock).watchSince, remove: (*casLock).deleteIfOurs}

// Acquire tries, and tries again each time that the key is deleted.
func (l *casLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = retry.AttemptID(l.node)
	l.until = time.Time{} // each Acquire starts with a new lease
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	var deletions clientv3.WatchChan
	for {
		won, revision, err := l.try(ctx)
		if err != nil {
			l.revokeLater() // the put may have landed, or may yet
			return sim.Grant{}, err
		}
		if won {
			return l.grant(revision), nil
		}
		if deletions == nil {
			deletions = l.watch(l, ctx, revision)
		}
		response, open := <-deletions
		if !open || ctx.Err() != nil {
			l.revokeLater()
			return sim.Grant{}, sim.ErrBusy
		}
		if response.Canceled {
			deletions = nil // its revision was compacted, so the next try gives another
		}
	}
}

// watchSince reports every deletion after revision, even one that came before the watch reached the server.
func (l *casLock) watchSince(ctx context.Context, revision int64) clientv3.WatchChan {
	return l.client.Watch(ctx, l.key, clientv3.WithRev(revision+1), clientv3.WithFilterPut())
}

// try puts the key if nobody has, and returns the store's revision.
func (l *casLock) try(ctx context.Context) (won bool, revision int64, err error) {
	if err := l.ensureLease(ctx); err != nil {
		return false, 0, err
	}
	reply, err := l.client.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(l.key), "=", 0)).
		Then(clientv3.OpPut(l.key, l.owner, clientv3.WithLease(l.lease))).
		Commit()
	if err != nil {
		return false, 0, fmt.Errorf("putting the key: %w", err)
	}
	return reply.Succeeded, reply.Header.Revision, nil
}

// ensureLease asks for a new lease, unless two thirds of the current one are left.
// A lease that has aged while we waited has no key, and is left to run out.
func (l *casLock) ensureLease(ctx context.Context) error {
	ttl := l.node.TTL()
	asked := time.Now()
	if l.until.Sub(asked) > ttl*2/3 {
		return nil
	}
	lease, err := l.client.Grant(ctx, seconds(ttl))
	if err != nil {
		return fmt.Errorf("asking for a lease: %w", err)
	}
	l.lease = lease.ID
	l.until = asked.Add(ttl)
	return nil
}

func (l *casLock) grant(revision int64) sim.Grant {
	grant := sim.Grant{Until: l.until}
	if l.fenced {
		grant.Token = revision
	}
	return grant
}

// Renew is one keep-alive. The key lives as long as its lease does.
func (l *casLock) Renew(ctx context.Context) (sim.Grant, error) {
	asked := time.Now()
	_, err := l.client.KeepAliveOnce(ctx, l.lease)
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return sim.Grant{}, sim.ErrNotHeld
	}
	if err != nil {
		return sim.Grant{}, fmt.Errorf("renewing the lease: %w", err)
	}
	return sim.Grant{Until: asked.Add(l.node.TTL())}, nil
}

// Release deletes the key. If the delete gets no answer, revoking the lease deletes the key.
func (l *casLock) Release(ctx context.Context) error {
	defer l.revokeLater()
	removed, err := l.remove(l, ctx)
	if err != nil {
		return fmt.Errorf("deleting the key: %w", err)
	}
	if !removed {
		return sim.ErrNotHeld
	}
	return nil
}

// deleteIfOurs leaves the key alone if our lease ran out and somebody else has it.
func (l *casLock) deleteIfOurs(ctx context.Context) (bool, error) {
	reply, err := l.client.Txn(ctx).
		If(clientv3.Compare(clientv3.Value(l.key), "=", l.owner)).
		Then(clientv3.OpDelete(l.key)).
		Commit()
	return err == nil && reply.Succeeded, err
}

// revokeLater revokes the lease in the background. That deletes its key if it has
// one, and makes a put that is still on its way fail.
func (l *casLock) revokeLater() {
	if l.lease == clientv3.NoLease {
		return
	}
	lease := l.lease
	l.lease = clientv3.NoLease
	retry.InBackground(l.node, func(ctx context.Context) error {
		_, err := l.client.Revoke(ctx, lease)
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return nil
		}
		return err
	})
}
