package planted_test

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	v3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

type etcdBase struct {
	n          *sim.Node
	c          *v3.Client
	key, owner string
	lease      v3.LeaseID
	fixed      bool
}

func onEtcd(lease sim.Lease, fixed bool, open func(etcdBase) sim.Lock) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{etcd.Server()}, Lease: lease, Open: func(n *sim.Node) (sim.Lock, error) {
		c, err := etcd.Client(n)
		if err != nil {
			return nil, err
		}
		return open(etcdBase{n: n, c: c, key: "/locks/" + url.PathEscape(n.LockName()) + "/", fixed: fixed}), nil
	}}
}

func (l *etcdBase) newLease(ctx context.Context) error {
	r, err := l.c.Grant(ctx, int64((l.n.TTL()+time.Second-1)/time.Second))
	if err == nil {
		l.lease = r.ID
	}
	return err
}

func (l *etcdBase) keepAlive(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(l.n.TTL())
	_, err := l.c.KeepAliveOnce(ctx, l.lease)
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		err = sim.ErrNotHeld
	}
	return sim.Grant{Until: until}, err
}

func (l *etcdBase) deleteIfOurs(ctx context.Context, owner string) error {
	_, err := l.c.Txn(ctx).If(v3.Compare(v3.Value(l.key), "=", owner)).Then(v3.OpDelete(l.key)).Commit()
	return err
}

func (l *etcdBase) deleteLater(owner string) {
	retry.InBackground(l.n, func(ctx context.Context) error { return l.deleteIfOurs(ctx, owner) })
}

func (l *etcdBase) revoke(ctx context.Context, id v3.LeaseID) error {
	if _, err := l.c.Revoke(ctx, id); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return err
	}
	return nil
}

func (l *etcdBase) revokeLater(id v3.LeaseID) {
	retry.InBackground(l.n, func(ctx context.Context) error { return l.revoke(ctx, id) })
}

// One lease serves all of a handle's holds. Bug: the test for "the lease has gone" names the
// gRPC error, which the client has already converted, so a dead lease is never replaced.
func deadCachedLease(fixed bool) sim.Protocol {
	return onEtcd(sim.Timed, fixed, func(b etcdBase) sim.Lock { return &cachedLease{b} })
}

type cachedLease struct{ etcdBase }

func (l *cachedLease) Acquire(ctx context.Context) (sim.Grant, error) {
	gone := rpctypes.ErrGRPCLeaseNotFound
	if l.fixed {
		gone = rpctypes.ErrLeaseNotFound
	}
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		until := time.Now().Add(l.n.TTL())
		var err error
		if l.lease != v3.NoLease {
			_, err = l.c.KeepAliveOnce(ctx, l.lease)
		}
		if l.lease == v3.NoLease || errors.Is(err, gone) {
			err = l.newLease(ctx)
		}
		if err != nil {
			return sim.Grant{}, sim.ErrBusy // nothing was put: try again
		}
		l.owner = retry.AttemptID(l.n)
		r, err := l.c.Txn(ctx).If(v3.Compare(v3.CreateRevision(l.key), "=", 0)).Then(v3.OpPut(l.key, l.owner, v3.WithLease(l.lease))).Commit()
		if err != nil {
			l.drop()
			return sim.Grant{}, err
		}
		if !r.Succeeded {
			return sim.Grant{}, sim.ErrBusy
		}
		return sim.Grant{Until: until}, nil
	})
}

func (l *cachedLease) drop() {
	if l.lease != v3.NoLease {
		l.revokeLater(l.lease)
	}
	l.lease = v3.NoLease
}

func (l *cachedLease) Renew(ctx context.Context) (sim.Grant, error) { return l.keepAlive(ctx) }

func (l *cachedLease) Release(ctx context.Context) error {
	err := l.deleteIfOurs(ctx, l.owner)
	if err != nil {
		l.drop()
	}
	return err
}

// ownedKey is the renewal and the release of a key whose value is its owner.
type ownedKey struct{ etcdBase }

func (l *ownedKey) Renew(ctx context.Context) (sim.Grant, error) { return l.keepAlive(ctx) }

func (l *ownedKey) Release(ctx context.Context) error {
	err := l.deleteIfOurs(ctx, l.owner)
	if err != nil {
		l.deleteLater(l.owner)
	}
	return err
}

// A try that follows one with no answer finds its own value, and takes that as a win.
// Bug: the key is still on the first try's lease, and the holder renews the second's.
func adoptOldLease(fixed bool) sim.Protocol {
	return onEtcd(sim.Timed, fixed, func(b etcdBase) sim.Lock { return &adopting{ownedKey{b}} })
}

type adopting struct{ ownedKey }

func (l *adopting) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = retry.AttemptID(l.n)
	unsure := false
	g, err := retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		until := time.Now().Add(l.n.TTL())
		err := sim.ErrNotHeld
		if unsure && l.fixed {
			_, err = l.keepAlive(ctx)
		}
		if errors.Is(err, sim.ErrNotHeld) {
			err = l.newLease(ctx)
		}
		if err != nil {
			return sim.Grant{}, sim.ErrBusy
		}
		put := v3.OpPut(l.key, l.owner, v3.WithLease(l.lease))
		r, err := l.c.Txn(ctx).If(v3.Compare(v3.CreateRevision(l.key), "=", 0)).Then(put).
			Else(v3.OpTxn([]v3.Cmp{v3.Compare(v3.Value(l.key), "=", l.owner)}, nil, nil)).Commit()
		if err != nil {
			unsure = true
			return sim.Grant{}, sim.ErrBusy
		}
		if !r.Succeeded && !r.Responses[0].GetResponseTxn().Succeeded {
			return sim.Grant{}, sim.ErrBusy
		}
		return sim.Grant{Until: until}, nil
	})
	if err != nil && unsure {
		l.deleteLater(l.owner)
		err = ctx.Err()
	}
	return g, err
}

// A node's workers put their keys on one lease. Bug: an Acquire that fails cleans up by
// revoking the lease, which also removes the key of any other worker that holds a lock.
func revokeSharedLease(fixed bool) sim.Protocol {
	p := onEtcd(sim.Timed, fixed, func(b etcdBase) sim.Lock {
		id, _ := sim.PerNode(b.n, "lease", func() (*atomic.Int64, error) { return new(atomic.Int64), nil })
		return &nodeLease{ownedKey{b}, id}
	})
	p.Workers = 3
	return p
}

type nodeLease struct {
	ownedKey
	shared *atomic.Int64
}

// refresh renews the node's lease, or replaces it if it has gone.
func (l *nodeLease) refresh(ctx context.Context) (sim.Grant, error) {
	if l.lease = v3.LeaseID(l.shared.Load()); l.lease != v3.NoLease {
		if g, err := l.keepAlive(ctx); !errors.Is(err, sim.ErrNotHeld) {
			return g, err
		}
	}
	until := time.Now().Add(l.n.TTL())
	if err := l.newLease(ctx); err != nil {
		return sim.Grant{}, err
	}
	l.shared.Store(int64(l.lease))
	return sim.Grant{Until: until}, nil
}

func (l *nodeLease) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		g, err := l.refresh(ctx)
		if err != nil {
			return sim.Grant{}, err
		}
		l.owner = retry.AttemptID(l.n)
		r, err := l.c.Txn(ctx).If(v3.Compare(v3.CreateRevision(l.key), "=", 0)).Then(v3.OpPut(l.key, l.owner, v3.WithLease(l.lease))).Commit()
		switch {
		case err != nil && l.fixed:
			l.deleteLater(l.owner)
		case err != nil:
			l.revokeLater(l.lease)
		case !r.Succeeded:
			err = sim.ErrBusy
		}
		return g, err
	})
}

// The fencing token is a counter, which the transaction that takes the lock writes back.
// Bug: that checks that the lock is free, and not that the counter is still as it was read.
func unguardedCounter(fixed bool) sim.Protocol {
	p := onEtcd(sim.Timed, fixed, func(b etcdBase) sim.Lock { return &counterFenced{b} })
	p.Fence = sim.FenceTokens
	return p
}

type counterFenced struct{ etcdBase }

func (l *counterFenced) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) { return l.try(ctx) })
}

func (l *counterFenced) try(ctx context.Context) (sim.Grant, error) {
	counter := "/tokens" + l.key
	free := []v3.Cmp{v3.Compare(v3.CreateRevision(l.key), "=", 0)}
	seen, err := l.c.Txn(ctx).If(free...).Then(v3.OpGet(counter)).Commit()
	if err != nil {
		return sim.Grant{}, err
	}
	if !seen.Succeeded {
		return sim.Grant{}, sim.ErrBusy
	}
	var last, revision int64
	if kvs := seen.Responses[0].GetResponseRange().Kvs; len(kvs) > 0 {
		revision = kvs[0].ModRevision
		if last, err = strconv.ParseInt(string(kvs[0].Value), 10, 64); err != nil {
			return sim.Grant{}, err
		}
	}
	if l.fixed {
		free = append(free, v3.Compare(v3.ModRevision(counter), "=", revision))
	}
	g := sim.Grant{Token: last + 1, Until: time.Now().Add(l.n.TTL())}
	if err := l.newLease(ctx); err != nil {
		return sim.Grant{}, err
	}
	r, err := l.c.Txn(ctx).If(free...).
		Then(v3.OpPut(l.key, l.n.Name(), v3.WithLease(l.lease)), v3.OpPut(counter, strconv.FormatInt(g.Token, 10))).Commit()
	if err == nil && !r.Succeeded {
		err = sim.ErrBusy
	}
	if err != nil {
		l.revokeLater(l.lease)
		return sim.Grant{}, err
	}
	return g, nil
}

func (l *counterFenced) Renew(ctx context.Context) (sim.Grant, error) { return l.keepAlive(ctx) }

func (l *counterFenced) Release(ctx context.Context) error {
	err := l.revoke(ctx, l.lease)
	if err != nil {
		l.revokeLater(l.lease)
	}
	return err
}
