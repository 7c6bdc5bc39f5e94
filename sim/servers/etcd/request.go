package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/protobuf/proto"

	"github.com/locksim/locksim/internal/trace"
)

// A phrase is a line as it is being written, in etcdctl's words where it has them.
type phrase struct {
	strings.Builder
	keys    []string
	listed  []string // the ranges that it only reads
	writes  bool     // it may change a key
	removes bool     // or even remove one
	waits   bool     // it is answered only when its turn comes
}

func (p *phrase) add(format string, args ...any) { fmt.Fprintf(p, format, args...) }

// addIf adds an option that is set.
func (p *phrase) addIf(set bool, format string, args ...any) {
	if set {
		p.add(format, args...)
	}
}

// key notes that the line names a key, and returns it as a word.
func (p *phrase) key(key []byte) string {
	p.keys = append(p.keys, string(key))
	return word(key)
}

// lease notes that the line names the keys on a lease, and returns the lease's name.
func (p *phrase) lease(id int64) string {
	p.keys = append(p.keys, leaseName(id))
	return leaseName(id)
}

// span is key for what may be a range, which it adds to ranges. A range that is no
// prefix's is taken to name every key that begins as both its ends do.
func (p *phrase) span(ranges *[]string, key, end []byte) string {
	start, shared := string(key), 0
	switch {
	case len(end) == 0:
		return p.key(key)
	case string(end) == "\x00":
		*ranges = append(*ranges, trace.Prefix)
		return trace.Word(strings.TrimPrefix(start, "\x00")) + " --from-key"
	case string(end) == clientv3.GetPrefixRangeEnd(start):
		*ranges = append(*ranges, start+trace.Prefix)
		return word(key) + " --prefix"
	}
	for shared < min(len(key), len(end)) && key[shared] == end[shared] {
		shared++
	}
	*ranges = append(*ranges, start[:shared]+trace.Prefix)
	return word(key) + " " + word(end)
}

// line returns the finished line. A request that writes does not name the ranges that it only reads. Otherwise
// a waiter's transaction, which puts its own key and lists the queue, could be taken to have put its neighbour's.
func (p *phrase) line(kind trace.Kind) trace.Line {
	if !p.writes {
		p.keys = append(p.keys, p.listed...)
	}
	slices.Sort(p.keys)
	return trace.Line{Text: p.String(), Kind: kind, Keys: slices.Compact(p.keys)}
}

func word(b []byte) string { return trace.Word(string(b)) }

// leaseName is a lease's name in a line, and as an entry's session.
func leaseName(id int64) string { return fmt.Sprintf("lease %x", id) }

// requestLine describes a request to a method. The request is nil if the method is not known.
func requestLine(method string, request proto.Message) trace.Line {
	var p phrase
	kind := trace.Query
	switch r := request.(type) {
	case *pb.RangeRequest:
		p.get(r)
	case *pb.PutRequest:
		p.put(r)
	case *pb.DeleteRangeRequest:
		p.delete(r)
	case *pb.TxnRequest:
		p.txn(r)
	case *pb.CompactionRequest:
		p.add("compact %d", r.Revision)
	case *pb.WatchRequest:
		return watchLine(r)
	case *pb.LeaseGrantRequest:
		p.add("grant %s, TTL %d s", map[bool]string{true: "a lease", false: leaseName(r.ID)}[r.ID == 0], r.TTL)
	case *pb.LeaseRevokeRequest:
		p.remove("revoke %s", p.lease(r.ID))
	case *pb.LeaseKeepAliveRequest:
		kind = trace.Heartbeat
		p.add("keep-alive %s", p.lease(r.ID))
	case *pb.LeaseTimeToLiveRequest:
		p.add("timetolive %s", p.lease(r.ID))
	case *pb.AuthenticateRequest:
		kind = trace.Handshake
		p.add("Authenticate %s", trace.Word(r.Name))
	default:
		p.service(method, request)
	}
	if p.writes {
		kind = trace.Command
	}
	line := p.line(kind)
	line.Verb, line.OnlyPuts, line.Waits = method, p.writes && !p.removes, p.waits
	return line
}

// remove adds something that may remove a key.
func (p *phrase) remove(format string, args ...any) {
	p.removes = true
	p.write(format, args...)
}

// write adds something that may make or change a key.
func (p *phrase) write(format string, args ...any) {
	p.writes = true
	p.add(format, args...)
}

// service describes a request to the services for locks and elections, and any other by its method.
func (p *phrase) service(method string, request proto.Message) {
	switch r := request.(type) {
	case *v3lockpb.LockRequest:
		p.add("lock %s", word(r.Name))
		p.enqueue(r.Name, r.Lease)
	case *v3lockpb.UnlockRequest:
		p.remove("unlock %s", p.key(r.Key))
	case *v3electionpb.CampaignRequest:
		p.add("elect %s %s", word(r.Name), word(r.Value))
		p.enqueue(r.Name, r.Lease)
	case *v3electionpb.ProclaimRequest:
		p.write("proclaim %s %s", p.key(r.GetLeader().GetKey()), word(r.Value))
	case *v3electionpb.ResignRequest:
		p.remove("resign %s", p.key(r.GetLeader().GetKey()))
	case *v3electionpb.LeaderRequest:
		p.keys = append(p.keys, string(r.Name)+"/"+trace.Prefix)
		p.add("%s %s", map[bool]string{true: "elect --listen", false: "leader"}[method == "Observe"], word(r.Name))
	default:
		p.writes, p.removes = request == nil, request == nil
		p.add("%s", method)
	}
}

// enqueue ends a request that puts a key in a name's queue, and removes it if the wait fails.
// The key is named after its lease, which etcd chooses if the request has none.
func (p *phrase) enqueue(name []byte, lease int64) {
	p.writes, p.removes, p.waits = true, true, true
	if lease == 0 {
		p.keys = append(p.keys, string(name)+"/"+trace.Prefix)
		return
	}
	p.keys = append(p.keys, fmt.Sprintf("%s/%x", name, lease))
	p.add(" %s", leaseName(lease))
}

func (p *phrase) get(r *pb.RangeRequest) {
	p.add("get %s", p.span(&p.listed, r.Key, r.RangeEnd))
	p.addIf(r.Revision != 0, " --rev=%d", r.Revision)
	p.addIf(r.SortTarget != pb.RangeRequest_KEY, " --sort-by=%s", r.SortTarget)
	p.addIf(r.SortOrder != pb.RangeRequest_NONE, " --order=%s", r.SortOrder)
	p.addIf(r.Limit != 0, " --limit=%d", r.Limit)
	p.addIf(r.MinCreateRevision != 0, " --min-create-rev=%d", r.MinCreateRevision)
	p.addIf(r.MaxCreateRevision != 0, " --max-create-rev=%d", r.MaxCreateRevision)
	p.addIf(r.MinModRevision != 0, " --min-mod-rev=%d", r.MinModRevision)
	p.addIf(r.MaxModRevision != 0, " --max-mod-rev=%d", r.MaxModRevision)
	p.addIf(r.KeysOnly, " --keys-only")
	p.addIf(r.CountOnly, " --count-only")
	p.addIf(r.Serializable, " --consistency=s")
}

// put does not name its lease among the keys, since it leaves the lease's other keys alone.
func (p *phrase) put(r *pb.PutRequest) {
	p.write("put %s", p.key(r.Key))
	p.addIf(!r.IgnoreValue, " %s", word(r.Value))
	p.addIf(r.Lease != 0, " %s", leaseName(r.Lease))
	p.addIf(r.IgnoreValue, " --ignore-value")
	p.addIf(r.IgnoreLease, " --ignore-lease")
}

func (p *phrase) delete(r *pb.DeleteRangeRequest) {
	p.remove("delete %s", p.span(&p.keys, r.Key, r.RangeEnd))
}

func (p *phrase) txn(r *pb.TxnRequest) {
	p.add("Txn")
	for i, c := range r.Compare {
		p.add(" %s ", map[bool]string{true: "if", false: "and"}[i == 0])
		p.compare(c)
	}
	p.addIf(len(r.Compare) > 0 && len(r.Success) > 0, " then")
	p.operations(r.Success)
	p.addIf(len(r.Failure) > 0, " else")
	p.operations(r.Failure)
}

var comparisons = map[pb.Compare_CompareResult]string{
	pb.Compare_EQUAL: "=", pb.Compare_NOT_EQUAL: "!=", pb.Compare_GREATER: ">", pb.Compare_LESS: "<",
}

func (p *phrase) compare(c *pb.Compare) {
	keys, comparison := p.span(&p.listed, c.Key, c.RangeEnd), cmp.Or(comparisons[c.Result], "?")
	switch c.Target {
	case pb.Compare_CREATE:
		p.add("create_revision(%s) %s %d", keys, comparison, c.GetCreateRevision())
	case pb.Compare_MOD:
		p.add("mod_revision(%s) %s %d", keys, comparison, c.GetModRevision())
	case pb.Compare_VALUE:
		p.add("value(%s) %s %s", keys, comparison, word(c.GetValue()))
	case pb.Compare_LEASE:
		p.add("lease(%s) %s %x", keys, comparison, c.GetLease())
	default:
		p.add("version(%s) %s %d", keys, comparison, c.GetVersion())
	}
}

func (p *phrase) operations(ops []*pb.RequestOp) {
	for i, op := range ops {
		p.addIf(i > 0, ";")
		p.add(" ")
		switch op := op.Request.(type) {
		case *pb.RequestOp_RequestRange:
			p.get(op.RequestRange)
		case *pb.RequestOp_RequestPut:
			p.put(op.RequestPut)
		case *pb.RequestOp_RequestDeleteRange:
			p.delete(op.RequestDeleteRange)
		case *pb.RequestOp_RequestTxn:
			p.add("(")
			p.txn(op.RequestTxn)
			p.add(")")
		}
	}
}

// watchLine describes a request on a stream of watches. Only a watch's creation has the verb Watch.
func watchLine(r *pb.WatchRequest) trace.Line {
	create := r.GetCreateRequest()
	switch {
	case r.GetCancelRequest() != nil:
		return trace.Line{Kind: trace.Handshake, Verb: "WatchCancel", Text: fmt.Sprint("cancel watch ", r.GetCancelRequest().WatchId)}
	case create == nil:
		return trace.Line{Kind: trace.Heartbeat, Verb: "WatchProgress", Text: "watch progress"}
	}
	var p phrase
	p.add("watch %s", p.span(&p.listed, create.Key, create.RangeEnd))
	p.addIf(create.StartRevision != 0, " --rev=%d", create.StartRevision)
	for _, filter := range create.Filters {
		p.add(" --filter=%s", filter)
	}
	line := p.line(trace.Query)
	line.Verb = "Watch"
	return line
}
