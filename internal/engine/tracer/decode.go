package tracer

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// Address matches what Node.Addr returns, which differs from case to case. A member's address does not.
var Address = regexp.MustCompile(`127\.(0|\d{3})(\.\d+){2}:\d+`)

// A Stream is the decoding of one connection.
type Stream struct {
	decoder  trace.Decoder // nil if the server has none, or once it has failed
	requests map[int64]int // the index of each request, by exchange
}

// decode returns every message in the order of its writing, and the packet that each was in.
func (t *Tracer) decode(ops []history.Op) (messages []trace.Message, packets []*packet) {
	slices.SortStableFunc(t.packets, func(a, b *packet) int { return cmp.Compare(a.Written, b.Written) })
	crashed := map[string]time.Duration{}
	for _, op := range ops {
		if op.Fault == history.FaultCrash {
			crashed[op.Client] = op.Call
		}
	}
	streams := map[*network.Conn]*Stream{}
	for number, p := range t.packets {
		s := streams[p.Conn]
		if s == nil {
			s = NewStream(p.server.Decoding)
			streams[p.Conn] = s
		}
		crash, dead := crashed[p.Conn.Node()]
		unsent := p.Left == loop.Forever && !p.Reply && dead && crash <= p.due+time.Microsecond
		for _, line := range s.Read(p.Message) {
			line.Text = text.Shorten(trace.OneLine(Address.ReplaceAllString(line.Text, "server")), trace.MaxText)
			if len(line.Keys) > trace.MaxKeys {
				line.Keys = slices.Clone(line.Keys[:trace.MaxKeys])
			}
			messages = append(messages, trace.Message{
				Line: line, Node: p.Conn.Node(), Server: p.server.name, Member: p.Conn.Member(), Conn: p.Conn.Number(), Reply: p.Reply,
				Packet: number + 1, Size: len(p.Data), Sent: t.since(p.Written), Arrived: t.since(p.Arrived),
				Unsent: unsent, Resent: p.Resent, Pair: trace.None,
			})
			packets = append(packets, p)
			s.pair(messages)
		}
	}
	return messages, packets
}

// NewStream returns the Stream of a new connection. decoding is nil for a server that has no decoder.
func NewStream(decoding driver.Decoding) *Stream {
	out := &Stream{requests: map[int64]int{}}
	if decoding != nil {
		out.decoder = decoding.NewDecoder()
	}
	return out
}

// Read returns the lines of a packet. A decoder that panics has lost its place, so
// the rest of its connection is unreadable.
func (s *Stream) Read(p *network.Message) (lines []trace.Line) {
	defer func() {
		if recover() != nil {
			s.decoder, lines = nil, []trace.Line{trace.UnreadableLine(p.Data)}
		}
	}()
	switch {
	case p.Data == nil:
		return []trace.Line{{Kind: trace.Close, Text: "(the connection ends)"}}
	case s.decoder == nil:
		return []trace.Line{trace.UnreadableLine(p.Data)}
	case p.Reply:
		return s.decoder.Replies(p.Data)
	}
	return s.decoder.Requests(p.Data)
}

// pair joins the last of messages to its request, if it is an answer.
func (s *Stream) pair(messages []trace.Message) {
	last := len(messages) - 1
	m := &messages[last]
	if m.Exchange == 0 {
		return
	}
	if !m.Reply {
		s.requests[m.Exchange] = last
		return
	}
	request, known := s.requests[m.Exchange]
	if !known {
		return
	}
	m.Pair = request
	if messages[request].Pair == trace.None {
		messages[request].Pair = last
	}
}

// markRepeats marks each request that repeats one of the same call which had no answer, on another connection.
func markRepeats(messages []trace.Message) {
	type request struct {
		client, server, text string
		op                   int
	}
	latest := map[request]*trace.Message{}
	for i := range messages {
		m := &messages[i]
		if m.Kind != trace.Command && m.Kind != trace.Query {
			continue
		}
		key := request{m.Client, m.Server, m.Text, m.Op}
		before := latest[key]
		if before != nil && before.Conn != m.Conn {
			m.Resent = m.Resent || before.Pair == trace.None || messages[before.Pair].Arrived > m.Sent
		}
		latest[key] = m
	}
}

// withoutChatter drops what was sent before the history began, and the heartbeats and the redials of nodes
// that have no more to do, which go on for as long as the case does. It keeps whatever changed an entry.
func withoutChatter(t trace.Trace, packets []*packet) trace.Trace {
	keep := make([]bool, len(t.Messages))
	for _, c := range t.Changes {
		if c.By != trace.None {
			keep[c.By] = true
		}
	}
	newIndex := map[int]int{trace.None: trace.None}
	var kept []trace.Message
	for i, m := range t.Messages {
		answers := m.Reply && m.Pair != trace.None
		matters := m.Kind != trace.Heartbeat && m.Kind != trace.Handshake && m.Sent >= 0
		if answers {
			keep[i] = keep[m.Pair]
		} else {
			keep[i] = keep[i] || matters || !packets[i].idle
		}
		newIndex[i] = trace.None
		if keep[i] {
			newIndex[i], kept = len(kept), append(kept, m)
		}
	}
	for i := range kept {
		kept[i].Pair = newIndex[kept[i].Pair]
	}
	for i := range t.Changes {
		t.Changes[i].By = newIndex[t.Changes[i].By]
	}
	t.Messages = kept
	return t
}
