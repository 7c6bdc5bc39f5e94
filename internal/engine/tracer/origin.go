package tracer

import (
	"context"
	"runtime/pprof"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/trace"
)

// A Call is one call by a worker to its lock or its resource.
type Call struct {
	Node, Client, Lock string
	Name               trace.Call
	// Worker is the client's index in its node.
	Worker int
	// Op is its index in the history, or trace.None.
	Op int
	// Server is set if the call talks to that server alone, and no other kind of call does.
	Server string
	// SharesClient says that the node's workers may use one connection.
	SharesClient bool
	// Stack is set if the call is made in a child process. Only the loop may call it.
	Stack func() []Frame

	from, to  time.Duration // in the loop's time
	lastStep  int           // the loop's step in which it returned
	goroutine string
	// answeredAt is when the last answer to its requests so far arrived.
	answeredAt time.Duration
	// inDoubt says that one of its requests may have been another call's, or one of another's its own.
	inDoubt bool
}

// wasOut reports whether c had yet to return when p was written. In the step of its return that is a race, so it counts as over.
func (c *Call) wasOut(p *packet) bool {
	writer, known := p.Writer.(goroutine)
	if known && p.Written == c.to {
		return writer.step < c.lastStep
	}
	return p.Written < c.to
}

// Enter is called on the goroutine that is about to make a call, and returns the function to call afterwards.
// It labels the goroutine. Each that the call starts inherits the label, and so can be traced back to it.
func (t *Tracer) Enter(call Call) (leave func()) {
	if t == nil {
		return func() {}
	}
	c := call // only now on the heap
	c.from, c.to, c.goroutine = t.loop.Now(), history.Never, currentHeader().id
	t.mu.Lock()
	t.calls = append(t.calls, &c)
	number := len(t.calls)
	t.mu.Unlock()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(labelKey, strconv.Itoa(number))))
	return func() {
		pprof.SetGoroutineLabels(context.Background())
		t.mu.Lock()
		defer t.mu.Unlock()
		c.to, c.lastStep = t.loop.Now(), int(t.steps.Load())
	}
}

// Hand runs give, in which the loop gives a worker's pending call to a child process. What the process then writes is for that call.
func (t *Tracer) Hand(node string, worker int, give func()) {
	if t != nil {
		t.handed.Store(t.pendingCall(node, worker))
		defer t.handed.Store(nil)
	}
	give()
}

// pendingCall returns the call that a worker is in, or nil.
func (t *Tracer) pendingCall(node string, worker int) *Call {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range slices.Backward(t.calls) {
		if c.Node == node && c.Worker == worker && c.to == history.Never {
			return c
		}
	}
	return nil
}

// Writer implements network.Observer. Any goroutine may call it.
func (t *Tracer) Writer() any {
	g := currentHeader()
	g.source, g.step, g.handed = t.callerSource(), int(t.steps.Load()), t.handed.Load()
	return g
}

// findOrigins sets the Origin of each message.
func (t *Tracer) findOrigins(messages []trace.Message, packets []*packet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var out []*Call // the calls that have begun, and had not ended before the packet in hand
	upcoming, known := t.calls, newOwners()
	for i, p := range packets {
		writer, _ := p.Writer.(goroutine)
		if writer.handed != nil {
			known.note(&messages[i], writer.handed.Client)
		}
	}
	for i := range messages {
		m, p := &messages[i], packets[i]
		for len(upcoming) > 0 && upcoming[0].from <= p.Written {
			out, upcoming = append(out, upcoming[0]), upcoming[1:]
		}
		out = slices.DeleteFunc(out, func(c *Call) bool { return c.to < p.Written })
		switch {
		case m.Reply && m.Pair != trace.None:
			m.Origin = messages[m.Pair].Origin
			m.Source = nil
		case m.Reply || m.Kind == trace.Close:
			m.Origin = trace.Origin{Client: m.Node, Op: trace.None}
		default:
			m.Origin = t.originOf(messages, i, p, out, known)
		}
	}
	markRepeats(messages)
}

// labelled returns the call that a goroutine is in or was started by, or nil.
func (t *Tracer) labelled(g goroutine) *Call {
	if g.label == 0 || g.label > len(t.calls) {
		return nil
	}
	return t.calls[g.label-1]
}

// originOf works out who sent request i. out has the calls that were pending then.
func (t *Tracer) originOf(messages []trace.Message, i int, p *packet, out []*Call, known owners) trace.Origin {
	m := &messages[i]
	writer, _ := p.Writer.(goroutine)
	starter := t.labelled(writer)
	if starter != nil && starter.Node != m.Node {
		starter = nil // the goroutine of a package variable
	}
	origin := trace.Origin{Client: m.Node, Call: trace.Background, Op: trace.None, Source: writer.source}
	if starter != nil {
		origin.Client = starter.Client
	}
	// A goroutine that runs none of the lock's code, or that Open started, may write for any call.
	ownErrand := len(writer.source) > 0 && starter != nil && starter.Name != trace.Open
	var call *Call
	switch {
	case writer.handed != nil:
		call = writer.handed
	case starter != nil && starter.goroutine == writer.id:
		call = starter
	case ownErrand && starter.wasOut(p):
		call = starter
	case ownErrand:
		origin.Op = starter.Op
	case starter != nil || len(writer.source) == 0:
		call, origin.Unsure = t.likeliestCall(m, p, starter, out, known)
	}
	if call != nil {
		origin.Client, origin.Call, origin.Op = call.Client, call.Name, call.Op
		call.note(m, messages)
	} else if m.Pair != trace.None {
		known.noteAnswer(m, &messages[m.Pair])
	}
	if len(origin.Source) == 0 {
		origin.Source = t.waitingSource(p.goroutines, m.Node, call)
	}
	return origin
}

// waitingSource returns the source of the goroutine that waits in a client for a request's answer: one
// of call's or, if that is nil, the one that the node's latest call started.
func (t *Tracer) waitingSource(all []goroutine, node string, call *Call) []string {
	var best goroutine
	for _, g := range all {
		starter := t.labelled(g)
		if starter == nil || starter.Node != node || len(g.source) == 0 {
			continue
		}
		background := call == nil && starter.goroutine != g.id && g.inClient
		deeper := g.inClient && !best.inClient
		fits, better := starter == call || background, g.label > best.label || deeper
		if fits && better {
			best = g
		}
	}
	return best.source
}
