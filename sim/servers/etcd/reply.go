package etcd

import (
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/protobuf/proto"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// replyLine describes a reply, which is nil if its method is not known.
func replyLine(reply proto.Message) trace.Line {
	var p phrase
	switch r := reply.(type) {
	case *pb.RangeResponse:
		p.found(r)
		p.revision(r.Header)
	case *pb.RangeStreamResponse:
		p.found(r.RangeResponse)
	case *pb.DeleteRangeResponse:
		p.deleted(r)
		p.revision(r.Header)
	case *pb.TxnResponse:
		p.add("%s", outcome(r))
		p.revision(r.Header)
		p.results(r, ": ")
	case *pb.WatchResponse:
		return watchReplyLine(r)
	case *pb.LeaseGrantResponse:
		p.timeToLive(r.ID, r.TTL, false)
	case *pb.LeaseKeepAliveResponse:
		p.timeToLive(r.ID, r.TTL, r.TTL <= 0)
	case *pb.LeaseTimeToLiveResponse:
		p.timeToLive(r.ID, r.TTL, r.TTL < 0)
		for _, key := range r.Keys {
			p.add(", %s", p.key(key))
		}
	case *pb.LeaseLeasesResponse:
		p.add("%d in all", len(r.Leases))
		for _, l := range r.Leases {
			p.add(", %s", p.lease(l.ID))
		}
	case *v3lockpb.LockResponse:
		p.add("locked %s", p.key(r.Key))
		p.revision(r.Header)
	case *v3electionpb.CampaignResponse:
		p.add("elected %s", p.key(r.GetLeader().GetKey()))
		p.revision(r.Header)
	case *v3electionpb.LeaderResponse:
		p.keyValue(r.Kv)
		p.revision(r.Header)
	case interface{ GetHeader() *pb.ResponseHeader }:
		p.add("OK")
		p.revision(r.GetHeader())
	default:
		p.add("OK")
	}
	line := p.line(trace.Answer)
	line.Revision = revisionOf(reply)
	return line
}

// revisionOf returns a reply's trace.Line.Revision.
func revisionOf(reply proto.Message) int64 {
	switch r := reply.(type) {
	case *pb.PutResponse:
		return r.Header.GetRevision()
	case *pb.DeleteRangeResponse:
		if r.Deleted > 0 {
			return r.Header.GetRevision()
		}
	case *pb.TxnResponse:
		if wrote(r) {
			return r.Header.GetRevision()
		}
	default:
		return 0
	}
	return trace.None
}

func wrote(r *pb.TxnResponse) bool {
	return slices.ContainsFunc(r.GetResponses(), func(op *pb.ResponseOp) bool {
		return op.GetResponsePut() != nil || op.GetResponseDeleteRange().GetDeleted() > 0 || wrote(op.GetResponseTxn())
	})
}

func (p *phrase) revision(h *pb.ResponseHeader) {
	p.addIf(h.GetRevision() != 0, ", revision %d", h.GetRevision())
}

func (p *phrase) timeToLive(lease, seconds int64, gone bool) {
	if gone {
		p.add("%s has expired or been revoked", p.lease(lease))
	} else {
		p.add("%s, TTL %d s", p.lease(lease), seconds)
	}
}

func (p *phrase) keyValue(kv *mvccpb.KeyValue) {
	p.add("%s", p.key(kv.GetKey()))
	p.addIf(len(kv.GetValue()) > 0, " = %s", word(kv.GetValue()))
	p.add(" (created %d", kv.GetCreateRevision())
	p.addIf(kv.GetModRevision() != kv.GetCreateRevision(), ", modified %d", kv.GetModRevision())
	p.add(")")
}

// found adds a range's keys. etcd counts the keys before it applies a request's filters,
// so an empty list with a count may be the answer to --count-only or to a filter.
func (p *phrase) found(r *pb.RangeResponse) {
	p.add("[")
	for i, kv := range r.GetKvs() {
		p.addIf(i > 0, ", ")
		p.keyValue(kv)
	}
	p.add("]")
	p.addIf(r.GetCount() > int64(len(r.GetKvs())), " of %d", r.GetCount())
}

func (p *phrase) deleted(r *pb.DeleteRangeResponse) {
	p.add("deleted %d", r.Deleted)
	for _, kv := range r.PrevKvs {
		p.key(kv.Key)
	}
}

func outcome(r *pb.TxnResponse) string {
	if r.Succeeded {
		return "succeeded"
	}
	return "failed"
}

// results adds what a transaction's operations gave, if any did, after a separator. A put gives nothing.
func (p *phrase) results(r *pb.TxnResponse, separator string) {
	for _, op := range r.Responses {
		switch op := op.Response.(type) {
		case *pb.ResponseOp_ResponseRange:
			p.add("%s", separator)
			p.found(op.ResponseRange)
		case *pb.ResponseOp_ResponseDeleteRange:
			p.add("%s", separator)
			p.deleted(op.ResponseDeleteRange)
		case *pb.ResponseOp_ResponseTxn:
			p.add("%s(%s", separator, outcome(op.ResponseTxn))
			p.results(op.ResponseTxn, ": ")
			p.add(")")
		default:
			continue
		}
		separator = "; "
	}
}

func watchReplyLine(r *pb.WatchResponse) trace.Line {
	var p phrase
	kind := trace.Answer
	switch {
	case r.Created && r.Canceled:
		kind = trace.Failure
		p.add("(error) %s", text.Clip(r.CancelReason, trace.MaxText))
	case r.Created:
		p.add("watch %d created", r.WatchId)
		p.revision(r.Header)
	case r.Canceled:
		p.add("watch %d cancelled", r.WatchId)
		p.addIf(r.CompactRevision != 0, ": compacted at revision %d", r.CompactRevision)
		p.addIf(r.CancelReason != "", ": %s", text.Clip(r.CancelReason, trace.MaxText))
	case len(r.Events) == 0:
		p.add("watch progress")
		p.revision(r.Header)
	default:
		p.add("watch %d:", r.WatchId)
		for i, event := range r.Events {
			p.addIf(i > 0, ";")
			p.add(" %s %s", event.Type, p.key(event.Kv.GetKey()))
			p.addIf(event.Type == mvccpb.Event_PUT, " %s", word(event.Kv.GetValue()))
			p.add(", revision %d", event.Kv.GetModRevision())
		}
	}
	line := p.line(kind)
	line.EndsWatch = r.CompactRevision != 0
	return line
}
