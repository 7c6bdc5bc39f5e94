// Package loop is the scheduler. It runs one event at a time in a fixed order
// and, on simulated time, waits between events until every other goroutine is blocked.
package loop

import (
	"container/heap"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Forever is a time that never comes.
const Forever = time.Duration(math.MaxInt64)

// eventsAtOnce is how many events are allocated together.
const eventsAtOnce = 32

// A Loop owns the order of a case. Events and Actors run one at a time, so the
// state that only they touch needs no lock.
type Loop struct {
	start     time.Time
	monotonic bool // start has such a reading, which only a bubble on the stock runtime does not give
	settle    func()
	// Settled, if not nil, is called before each event is picked, when all else is blocked.
	// It reports whether it did anything that may have woken a goroutine.
	Settled func() bool
	steps   *atomic.Int64
	wake    chan struct{} // an event has been posted
	yield   chan struct{} // an actor gives up its turn
	quit    chan struct{} // closed when Run returns

	mu     sync.Mutex // guards the rest
	events queue
	posted uint64
	spare  []Event // allocated together
	// asleep says that Run may be waiting, and woken that it has since been sent a wake.
	asleep, woken bool
}

// New returns a loop whose time starts now. It calls settle before it picks
// each event, and counts events in steps.
func New(settle func(), steps *atomic.Int64) *Loop {
	start := time.Now()
	return &Loop{
		start: start, monotonic: start != start.Round(0),
		settle: settle, steps: steps,
		wake: make(chan struct{}, 1), yield: make(chan struct{}), quit: make(chan struct{}),
	}
}

// Now is the time since the loop was made.
func (l *Loop) Now() time.Duration {
	if l.monotonic {
		return time.Since(l.start)
	}
	return time.Duration(time.Now().UnixNano() - l.start.UnixNano()) // in half the time of Since
}

// Run runs events until done reports true, then ends the actors that are left.
func (l *Loop) Run(done func() bool) {
	defer close(l.quit)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !done() {
		l.settle()
		if l.Settled != nil && l.Settled() {
			l.settle()
		}
		event, wait := l.next()
		if event != nil {
			l.steps.Add(1)
			event.run()
			continue
		}
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-l.wake:
		}
	}
}

// next returns the first event that is due, or else how long to wait for one.
func (l *Loop) next() (*Event, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.woken {
		select {
		case <-l.wake: // whatever it announced is in the queue
		default:
		}
	}
	l.asleep, l.woken = true, false
	now := l.Now()
	for len(l.events) > 0 {
		first := l.events[0]
		opens := first.source.opens()
		switch {
		case first.run == nil || opens == Forever:
			heap.Pop(&l.events)
		case first.at > now:
			return nil, first.at - now
		case opens > now:
			first.at = opens
			heap.Fix(&l.events, 0)
		default:
			heap.Pop(&l.events)
			l.asleep = false
			return first, 0
		}
	}
	return nil, time.Hour
}

// A Gate holds back the events of a process that is paused, stalled or dead.
// Only events and actors may use it.
type Gate struct{ until time.Duration }

// Shut holds events until the given time, or drops them if that is Forever. It
// never makes the gate open sooner. Held events keep their order, and run before
// the events that fall due as the gate opens.
func (g *Gate) Shut(until time.Duration) { g.until = max(g.until, until) }

// Until is when the gate opens, or opened.
func (g *Gate) Until() time.Duration { return g.until }

// A Source posts events. Events that fall due together run in the order of their
// sources' ranks, so that the order does not depend on which goroutine posted
// first. Events of one rank run in the order in which they were posted.
type Source struct {
	loop *Loop
	rank Rank
	gate *Gate
}

// A Rank orders sources. It must not depend on goroutine scheduling.
type Rank [6]int32

// Source returns a source whose events wait for gate, which may be nil.
func (l *Loop) Source(rank Rank, gate *Gate) *Source { return &Source{l, rank, gate} }

// opens is when the source's gate opens, or opened.
func (s *Source) opens() time.Duration {
	if s.gate == nil {
		return 0
	}
	return s.gate.until
}

// After has f run d from now. Any goroutine may call it.
func (s *Source) After(d time.Duration, f func()) *Event { return s.At(s.loop.Now()+max(d, 0), f) }

// Turn blocks the calling goroutine until the source's turn in this instant, or
// the end of the loop. It puts in order goroutines that timers have woken together.
func (s *Source) Turn() {
	turn := make(chan struct{})
	s.After(0, func() { close(turn) })
	select {
	case <-turn:
	case <-s.loop.quit:
	}
}

// At has f run at the given time. Any goroutine may call it.
func (s *Source) At(at time.Duration, f func()) *Event {
	l := s.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.spare) == 0 {
		l.spare = make([]Event, eventsAtOnce)
	}
	event := &l.spare[0]
	l.spare = l.spare[1:]
	l.posted++
	*event = Event{at: at, due: at, source: s, seq: l.posted, run: f}
	heap.Push(&l.events, event)
	if l.asleep && !l.woken {
		l.woken = true
		l.wake <- struct{}{}
	}
	return event
}
