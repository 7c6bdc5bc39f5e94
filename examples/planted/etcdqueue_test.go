package planted_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	v3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// queue is a line of keys, each on a session of its own.
type queue struct {
	etcdBase
	session *concurrency.Session
	wait    func(l *queue, ctx context.Context, mine string, rev int64) error
}

var errExpired = errors.New("the session has expired")

func (l *queue) Acquire(ctx context.Context) (sim.Grant, error) {
	if err := l.newLease(ctx); err != nil {
		return sim.Grant{}, err
	}
	s, err := concurrency.NewSession(l.c, concurrency.WithLease(l.lease), concurrency.WithContext(l.n.Context()))
	if err != nil {
		return sim.Grant{}, err
	}
	l.session = s
	mine := fmt.Sprintf("%s%x", l.key, l.lease)
	r, err := l.c.Put(ctx, mine, "waiting", v3.WithLease(l.lease))
	if err == nil {
		err = l.wait(l, ctx, mine, r.Header.Revision)
	}
	if err != nil {
		s.Orphan()
		l.revokeLater(l.lease)
		return sim.Grant{}, err
	}
	return sim.Grant{Session: int64(l.lease), Lost: s.Done()}, nil
}

func (l *queue) Release(ctx context.Context) error {
	l.session.Orphan()
	err := l.revoke(ctx, l.lease)
	if err != nil {
		l.revokeLater(l.lease)
	}
	return err
}

// Bug: the line is sorted by ModRevision, and the winner marks its key "held", which sends it to the back.
func modOrder(fixed bool) sim.Protocol {
	by := v3.SortByModRevision
	if fixed {
		by = v3.SortByCreateRevision
	}
	return onEtcd(sim.Session, fixed, func(b etcdBase) sim.Lock {
		return &queue{etcdBase: b, wait: func(l *queue, ctx context.Context, mine string, _ int64) error {
			for {
				r, err := l.c.Get(ctx, l.key, v3.WithPrefix(), v3.WithSort(by, v3.SortAscend))
				if err != nil {
					return err
				}
				place := -1
				for i, kv := range r.Kvs {
					if string(kv.Key) == mine {
						place = i
					}
				}
				if place < 0 {
					return errExpired
				}
				if place == 0 {
					_, err := l.c.Put(ctx, mine, "held by "+l.n.Name(), v3.WithLease(l.lease))
					return err
				}
				if !retry.Sleep(ctx, 500*time.Millisecond) {
					return ctx.Err()
				}
			}
		}}
	})
}

// Bug: after a compacted watch the waiter lists those ahead of it afresh, and if there are
// none it returns at once, past the check that its own key is still there.
func resyncSkipsSelf(fixed bool) sim.Protocol {
	return onEtcd(sim.Session, fixed, func(b etcdBase) sim.Lock {
		return &queue{etcdBase: b, wait: func(l *queue, ctx context.Context, mine string, rev int64) error {
			ahead := append(v3.WithLastCreate(), v3.WithMaxCreateRev(rev-1))
			for {
				t, err := l.c.Txn(ctx).If(v3.Compare(v3.CreateRevision(mine), "=", rev)).Then(v3.OpGet(l.key, ahead...)).Commit()
				if err != nil {
					return err
				}
				if !t.Succeeded {
					return errExpired
				}
				kvs := t.Responses[0].GetResponseRange().Kvs
				if len(kvs) == 0 {
					return nil
				}
				wctx, stop := context.WithCancel(ctx)
				w := <-l.c.Watch(wctx, string(kvs[0].Key), v3.WithRev(t.Header.Revision+1), v3.WithFilterPut())
				stop()
				if w.CompactRevision != 0 && !l.fixed {
					r, err := l.c.Get(ctx, l.key, ahead...)
					if err != nil || len(r.Kvs) == 0 {
						return err
					}
				}
			}
		}}
	})
}
