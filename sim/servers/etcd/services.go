package etcd

import (
	"context"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy/adapter"
	"google.golang.org/grpc"

	"github.com/locksim/locksim/internal/engine/driver"
)

// etcd's services for locks and elections run its concurrency package for the caller, on a client inside
// the member. One call to them is several requests of that client, with waits of any length in between.
// So it is those requests that are put in order, rejected and counted as work, and not the call.

// isService reports whether a call is to the service for locks or that for elections.
func isService(info *grpc.UnaryServerInfo) bool {
	switch info.Server.(type) {
	case v3lockpb.LockServer, v3electionpb.ElectionServer:
		return true
	}
	return false
}

// addServices registers both services. Their reads, writes and grants pass through the interceptors.
func (p *instance) addServices(env driver.Env, interceptors []grpc.UnaryServerInterceptor) {
	server := p.etcd.Server
	route := loopback{env, interceptors, p.clients.closed}
	kv := loopbackKV{v3rpc.NewQuotaKVServer(server), route}
	leases := loopbackLeases{v3rpc.NewQuotaLeaseServer(server), route}
	p.local = v3client.New(server)
	p.local.KV = clientv3.NewKVFromKVClient(adapter.KvServerToKvClient(kv), p.local)
	p.local.Lease = clientv3.NewLeaseFromLeaseClient(adapter.LeaseServerToLeaseClient(leases), p.local, time.Second)
	v3lockpb.RegisterLockServer(p.rpc, v3lock.NewLockServer(p.local))
	v3electionpb.RegisterElectionServer(p.rpc, v3election.NewElectionServer(p.local))
}

// A loopback carries a member's requests to itself.
type loopback struct {
	env          driver.Env
	interceptors []grpc.UnaryServerInterceptor
	killed       <-chan struct{}
}

// send passes a request through the interceptors to its handler. A killed member handles none:
// its waiting calls would otherwise take their keys out of the queue, which a dead process cannot.
func send[Request, Reply any](
	ctx context.Context, l loopback, method string, request Request, handle func(context.Context, Request) (Reply, error),
) (Reply, error) {
	info := &grpc.UnaryServerInfo{Server: l, FullMethod: method}
	next := func(ctx context.Context, _ any) (any, error) {
		if isClosed(l.killed) {
			return nil, rpctypes.ErrGRPCStopped
		}
		return handle(ctx, request)
	}
	for _, intercept := range slices.Backward(l.interceptors) {
		inner := next
		next = func(ctx context.Context, request any) (any, error) { return intercept(ctx, request, info, inner) }
	}
	answer, err := next(ctx, request)
	if method != pb.KV_Range_FullMethodName {
		// No message need follow a waiter's write, so this step is what has the member's state read.
		l.env.After(0, func() error { return nil })
	}
	reply, _ := answer.(Reply)
	return reply, err
}

type loopbackKV struct {
	pb.KVServer
	route loopback
}

func (s loopbackKV) Range(ctx context.Context, r *pb.RangeRequest) (*pb.RangeResponse, error) {
	return send(ctx, s.route, pb.KV_Range_FullMethodName, r, s.KVServer.Range)
}

func (s loopbackKV) DeleteRange(ctx context.Context, r *pb.DeleteRangeRequest) (*pb.DeleteRangeResponse, error) {
	return send(ctx, s.route, pb.KV_DeleteRange_FullMethodName, r, s.KVServer.DeleteRange)
}

func (s loopbackKV) Txn(ctx context.Context, r *pb.TxnRequest) (*pb.TxnResponse, error) {
	return send(ctx, s.route, pb.KV_Txn_FullMethodName, r, s.KVServer.Txn)
}

type loopbackLeases struct {
	pb.LeaseServer
	route loopback
}

func (s loopbackLeases) LeaseGrant(ctx context.Context, r *pb.LeaseGrantRequest) (*pb.LeaseGrantResponse, error) {
	return send(ctx, s.route, pb.Lease_LeaseGrant_FullMethodName, r, s.LeaseServer.LeaseGrant)
}
