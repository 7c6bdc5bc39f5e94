package survey

import (
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/schedule"
)

// A Surveyor surveys one case. Any goroutine may use it, and a nil Surveyor does nothing.
type Surveyor struct {
	loop    *loop.Loop
	origin  time.Duration // the loop's time at which the history began
	servers []Server
	// ownResource says that the resource is the protocol's own, and is reached by the lock's links.
	ownResource bool

	mu      sync.Mutex
	nodes   map[string]*node // nil until the history begins, and once the faults have stopped
	steps   []Step
	packets []packet
}

// A Server is one of the case's servers. Decoding is nil if it has no decoder.
type Server struct {
	Host     *network.Host
	Decoding driver.Decoding
}

// A node is what the injector would have counted on one node.
type node struct {
	name    string
	visits  map[schedule.Anchor][]int // how many there have been, by round
	sent    []int                     // its requests, by server
	points  int
	pointAt time.Duration // of the last
	holders map[int]bool  // by worker
	// calls has the visit of each call that is out, oldest first. rest is its latest visit outside a call.
	calls []*mark
	rest  *mark
}

// A mark is a visit, and the node's counts at that time.
type mark struct {
	Visit
	worker int
	call   string
	sent   []int
	points int
}

// New returns a Surveyor.
func New(l *loop.Loop, ownResource bool) *Surveyor {
	return &Surveyor{loop: l, ownResource: ownResource}
}

// now is the time in the history.
func (s *Surveyor) now() time.Duration { return s.loop.Now() - s.origin }

// AddServer adds the next server. The last is the built-in resource.
func (s *Surveyor) AddServer(server Server) {
	if s != nil {
		s.servers = append(s.servers, server)
	}
}

// Start begins the history.
func (s *Surveyor) Start(names []string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	s.origin, s.nodes = s.loop.Now(), map[string]*node{}
	for _, name := range names {
		s.nodes[name] = &node{name: name, visits: map[schedule.Anchor][]int{}, sent: make([]int, len(s.servers)), holders: map[int]bool{}}
	}
	s.mu.Unlock()
	for _, name := range names {
		s.Reach(name, 0, schedule.AtStart, 1)
	}
}

// Stop is called when no more faults can fire.
func (s *Surveyor) Stop() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes = nil
}

// with calls f on the named node, if that is being surveyed.
func (s *Surveyor) with(name string, f func(*node)) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes[name] != nil {
		f(s.nodes[name])
	}
}

// Reach notes that a worker has reached an anchor.
func (s *Surveyor) Reach(name string, worker int, anchor schedule.Anchor, round int) {
	if anchor == schedule.AtWaiting { // it is inside the visit to acquire
		return
	}
	s.with(name, func(n *node) {
		m := &mark{Visit: n.visit(anchor, round, s.now()), worker: worker, sent: slices.Clone(n.sent), points: n.points}
		if schedule.IsCall(anchor) {
			n.calls = append(n.calls, m)
		} else {
			n.rest = m
		}
		if anchor == schedule.AtGrant {
			n.holders[worker] = true
		}
		s.add(n, m, Step{Kind: Anchor})
	})
}

func (n *node) visit(anchor schedule.Anchor, round int, now time.Duration) Visit {
	for len(n.visits[anchor]) < round {
		n.visits[anchor] = append(n.visits[anchor], 0)
	}
	n.visits[anchor][round-1]++
	v := Visit{Anchor: anchor, Round: round, At: now}
	for _, count := range n.visits[anchor][round-1:] {
		v.Number += count
	}
	return v
}

// Enter names the call whose anchor a worker has just reached.
func (s *Surveyor) Enter(name string, worker int, call string) {
	s.with(name, func(n *node) {
		for _, m := range n.calls {
			if m.worker == worker {
				m.call = call
			}
		}
	})
}

// Leave notes that a worker's call has returned. stillHolds is false if it ended a hold.
func (s *Surveyor) Leave(name string, worker int, stillHolds bool) {
	s.with(name, func(n *node) {
		i := slices.IndexFunc(n.calls, func(m *mark) bool { return m.worker == worker })
		if i < 0 {
			return
		}
		s.add(n, n.calls[i], Step{Kind: Return})
		n.calls = slices.Delete(n.calls, i, i+1)
		if !stillHolds {
			delete(n.holders, worker)
		}
	})
}

// add adds a step that counts from m, and returns its index.
func (s *Surveyor) add(n *node, m *mark, step Step) int {
	step.Node, step.At, step.From, step.Call, step.Holding = n.name, s.now(), m.Visit, m.call, len(n.holders) > 0
	s.steps = append(s.steps, step)
	return len(s.steps) - 1
}

// markFor returns the visit to count from, for traffic with the built-in resource or for any other.
func (s *Surveyor) markFor(n *node, store bool) *mark {
	for _, m := range slices.Backward(n.calls) {
		if store == (schedule.CallsResource(m.Anchor) && !s.ownResource) {
			return m
		}
	}
	return n.rest
}

// Point is called on a node's goroutine at each of its points.
func (s *Surveyor) Point(name string) {
	s.with(name, func(n *node) {
		n.points++
		site := callerSite()
		if site.place != "" {
			m := s.markFor(n, false)
			s.add(n, m, Step{
				Kind: Point, Point: n.points - m.points, Site: site.place, ReadsClock: site.readsClock, AfterPoint: n.pointAt == s.now(),
			})
		}
		n.pointAt = s.now()
	})
}
