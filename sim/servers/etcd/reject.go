package etcd

import (
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"go.etcd.io/etcd/server/v3/etcdserver/txn"
	"go.etcd.io/etcd/server/v3/storage"

	"github.com/locksim/locksim/internal/engine/driver"
)

// Both of etcd's states belong to a whole member or cluster, and neither can be had for one node
// in no time. So a call gets etcd's own error before its handler runs, by etcd's own tests of a request.
// A call to the service for locks or elections is not tested itself: the requests that it makes are.

// reject returns the error of a server in r's state, or nil if that serves the request. r may be nil.
func reject(r *driver.Rejection, request any) error {
	switch {
	case r == nil:
	case r.Mode == driver.Busy && isProposal(request):
		r.Report(`"too many requests"`)
		return rpctypes.ErrGRPCRequestTooManyRequests
	case r.Mode == driver.OutOfMemory && needsSpace(request):
		r.Report(`"database space exceeded"`)
		return rpctypes.ErrGRPCNoSpace
	}
	return nil
}

// isProposal reports whether a request goes through the log. A member that is far behind in applying that takes none.
func isProposal(request any) bool {
	switch request := request.(type) {
	case *pb.TxnRequest:
		return !txn.IsTxnReadonly(request)
	case *pb.PutRequest, *pb.DeleteRangeRequest, *pb.CompactionRequest, *pb.LeaseGrantRequest, *pb.LeaseRevokeRequest:
		return true
	}
	return false
}

// needsSpace reports whether the alarm NOSPACE stops a request.
func needsSpace(request any) bool {
	switch request.(type) {
	case *pb.TxnRequest, *pb.PutRequest, *pb.LeaseGrantRequest:
		return new(storage.BackendQuota).Cost(request) > 0
	}
	return false
}
