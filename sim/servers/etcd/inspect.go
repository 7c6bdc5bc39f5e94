package etcd

import (
	"context"
	"fmt"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/pkg/v3/traceutil"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/mvcc"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
)

// The members are read straight from their stores and lessors. That wakes no goroutine
// and makes no choice, either of which would change the order of a case on the patched runtime.

// An inspection is what a server keeps if its state is read.
type inspection struct {
	owners  *owners
	applied uint64 // the furthest that any member has been seen to apply the log
}

// A snapshot is a member's keys at one revision.
type snapshot struct {
	revision int64
	keys     []*mvccpb.KeyValue
}

// Inspect implements driver.Inspector.
//
// The member that decides is a leader that lacks nothing that any member has applied, and has
// taken the leases over. So it is not one that was deposed and has yet to hear, nor a new one that is catching up.
func (s *server) Inspect() ([]driver.Member, error) {
	for _, m := range s.members {
		p := m.process.Load()
		if p != nil {
			s.inspection.applied = max(s.inspection.applied, p.etcd.Server.AppliedIndex())
		}
	}
	members, decided := make([]driver.Member, len(s.members)), false
	for i, m := range s.members {
		p := m.process.Load()
		if !p.ready() {
			members[i].Role = trace.Down
			continue
		}
		entries, err := p.entries(s.inspection.owners)
		if err != nil {
			return nil, err
		}
		untimed := slices.ContainsFunc(entries, func(e driver.Entry) bool { return e.Session != "" && !e.Expiring })
		decides := !decided && p.leads() && !untimed && p.etcd.Server.AppliedIndex() == s.inspection.applied
		members[i] = driver.Member{
			Role: s.role(p), Decides: decides, Entries: entries, Revision: p.snapshot.revision, Working: p.arrivals.inHand.Load() > 0,
		}
		decided = decided || decides
	}
	return members, nil
}

// role is that of a member that is up, as the member itself believes.
func (s *server) role(p *instance) string {
	switch {
	case s.size == 1:
		return ""
	case p.leads():
		return "leader"
	}
	return "follower"
}

// entries returns a member's keys. Clients see a key until its lease is revoked, so it
// is among them even if the lease has run out.
func (p *instance) entries(owners *owners) (entries []driver.Entry, err error) {
	keys, err := p.keys()
	for _, kv := range keys {
		if string(kv.Key) == tenantKey {
			continue
		}
		e := driver.Entry{Entry: trace.Entry{Kind: "key", Name: string(kv.Key)}}
		if len(kv.Value) > 0 {
			e.Value = word(kv.Value)
		}
		id := lease.LeaseID(kv.Lease)
		if id != lease.NoLease {
			e.Session, e.Node = leaseName(kv.Lease), owners.of(id)
		}
		l := p.internals.lessor.Lookup(id)
		if l != nil && !l.Demoted() {
			e.Expiring, e.Left = true, l.Remaining()
		}
		entries = append(entries, e)
	}
	return entries, err
}

func (p *instance) keys() ([]*mvccpb.KeyValue, error) {
	read := p.etcd.Server.KV().Read(mvcc.SharedBufReadTxMode, traceutil.TODO())
	defer read.End()
	if read.Rev() != p.snapshot.revision {
		all, err := read.Range(context.Background(), []byte{0}, []byte{}, mvcc.RangeOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing its keys: %w", err)
		}
		p.snapshot = snapshot{read.Rev(), all.KVs}
	}
	return p.snapshot.keys, nil
}

// Remove implements driver.Inspector. The deletion goes through the leader's log, as a
// client's would. If no leader can commit it the key stays, which the trace then shows.
func (s *server) Remove(e trace.Entry) error {
	p := s.leader().process.Load()
	if p.ready() {
		p.tasks.Go(func() {
			_, _ = p.etcd.Server.DeleteRange(context.Background(), &pb.DeleteRangeRequest{Key: []byte(e.Name)})
		})
	}
	return nil
}
