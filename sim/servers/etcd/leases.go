package etcd

import (
	"cmp"
	"slices"
	"time"

	"go.etcd.io/etcd/pkg/v3/traceutil"
	"go.etcd.io/etcd/server/v3/lease"

	"github.com/locksim/locksim/internal/engine/driver"
)

// revokeGap separates the revocations of leases that ran out in one tick.
const revokeGap = time.Microsecond

// revokeInOrder has the leases that run out in one tick revoked in order of id.
// Left alone, etcd revokes them in parallel, and who is let in next would vary
// from run to run. After a restart or a failover every lease is in that tie.
func (p *instance) revokeInOrder() {
	found, revoke := p.internals.divertExpired()
	stopping := p.etcd.Server.StoppingNotify()
	p.tasks.Go(func() {
		for {
			var leases []*lease.Lease
			select {
			case leases = <-found:
			case <-stopping:
				return
			}
			slices.SortFunc(leases, func(a, b *lease.Lease) int { return cmp.Compare(a.ID, b.ID) })
			for _, l := range leases {
				time.Sleep(revokeGap)
				select {
				case revoke <- []*lease.Lease{l}:
				case <-stopping:
					return
				}
			}
		}
	})
}

// sessions reports the end of each lease, once, as the end of a session of the
// node that asked for it. A lease ends when the first member applies its
// revocation, whether it ran out or its client gave it up.
type sessions struct {
	env     driver.Env
	*owners // of the leases that have not ended
}

// watch reports the revocations that p applies from now on. The lessor opens a
// transaction for each, but does not say for which lease, so that is found by
// looking at what has gone once the transaction is over.
func (s *sessions) watch(p *instance) {
	lessor := p.internals.lessor
	lessor.SetRangeDeleter(func() lease.TxnDelete {
		alive, lastAlive := lessor.Leases(), s.env.Elapsed()
		return revocation{p.etcd.Server.KV().Write(traceutil.TODO()), func() {
			// The lessor is locked until the caller returns.
			p.tasks.Go(func() {
				for _, l := range alive {
					if lessor.Lookup(l.ID) == nil {
						s.ended(l.ID, lastAlive)
					}
				}
			})
		}}
	})
}

// reconcile reports the leases that p, which is up to date, does not have. A
// revocation that was logged just before a kill is applied during the restart,
// where watch does not see it.
func (s *sessions) reconcile(p *instance, lastAlive time.Duration) {
	var gone []lease.LeaseID
	s.mu.Lock()
	for id := range s.nodes {
		if p.internals.lessor.Lookup(id) == nil {
			gone = append(gone, id)
		}
	}
	s.mu.Unlock()
	slices.Sort(gone)
	for _, id := range gone {
		s.ended(id, lastAlive)
	}
}

func (s *sessions) ended(id lease.LeaseID, lastAlive time.Duration) {
	s.mu.Lock()
	node, known := s.nodes[id]
	delete(s.nodes, id)
	s.mu.Unlock()
	if known {
		s.env.SessionEnded(node, int64(id), lastAlive)
	}
}

// A revocation is the transaction that deletes a lease's keys.
type revocation struct {
	lease.TxnDelete
	after func()
}

func (r revocation) End() {
	r.TxnDelete.End()
	r.after()
}
