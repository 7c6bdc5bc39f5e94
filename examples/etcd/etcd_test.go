// Package etcd_test tests a lock on etcd, with several workers on one session.
package etcd_test

import (
	"context"
	"crypto/rand"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

// onSession gives all the workers of a node one session, as a service would.
func onSession(open func(s *concurrency.Session, key string) sim.Lock) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{etcd.Server()},
		Lease:   sim.Session,
		Workers: 2,
		Fence:   sim.FenceTokens,
		Open: func(n *sim.Node) (sim.Lock, error) {
			session, err := sim.PerNode(n, "session", func() (*concurrency.Session, error) {
				client, err := etcd.Client(n)
				if err != nil {
					return nil, err
				}
				return concurrency.NewSession(client, concurrency.WithTTL(int(n.TTL().Seconds())))
			})
			return open(session, "/locks/"+n.LockName()), err
		},
	}
}

func grant(s *concurrency.Session, revision int64) sim.Grant {
	return sim.Grant{Token: revision, Session: int64(s.Lease()), Lost: s.Done()}
}

// A keyLock creates a key on the session's lease, with a value of its own for each hold.
type keyLock struct {
	session    *concurrency.Session
	key, owner string
}

func (l *keyLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = rand.Text()
	reply, err := l.session.Client().Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(l.key), "=", 0)).
		Then(clientv3.OpPut(l.key, l.owner, clientv3.WithLease(l.session.Lease()))).
		Commit()
	if err != nil {
		return sim.Grant{}, l.giveUp(err)
	}
	if !reply.Succeeded {
		return sim.Grant{}, sim.ErrBusy
	}
	return grant(l.session, reply.Header.Revision), nil
}

func (l *keyLock) Release(ctx context.Context) error {
	_, err := l.session.Client().Txn(ctx).
		If(clientv3.Compare(clientv3.Value(l.key), "=", l.owner)).
		Then(clientv3.OpDelete(l.key)).
		Commit()
	return l.giveUp(err)
}

// giveUp lets the lease run out after a call that may have left the key behind.
// Otherwise the key would last as long as the process.
func (l *keyLock) giveUp(err error) error {
	if err != nil {
		l.session.Orphan()
	}
	return err
}

var ownKey = onSession(func(s *concurrency.Session, key string) sim.Lock { return &keyLock{session: s, key: key} })

func TestKeyLock(t *testing.T) { sim.Check(t, ownKey, sim.Seed(1), sim.Cases(10)) }

type mutexLock struct {
	session *concurrency.Session
	mutex   *concurrency.Mutex
}

func (l mutexLock) Acquire(ctx context.Context) (sim.Grant, error) {
	if err := l.mutex.Lock(ctx); err != nil {
		return sim.Grant{}, err
	}
	return grant(l.session, l.mutex.Header().Revision), nil
}

func (l mutexLock) Release(ctx context.Context) error { return l.mutex.Unlock(ctx) }

// concurrency.Mutex names its key after the session, so two workers on one
// session both hold the lock, with no fault at all.
func TestMutexOnASharedSession(t *testing.T) {
	mutex := onSession(func(s *concurrency.Session, key string) sim.Lock {
		return mutexLock{s, concurrency.NewMutex(s, key)}
	})
	expect.Broken(t, mutex, "two-workers", checker.Exclusion, "shared-session:acquire:Txn")
	expect.Kept(t, ownKey, "two-workers", checker.Exclusion)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, ownKey) }
