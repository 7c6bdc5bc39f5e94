package survey

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/trace"
)

// A packet is a message between a node and a server. step is the index of its step.
type packet struct {
	*network.Message
	server, step int
}

// Writer implements network.Observer.
func (*Surveyor) Writer() any { return nil }

// Arriving implements network.Observer.
func (*Surveyor) Arriving(*network.Message) bool { return true }

// Leaving implements network.Observer.
func (s *Surveyor) Leaving(m *network.Message) {
	far, internal := m.Server()
	if internal {
		return
	}
	server := slices.IndexFunc(s.servers, func(other Server) bool { return other.Host == far })
	s.with(m.Conn.Node(), func(n *node) {
		from := s.markFor(n, server == len(s.servers)-1)
		step := Step{Kind: Notice, Server: server}
		switch {
		case m.Reply:
		case m.Data == nil:
			step.Kind = Close
		default:
			n.sent[server]++
			step.Kind, step.Sent = Request, slices.Clone(n.sent)
			for i, before := range from.sent {
				step.Sent[i] -= before
			}
		}
		s.packets = append(s.packets, packet{m, server, s.add(n, from, step)})
	})
}

// Steps ends the survey, and returns its steps in order. An answer is no step of its own, and
// neither is a packet that means nothing to an operator, although a request's is counted.
func (s *Surveyor) Steps() []Step {
	if s == nil {
		return nil
	}
	s.Stop()
	type exchange struct {
		conn   *network.Conn
		number int64
	}
	streams := map[*network.Conn]*tracer.Stream{}
	asked := map[exchange]*Step{}
	for _, p := range s.packets {
		if streams[p.Conn] == nil {
			streams[p.Conn] = tracer.NewStream(s.servers[p.server].Decoding)
		}
		step := &s.steps[p.step]
		for _, line := range streams[p.Conn].Read(p.Message) {
			request := asked[exchange{p.Conn, line.Exchange}]
			switch {
			case p.Reply && line.Kind != trace.Notification && line.Kind != trace.Close:
				if request != nil && request.Answer.Kind == "" && request.Line.Exchange == line.Exchange {
					request.Answer = line
				}
			case weight(line.Kind) > weight(step.Line.Kind):
				step.Line = line
				if !p.Reply && line.Exchange != 0 {
					asked[exchange{p.Conn, line.Exchange}] = step
				}
			}
		}
		if p.Arrived != loop.Forever {
			step.Arrived, step.ArrivedAt = true, p.Arrived-s.origin
		}
	}
	return slices.DeleteFunc(s.steps, func(step Step) bool {
		isMessage := step.Kind == Request || step.Kind == Notice
		return isMessage && step.Line.Kind == ""
	})
}

// weight orders the kinds of message by how much they say of what a packet does.
func weight(kind trace.Kind) int {
	return slices.Index([]trace.Kind{
		trace.Close, trace.Notification, trace.Handshake, trace.Unreadable, trace.Query, trace.Heartbeat, trace.Commit, trace.Command,
	}, kind)
}
