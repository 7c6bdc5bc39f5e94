package etcd

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// brief writes a line as "kind verb [keys]: text".
func brief(l trace.Line) string {
	keys := strings.ReplaceAll(fmt.Sprint(l.Keys), trace.Prefix, "*")
	return trace.OneLine(fmt.Sprintf("%s %s %s:", l.Kind, l.Verb, keys)) + " " + l.Text
}

// conversation returns in brief what a script and the server say. An answer follows the verb of its request.
func conversation(t *testing.T, script script) (lines []string) {
	t.Helper()
	messages := inspect(t, sim.Schedule{}, tracer.Plan{}, script).Messages
	for _, m := range messages {
		switch {
		case m.Verb == "Alarm":
			return lines // the script has ended
		case m.Kind == trace.Close || m.Server != "etcd":
		case m.Reply && m.Pair != trace.None:
			lines = append(lines, messages[m.Pair].Verb+" → "+brief(m.Line))
		default:
			lines = append(lines, brief(m.Line))
		}
	}
	return lines
}

func TestTheClientsCallsOnKeysAreDecoded(t *testing.T) {
	const take = "command Txn [/lock/a]: Txn if create_revision(/lock/a) = 0 then put /lock/a x lease 694d else get /lock/a"
	assert.Equal(t, []string{
		"query LeaseGrant []: grant lease 694d, TTL 9 s", "LeaseGrant → answer [lease 694d]: lease 694d, TTL 9 s",
		take, "Txn → answer []: succeeded, revision 2",
		take, "Txn → answer [/lock/a]: failed, revision 2: [/lock/a = x (created 2)]",
		`query Txn [/lock/* /lock/a]: Txn if value(/lock/a) != "a b" and mod_revision(/lock/a) > 1 then get /lock/ --prefix --count-only`,
		"Txn → answer []: succeeded, revision 2: [] of 1",
		"command Txn [/lock/b]: Txn put /lock/b y; (Txn get /lock/ --prefix --sort-by=CREATE --order=ASCEND --limit=1)",
		"Txn → answer [/lock/a]: succeeded, revision 3: (succeeded: [/lock/a = x (created 2)] of 2)",
		"query Range [/lock/*]: get /lock/b /lock/z", "Range → answer [/lock/b]: [/lock/b = y (created 3)], revision 3",
		"command Put [big]: put big " + strings.Repeat("v", trace.MaxWord) + "…", "Put → answer []: OK, revision 4",
		"command DeleteRange [/lock/*]: delete /lock/ --prefix", "DeleteRange → answer []: deleted 2, revision 5",
		"query Compact []: compact 5", "Compact → answer []: OK, revision 5",
		"query Range [big]: get big --rev=4", "Range → failure []: (error) OutOfRange: etcdserver: mvcc: required revision has been compacted",
		"query MemberList []: MemberList", "MemberList → answer []: OK",
	}, conversation(t, func(ctx context.Context, c *clientv3.Client) {
		put, get, compare := clientv3.OpPut, clientv3.OpGet, clientv3.Compare
		lease := grant(ctx, t, c, 0x694d, 9)
		for range 2 {
			free := compare(clientv3.CreateRevision("/lock/a"), "=", 0)
			_, _ = c.Txn(ctx).If(free).Then(put("/lock/a", "x", lease)).Else(get("/lock/a")).Commit()
		}
		_, _ = c.Txn(ctx).If(compare(clientv3.Value("/lock/a"), "!=", "a b"), compare(clientv3.ModRevision("/lock/a"), ">", 1)).
			Then(get("/lock/", clientv3.WithPrefix(), clientv3.WithCountOnly())).Commit()
		first := clientv3.OpTxn(nil, []clientv3.Op{get("/lock/", clientv3.WithFirstCreate()...)}, nil)
		_, _ = c.Txn(ctx).Then(put("/lock/b", "y"), first).Commit()
		_, _ = c.Get(ctx, "/lock/b", clientv3.WithRange("/lock/z"))
		_, _ = c.Put(ctx, "big", strings.Repeat("v", 100_000))
		_, _ = c.Delete(ctx, "/lock/", clientv3.WithPrefix())
		_, _ = c.Compact(ctx, 5)
		_, _ = c.Get(ctx, "big", clientv3.WithRev(4))
		_, _ = c.MemberList(ctx)
	}))
}

func TestTheClientsWatchesAndLeasesAreDecoded(t *testing.T) {
	assert.Equal(t, []string{
		"query LeaseGrant []: grant lease a, TTL 9 s", "LeaseGrant → answer [lease a]: lease a, TTL 9 s",
		"command Put [k]: put k v lease a", "Put → answer []: OK, revision 2",
		"query Watch [other*]: watch other --prefix", "Watch → answer []: watch 0 created, revision 2",
		"query Watch [k]: watch k --rev=2", "Watch → answer []: watch 1 created, revision 2",
		"notification [k]: watch 1: PUT k v, revision 2",
		"heartbeat LeaseKeepAlive [lease a]: keep-alive lease a", "LeaseKeepAlive → answer [lease a]: lease a, TTL 9 s",
		"notification [k]: watch 1: DELETE k, revision 3",
		"handshake WatchCancel []: cancel watch 1", "WatchCancel → answer []: watch 1 cancelled",
		"heartbeat LeaseKeepAlive [lease a]: keep-alive lease a", "LeaseKeepAlive → answer [lease a]: lease a has expired or been revoked",
		"command LeaseRevoke [lease a]: revoke lease a", "LeaseRevoke → failure []: (error) NotFound: etcdserver: requested lease not found",
		"query Range [k]: get k", "handshake cancel []: (cancels its Range)", "Range → answer []: [], revision 3",
	}, conversation(t, func(ctx context.Context, c *clientv3.Client) {
		_, _ = c.Put(ctx, "k", "v", grant(ctx, t, c, 0xa, 9))
		c.Watch(ctx, "other", clientv3.WithPrefix())
		watching, stop := context.WithCancel(ctx)
		events := c.Watch(watching, "k", clientv3.WithRev(2))
		<-events
		_, _ = c.KeepAliveOnce(ctx, 0xa)
		<-events
		stop()
		time.Sleep(time.Second)
		_, _ = c.KeepAliveOnce(ctx, 0xa)
		_, _ = c.Revoke(ctx, 0xa)
		impatient, cancel := context.WithCancel(ctx)
		time.AfterFunc(50*time.Microsecond, cancel)
		_, _ = c.Get(impatient, "k")
		time.Sleep(time.Second)
	}))
}

// oneSide returns the frames of one side of a call: a header, split over two frames, and messages.
func oneSide(header hpack.HeaderField, messages ...[]byte) []byte {
	var out, block bytes.Buffer
	_ = hpack.NewEncoder(&block).WriteField(header)
	framer := http2.NewFramer(&out, nil)
	_ = framer.WriteSettings()
	_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Next(1)})
	_ = framer.WriteContinuation(1, true, block.Bytes())
	for data := range slices.Chunk(slices.Concat(messages...), 7) {
		_ = framer.WriteData(1, false, data)
	}
	return out.Bytes()
}

func requests(path string, messages ...[]byte) []byte {
	return append([]byte(http2.ClientPreface), oneSide(hpack.HeaderField{Name: ":path", Value: path}, messages...)...)
}

func replies(messages ...[]byte) []byte {
	return oneSide(hpack.HeaderField{Name: ":status", Value: "200"}, messages...)
}

func framed(wire []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(wire))), wire...)
}

func encoded(m proto.Message) []byte {
	wire, _ := proto.Marshal(m)
	return framed(wire)
}

// decode gives a decoder both sides in pieces of a given size, and returns each line in brief after its exchange.
func decode(piece int, requests, replies []byte) (lines []string) {
	d := embedded{}.NewDecoder()
	feed := func(side []byte, read func([]byte) []trace.Line) {
		for part := range slices.Chunk(side, piece) {
			for _, l := range read(part) {
				lines = append(lines, fmt.Sprint(l.Exchange, " ", brief(l)))
			}
		}
	}
	feed(requests, d.Requests)
	feed(replies, d.Replies)
	return lines
}

const whole = 1 << 30

func TestCallsReadTheSameHoweverTheyAreSplit(t *testing.T) {
	name, key := []byte("job"), []byte("job/a")
	for _, c := range []struct {
		requests, replies []byte
		want              []string
	}{
		{
			requests("/etcdserverpb.Lease/LeaseKeepAlive", encoded(&pb.LeaseKeepAliveRequest{ID: 1}), encoded(&pb.LeaseKeepAliveRequest{ID: 2})),
			replies(encoded(&pb.LeaseKeepAliveResponse{ID: 1, TTL: 5}), encoded(&pb.LeaseKeepAliveResponse{ID: 2, TTL: 6})),
			[]string{
				"1 heartbeat LeaseKeepAlive [lease 1]: keep-alive lease 1", "2 heartbeat LeaseKeepAlive [lease 2]: keep-alive lease 2",
				"1 answer [lease 1]: lease 1, TTL 5 s", "2 answer [lease 2]: lease 2, TTL 6 s",
			},
		},
		{
			requests("/etcdserverpb.Watch/Watch"), replies(encoded(&pb.WatchResponse{Canceled: true, CompactRevision: 4})),
			[]string{"0 notification []: watch 0 cancelled: compacted at revision 4"},
		},
		{
			requests("/etcdserverpb.Watch/Watch"), oneSide(hpack.HeaderField{Name: "grpc-status", Value: "14"}),
			[]string{"0 failure []: (error) Unavailable (ends the Watch)"},
		},
		{
			requests("/v3lockpb.Lock/Lock", encoded(&v3lockpb.LockRequest{Name: name, Lease: 10})), replies(encoded(&v3lockpb.LockResponse{Key: key})),
			[]string{"1 command Lock [job/a]: lock job lease a", "1 answer [job/a]: locked job/a"},
		},
		{
			requests("/v3electionpb.Election/Resign", encoded(&v3electionpb.ResignRequest{Leader: &v3electionpb.LeaderKey{Key: key}})),
			replies(encoded(&v3electionpb.ResignResponse{})), []string{"1 command Resign [job/a]: resign job/a", "1 answer []: OK"},
		},
		{
			requests("/their.Service/Frob", framed([]byte("?"))), replies(framed(nil)),
			[]string{"1 command Frob []: Frob", "1 answer []: OK"},
		},
	} {
		assert.Equal(t, c.want, decode(whole, c.requests, c.replies))
		assert.Equal(t, c.want, decode(1, c.requests, c.replies))
	}
}

func TestBytesThatAreNotGRPCAreUnreadable(t *testing.T) {
	const txn = "/etcdserverpb.KV/Txn"
	deep := &pb.TxnRequest{}
	for range maxNesting {
		deep = &pb.TxnRequest{Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestTxn{RequestTxn: deep}}}}
	}
	for name, sent := range map[string][]byte{
		"HTTP/1.1":       []byte("GET /health HTTP/1.1\r\n\r\n"),
		"a huge frame":   []byte(http2.ClientPreface + "\xff\xff\xff\x00\x00\x00\x00\x00\x01"),
		"a bad header":   []byte(http2.ClientPreface + "\x00\x00\x01\x01\x04\x00\x00\x00\x01\x80"),
		"no such stream": []byte(http2.ClientPreface + "\x00\x00\x01\x00\x00\x00\x00\x00\x01x"),
		"a huge message": requests(txn, []byte("\x00\xff\xff\xff\xff")),
		"compression":    requests(txn, []byte("\x01\x00\x00\x00\x00")),
		"not protobuf":   requests(txn, framed([]byte{0xff})),
		"deep nesting":   requests(txn, encoded(deep)),
	} {
		lines := decode(whole, sent, nil)
		require.Len(t, lines, 1, name)
		assert.Contains(t, lines[0], " unreadable []: (", name)
	}
}

// FuzzDecoder checks that any bytes give lines, and the same lines byte by byte unless some are unreadable.
// It takes them as two sides of a connection, and as a request to each method and its reply.
func FuzzDecoder(f *testing.F) {
	put := &pb.RequestOp{Request: &pb.RequestOp_RequestPut{RequestPut: &pb.PutRequest{Key: []byte("k"), Lease: 1}}}
	txn := encoded(&pb.TxnRequest{Compare: []*pb.Compare{{Key: []byte("a"), RangeEnd: []byte("c")}}, Success: []*pb.RequestOp{put}})
	event := encoded(&pb.WatchResponse{Events: []*mvccpb.Event{{}}})
	f.Add(requests("/etcdserverpb.KV/Txn", txn), replies(encoded(&pb.TxnResponse{Succeeded: true})))
	f.Add(requests("/etcdserverpb.Watch/Watch", framed(nil)), replies(event))
	f.Add(txn[messageHeaderSize:], event[messageHeaderSize:])
	methods := strings.Fields(`etcdserverpb.KV/Txn etcdserverpb.KV/RangeStream etcdserverpb.Watch/Watch
		etcdserverpb.Lease/LeaseLeases v3electionpb.Election/Campaign v3electionpb.Election/Observe`)
	f.Fuzz(func(t *testing.T, sent, received []byte) {
		lines, split := decode(whole, sent, received), decode(1, sent, received)
		if !slices.ContainsFunc(slices.Concat(lines, split), func(l string) bool { return strings.Contains(l, " unreadable ") }) {
			assert.Equal(t, lines, split)
		}
		request := requests("/"+methods[0], framed(received))[len(http2.ClientPreface):]
		assert.False(t, embedded{}.IsChatter(append(request, sent...)))
		assert.NotPanics(t, func() { embedded{}.IsChatter(sent) })
		for _, method := range methods {
			assert.Len(t, decode(whole, requests("/"+method, framed(sent)), replies(framed(received))), 2)
		}
	})
}
