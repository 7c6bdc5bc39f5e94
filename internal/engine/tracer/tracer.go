// Package tracer makes the trace of a case. It keeps each packet, who wrote it and what
// each server held after it, and decodes all that once the case is over. The lock cannot
// tell that it is there, unless the Plan intervenes.
package tracer

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/trace"
)

// A Plan is what a replay does beyond keeping the messages. It names what an earlier run of the same schedule traced.
type Plan struct {
	// Inspect reads the servers' state, on simulated time.
	Inspect bool
	// Locate has the requests whose Source is wanted even if the client writes from a goroutine of its own.
	Locate []trace.Ref
	Intervention
}

// An Intervention makes a replay differ from the run that it repeats.
type Intervention struct {
	// Withhold has requests that are not to reach their server, which ends the connection instead.
	// Nor do the same bytes, when their node sends them again.
	Withhold []trace.Ref
	// Delay has requests that are to be held up.
	Delay []Delay
	// Remove has entries to take off their servers. It needs Inspect.
	Remove []Removal
}

// Size counts the requests and the entries that i touches.
func (i Intervention) Size() int { return len(i.Withhold) + len(i.Delay) + len(i.Remove) }

// A Delay holds a request, and what follows it on its connection, until some time in the history.
type Delay struct {
	trace.Ref
	Until time.Duration
}

// A Removal takes an entry off a server at some time in the history.
type Removal struct {
	Server string
	Entry  trace.Entry
	At     time.Duration
}

// A Server is one of the case's servers.
type Server struct {
	Host *network.Host
	// Members has the names of its members, if it is in a topology.
	Members []string
	// Decoding and Inspector are nil for a server that lacks them.
	Decoding  driver.Decoding
	Inspector driver.Inspector
	Fail      func(error)
}

// A Tracer traces one case. Only the loop may use it, unless a method says otherwise.
// A nil Tracer does nothing.
type Tracer struct {
	plan    Plan
	loop    *loop.Loop
	servers []*server
	// atWork reports whether a node has a worker that is not done, or is the probe.
	atWork func(node string) bool

	started bool
	origin  time.Duration // the loop's time at which the history began
	packets []*packet
	// withheld has the requests of the plan's Withhold that have come so far.
	withheld []*network.Message
	// Intervened counts the requests that were withheld or delayed, and the entries that were removed.
	Intervened int

	steps  atomic.Int64         // of the loop
	handed atomic.Pointer[Call] // see Hand
	mu     sync.Mutex           // guards the rest
	calls  []*Call
	stacks map[string][]string // the lock's frames, by program counters
}

// A packet is what one side wrote at one instant.
type packet struct {
	*network.Message
	server *server
	// due is when it was about to leave.
	due time.Duration
	// idle says that the history had not begun, or that its node had no more to do.
	idle bool
	// goroutines has the whole program's, if the packet is one to locate, or is contested.
	goroutines []goroutine
}

// New returns the tracer of a case.
func New(plan Plan, l *loop.Loop, atWork func(node string) bool) *Tracer {
	showLabels()
	return &Tracer{plan: plan, loop: l, atWork: atWork, stacks: map[string][]string{}}
}

// AddServer adds the next server.
func (t *Tracer) AddServer(s Server) {
	if t == nil {
		return
	}
	if !t.plan.Inspect {
		s.Inspector = nil
	}
	t.servers = append(t.servers, &server{Server: s, name: s.Host.Name})
}

// Start begins the history. The removals are events of source.
func (t *Tracer) Start(source *loop.Source) {
	if t == nil {
		return
	}
	t.started, t.origin = true, t.loop.Now()
	t.Touch(nil)
	for _, r := range t.plan.Remove {
		source.After(r.At, func() { t.remove(r) })
	}
}

// now is the time in the history.
func (t *Tracer) now() time.Duration { return t.since(t.loop.Now()) }

// since turns the loop's time into the history's.
func (t *Tracer) since(at time.Duration) time.Duration {
	if at == loop.Forever {
		return history.Never
	}
	return at - t.origin
}

// serverAt returns the server that a host is.
func (t *Tracer) serverAt(host *network.Host) *server {
	i := slices.IndexFunc(t.servers, func(s *server) bool { return s.Host == host })
	return t.servers[i]
}

// Leaving implements network.Observer.
func (t *Tracer) Leaving(m *network.Message) {
	far, internal := m.Server()
	s := t.serverAt(far)
	// A reply shows that the server has taken a step, unless that is the one just read.
	if m.Reply && s.readAt < t.now() {
		s.stale = true
	}
	if internal {
		return
	}
	p := &packet{Message: m, server: s, due: t.now(), idle: !t.started || !t.atWork(m.Conn.Node())}
	if t.among(t.plan.Locate, m) || t.isContested(p) {
		p.goroutines = append(t.childThreads(m.Conn.Node()), allGoroutines()...)
	}
	for _, delay := range t.plan.Delay {
		if t.among([]trace.Ref{delay.Ref}, m) {
			t.Intervened++
			m.Conn.Hold(network.Requests, t.origin+delay.Until)
		}
	}
	t.packets = append(t.packets, p)
}

// Arriving implements network.Observer.
func (t *Tracer) Arriving(m *network.Message) bool {
	if t.among(t.plan.Withhold, m) {
		t.withheld = append(t.withheld, m)
	}
	repeats := func(first *network.Message) bool {
		sameLink := first.Conn.Node() == m.Conn.Node() && first.Conn.Server() == m.Conn.Server()
		return sameLink && !m.Reply && bytes.Contains(m.Data, first.Data)
	}
	if slices.ContainsFunc(t.withheld, repeats) {
		t.Intervened++
		return false
	}
	far, fromMember := m.Server()
	s := t.serverAt(far)
	s.stale = s.stale || fromMember || !m.Reply
	if !fromMember && !m.Reply {
		s.arrived = m
	}
	if !fromMember && !m.Reply && m.Data != nil {
		s.latest = m
	}
	return true
}

// among reports whether m is one of the named requests.
func (t *Tracer) among(refs []trace.Ref, m *network.Message) bool {
	ref := trace.Ref{Node: m.Conn.Node(), Server: m.Conn.Server(), Sent: t.since(m.Written), Size: len(m.Data)}
	return t.started && !m.Reply && slices.Contains(refs, ref)
}

// Trace ends the tracing, and returns the trace. ops are the history's.
func (t *Tracer) Trace(ops []history.Op) trace.Trace {
	if t == nil {
		return trace.Trace{}
	}
	t.Settled()
	t.started = false
	messages, packets := t.decode(ops)
	t.findOrigins(messages, packets)
	out := trace.Trace{Messages: messages}
	t.addState(&out, packets, ops)
	return withoutChatter(out, packets)
}
