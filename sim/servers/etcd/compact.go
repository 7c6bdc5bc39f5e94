package etcd

import (
	"context"
	"fmt"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

const (
	// tenantKey is what another tenant writes. It sorts after any key in UTF-8, and Inspect leaves it out.
	tenantKey = "\xff\xfflocksim-tenant"
	// applyInterval is how often Compact looks whether the followers have caught up.
	applyInterval = 250*time.Microsecond + 3*time.Nanosecond
	// compactLimit bounds one try, and so the time for which the clients wait.
	compactLimit = 50*time.Millisecond + 11*time.Microsecond
)

// Compact implements driver.Compacter. It waits for a cluster that is changing its leader, as one may after a stall.
func (s *server) Compact() error {
	for began := time.Now(); ; time.Sleep(pollInterval) {
		err := s.checkHealth()
		if err == nil {
			err = s.compactMembers()
		}
		if err == nil {
			return nil
		}
		if time.Since(began) >= s.formLimit() {
			return fmt.Errorf("compacting: %w", err)
		}
	}
}

// compactMembers returns when each member has compacted. A cluster needs a few milliseconds
// for that, and the clients' traffic waits meanwhile, so that no watch gets in ahead.
func (s *server) compactMembers() error {
	for _, m := range s.members {
		m.gate.close()
		defer m.gate.open()
	}
	ctx, cancel := context.WithTimeout(context.Background(), compactLimit)
	defer cancel()
	revision, err := s.leader().process.Load().compact(ctx)
	if err != nil {
		return err
	}
	for _, m := range s.members {
		for m.process.Load().etcd.Server.KV().FirstRev() < revision && ctx.Err() == nil {
			time.Sleep(applyInterval)
		}
	}
	return ctx.Err()
}

// compact returns the revision at which the history now begins. It takes two writes, since
// a watch starts one past the revision that its client read, and the compacted revision itself is kept.
func (p *instance) compact(ctx context.Context) (revision int64, err error) {
	server := p.etcd.Server
	if _, err := server.Put(ctx, &pb.PutRequest{Key: []byte(tenantKey)}); err != nil {
		return 0, err
	}
	deleted, err := server.DeleteRange(ctx, &pb.DeleteRangeRequest{Key: []byte(tenantKey)})
	if err != nil {
		return 0, err
	}
	_, err = server.Compact(ctx, &pb.CompactionRequest{Revision: deleted.Header.Revision, Physical: true})
	return deleted.Header.Revision, err
}
