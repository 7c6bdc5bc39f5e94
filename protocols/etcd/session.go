package etcd

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/sim"
)

// A sessionKeeper holds one long-lived concurrency.Session, and replaces it once
// the library says that it is done.
type sessionKeeper struct {
	node    *sim.Node
	client  *clientv3.Client
	session *concurrency.Session
}

// refresh opens a session unless there is a live one, and reports whether it did.
func (k *sessionKeeper) refresh(ctx context.Context) (bool, error) {
	if k.session != nil && k.session.Ctx().Err() == nil {
		return false, nil
	}
	// NewSession can ask for the lease itself, but only under the context that
	// the whole session lives on, which would ignore this call's deadline.
	ttl := seconds(k.node.TTL())
	lease, err := k.client.Grant(ctx, ttl)
	if err != nil {
		return false, fmt.Errorf("asking for a lease: %w", err)
	}
	k.session, err = concurrency.NewSession(k.client, concurrency.WithLease(lease.ID), concurrency.WithTTL(int(ttl)))
	return err == nil, err
}
