package etcd

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"google.golang.org/grpc/codes"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// NewDecoder implements driver.Decoding.
func (embedded) NewDecoder() trace.Decoder {
	return &decoder{requests: newFrameReader(http2.ClientPreface), replies: newFrameReader(""), calls: map[uint32]*call{}}
}

// A decoder reads the gRPC calls of one connection.
type decoder struct {
	requests, replies *frameReader
	calls             map[uint32]*call // by stream
	exchanges         int64
}

func (d *decoder) Requests(packet []byte) []trace.Line {
	return linesOf(d.requests, packet, d.fromClient)
}

func (d *decoder) Replies(packet []byte) []trace.Line {
	return linesOf(d.replies, packet, d.fromServer)
}

func linesOf(r *frameReader, packet []byte, describe func(http2.Frame) []trace.Line) (lines []trace.Line) {
	garbled := r.feed(packet, func(frame http2.Frame) { lines = append(lines, describe(frame)...) })
	if len(garbled) > 0 {
		lines = append(lines, trace.UnreadableLine(garbled))
	}
	return lines
}

func (d *decoder) fromClient(frame http2.Frame) []trace.Line {
	stream := frame.Header().StreamID
	c := d.calls[stream]
	switch frame := frame.(type) {
	case headerBlock:
		if c == nil {
			d.calls[stream] = newCall(frame.path, &d.exchanges)
		}
	case *http2.DataFrame:
		if c == nil {
			return strayData(frame)
		}
		return c.requests.feed(frame.Data(), c.request)
	case *http2.RSTStreamFrame:
		// The call is kept, since its answer may be on the way.
		if c != nil && !c.streams && len(c.waiting) > 0 {
			return []trace.Line{{Kind: trace.Handshake, Verb: "cancel", Text: "(cancels its " + c.name + ")"}}
		}
	}
	return nil
}

func (d *decoder) fromServer(frame http2.Frame) []trace.Line {
	c := d.calls[frame.Header().StreamID]
	switch frame := frame.(type) {
	case headerBlock:
		if c != nil && frame.status != "" && frame.status != "0" {
			return c.fail(statusText(frame.headers))
		}
	case *http2.DataFrame:
		if c == nil {
			return strayData(frame)
		}
		return c.replies.feed(frame.Data(), c.reply)
	case *http2.RSTStreamFrame:
		if c != nil && len(c.waiting) > 0 {
			return c.fail("the stream was reset: " + frame.ErrCode.String())
		}
	case *http2.GoAwayFrame:
		if frame.ErrCode != http2.ErrCodeNo {
			reason := fmt.Sprint("GOAWAY ", frame.ErrCode, " ", trace.Word(string(frame.DebugData())))
			return []trace.Line{{Kind: trace.Notification, Text: reason}}
		}
	}
	return nil
}

// strayData describes data on a stream that was never opened.
func strayData(frame *http2.DataFrame) []trace.Line {
	return []trace.Line{trace.UnreadableLine(frame.Data())}
}

// statusText writes a gRPC error: "NotFound: etcdserver: requested lease not found".
func statusText(h headers) string {
	code, err := strconv.ParseUint(h.status, 10, 32)
	if err != nil {
		code = uint64(codes.Unknown)
	}
	message, err := url.PathUnescape(h.message)
	if err != nil {
		message = h.message
	}
	return strings.TrimSuffix(codes.Code(code).String()+": "+text.Clip(message, trace.MaxText), ": ")
}
