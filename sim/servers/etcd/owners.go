package etcd

import (
	"context"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/lease"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

// owners knows the node that asked for each lease.
type owners struct {
	mu    sync.Mutex
	nodes map[lease.LeaseID]string
}

func newOwners() *owners { return &owners{nodes: map[lease.LeaseID]string{}} }

// noteGrants is a gRPC interceptor that learns who owns each lease.
func (o *owners) noteGrants(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	reply, err := handle(ctx, request)
	grant, isGrant := reply.(*pb.LeaseGrantResponse)
	from, known := peer.FromContext(ctx)
	if isGrant && known && err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.nodes[lease.LeaseID(grant.ID)] = from.Addr.String()
	}
	return reply, err
}

// of returns a lease's owner, or "" if that is not known.
func (o *owners) of(id lease.LeaseID) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.nodes[id]
}
