package etcd

import (
	"encoding/binary"
	"path"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/locksim/locksim/internal/trace"
)

const (
	// messageHeaderSize is that of gRPC's flag for compression and its length.
	messageHeaderSize = 5
	maxMessageSize    = 64 << 20
	// maxNesting bounds messages within messages. A transaction within another takes two.
	maxNesting = 64
)

// A call is one gRPC call, which is one stream of HTTP/2.
type call struct {
	name    string                        // of its method, such as Txn
	method  protoreflect.MethodDescriptor // nil for a method that is not linked in
	streams bool                          // the client may send many requests

	requests, replies messageReader
	exchanges         *int64          // the connection's count
	waiting           []int64         // the exchanges that are answered in order, oldest first
	cancels           map[int64]int64 // the exchanges that cancel a watch, by its id
}

// newCall takes a path such as /etcdserverpb.KV/Txn.
func newCall(methodPath string, exchanges *int64) *call {
	c := &call{name: trace.Word(path.Base(methodPath)), exchanges: exchanges, cancels: map[int64]int64{}}
	fullName := strings.ReplaceAll(strings.TrimPrefix(methodPath, "/"), "/", ".")
	if len(fullName) <= trace.MaxWord {
		found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(fullName))
		c.method, _ = found.(protoreflect.MethodDescriptor)
	}
	c.streams = c.method != nil && c.method.IsStreamingClient()
	return c
}

// parse returns a request or a reply of the call's method, or nil if the method is not known.
func (c *call) parse(wire []byte, side func(protoreflect.MethodDescriptor) protoreflect.MessageDescriptor) (proto.Message, error) {
	if c.method == nil {
		return nil, nil
	}
	kind, err := protoregistry.GlobalTypes.FindMessageByName(side(c.method).FullName())
	if err != nil {
		return nil, err
	}
	message := kind.New().Interface()
	return message, proto.UnmarshalOptions{RecursionLimit: maxNesting}.Unmarshal(wire, message)
}

func (c *call) request(wire []byte, compressed bool) trace.Line {
	line := trace.UnreadableLine(wire)
	message, err := c.parse(wire, protoreflect.MethodDescriptor.Input)
	if err == nil && !compressed {
		line = requestLine(c.name, message)
	}
	watch, _ := message.(*pb.WatchRequest)
	if watch.GetProgressRequest() != nil {
		return line // etcd need not answer
	}
	*c.exchanges++
	line.Exchange = *c.exchanges
	if watch.GetCancelRequest() != nil {
		c.cancels[watch.GetCancelRequest().WatchId] = line.Exchange
	} else {
		c.waiting = append(c.waiting, line.Exchange)
	}
	return line
}

func (c *call) reply(wire []byte, compressed bool) trace.Line {
	line := trace.UnreadableLine(wire)
	message, err := c.parse(wire, protoreflect.MethodDescriptor.Output)
	if err == nil && !compressed {
		line = replyLine(message)
	}
	watch, isWatch := message.(*pb.WatchResponse)
	switch {
	case !isWatch || watch.Created:
		line.Exchange = c.answer()
	case watch.Canceled:
		line.Exchange = c.cancels[watch.WatchId]
		delete(c.cancels, watch.WatchId)
	}
	if line.Exchange == 0 && line.Kind != trace.Unreadable {
		line.Kind = trace.Notification
	}
	return line
}

// answer returns the exchange that the next answer belongs to, or zero.
func (c *call) answer() (exchange int64) {
	if len(c.waiting) > 0 {
		exchange, c.waiting = c.waiting[0], c.waiting[1:]
	}
	return exchange
}

// fail describes the error that ends a call. It answers the oldest request that was waiting.
func (c *call) fail(reason string) []trace.Line {
	line := trace.Line{Kind: trace.Failure, Text: "(error) " + reason, Exchange: c.answer()}
	line.TimedOut = strings.Contains(reason, rpctypes.ErrTimeout.Error())
	if line.Exchange == 0 {
		line.Text += " (ends the " + c.name + ")"
	}
	c.waiting = nil
	return []trace.Line{line}
}

// A messageReader reads the messages in one direction of a call, however they are split.
type messageReader struct {
	buffer []byte
	lost   bool // it has met bytes that are no message
}

// feed returns the line of each message that some data completes.
func (r *messageReader) feed(data []byte, describe func(wire []byte, compressed bool) trace.Line) (lines []trace.Line) {
	r.buffer = append(r.buffer, data...)
	for !r.lost && len(r.buffer) >= messageHeaderSize {
		flag, size := r.buffer[0], binary.BigEndian.Uint32(r.buffer[1:])
		r.lost = flag > 1 || size > maxMessageSize
		end := messageHeaderSize + int(size)
		if r.lost || len(r.buffer) < end {
			break
		}
		lines = append(lines, describe(r.buffer[messageHeaderSize:end], flag == 1))
		r.buffer = r.buffer[end:]
	}
	if r.lost && len(r.buffer) > 0 {
		lines, r.buffer = append(lines, trace.UnreadableLine(r.buffer)), nil
	}
	return lines
}
