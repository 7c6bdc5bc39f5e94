// Package systematic places faults where a lock's own runs show that they could matter.
//
// An [Explorer] runs programs with no fault, reads off each run its [Point]s, and tries each fault at each. It
// reads those runs in turn for the lengths that matter, and for the points at which to place a second fault, and
// so on up to a bound. It knows kinds of fault and kinds of message, and no lock and no bug.
package systematic

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/schedule"
)

// MaxDepth is the most faults that an Explorer places in one case.
const MaxDepth = 3

// variedPrograms is how many programs are run for their options alone.
const variedPrograms = 32

// A wave of cases that feed on one another is short, and any other is bounded only for its memory.
const (
	shortWave = 32
	longWave  = 4096
)

// A Case is a schedule to run.
type Case struct {
	// Schedule is resolved. Depth counts the faults that were placed in it, which are its last.
	Schedule schedule.Schedule
	Depth    int
	// Point is where its last fault strikes, if it has one.
	Point *Point
	// Scout says that later cases depend on this one's Reading.
	Scout bool

	parent *Case
	role   schedule.Role // of its program
	rank   int
	// varies says that it is to be run with other policies, and moments has those at which its fault is also to end.
	varies  bool
	moments []Moment
	// ends is the length of its fault, if that was read off another run.
	ends *Length
	// returns is when the holder that it pauses has woken and acted.
	returns time.Duration
	broke   bool
	steps   map[string]bool // of its run, if it is a program
}

func (c *Case) last() schedule.Fault { return c.Schedule.Faults[len(c.Schedule.Faults)-1] }

// A placement is a Case that is waiting: one that is ready, or else an effect at a point of a parent's run.
type placement struct {
	of     *Case
	point  *Point // nil if of is the case itself
	effect int16
	rank   int16
	lot    uint32 // orders those of one rank
	timing timing // as for its opening
}

// An Explorer is the state of a systematic search. It is a function of its seed and the Readings that it has been given.
type Explorer struct {
	space schedule.Space
	seed  uint64
	bound int

	first    []*Case
	readers  placement // which waits for the first case to show whether the lock has a shared mode
	queue    queue
	openings []opening // which wait for this depth to be done
	plan     Plan

	known      map[string]bool // the classes and the steps of the points of the runs with no fault
	placed     map[uint64]bool // each point that has its faults, and each doubt that has its policies
	signatures map[uint64]bool
	untilGrant map[pauseSite]time.Duration // how long a pause must last for another node to get in
}

// A pauseSite is a class of point on a node with a given lease.
type pauseSite struct {
	class string
	lease time.Duration
}

// New returns an Explorer that places up to bound faults, from 1 to MaxDepth.
func New(space schedule.Space, seed uint64, bound int) *Explorer {
	e := &Explorer{
		space: space, seed: seed, bound: bound, queue: queue{doublings: singleDoublings},
		known: map[string]bool{}, placed: map[uint64]bool{}, signatures: map[uint64]bool{}, untilGrant: map[pauseSite]time.Duration{},
	}
	example := int(hash(seed) >> 1)
	small := space.Small().Example(example)
	e.first = []*Case{program(space.Plain(0), schedule.Plain), program(small[0].Schedule, small[0].Role)}
	// The other programs take their turn among the faults, in this order, so that even a short search has some of each.
	add := func(c *Case) {
		next := placement{of: c, lot: uint32(e.queue.length)}
		if c.role == schedule.Readers {
			e.readers = next
			return
		}
		e.queue.push(programs, next)
	}
	for _, p := range small[1:] {
		add(program(p.Schedule, p.Role))
	}
	for _, s := range space.Varied(variedPrograms).Example(example) {
		add(program(s, schedule.Varied))
	}
	e.plan.Levels = []Level{{Placements: len(e.first) + e.queue.length}, {}}
	return e
}

func program(s schedule.Schedule, r schedule.Role) *Case {
	return &Case{Schedule: resolved(s), Scout: true, role: r}
}

// resolved returns s with its defaults. An invalid s is returned as it is, and running it gives the error.
func resolved(s schedule.Schedule) schedule.Schedule {
	full, err := schedule.Resolve(s)
	if err != nil {
		return s
	}
	return full
}

// Plan says what the Explorer has planned so far.
func (e *Explorer) Plan() Plan {
	plan := e.plan
	plan.Levels, plan.Clients = slices.Clone(plan.Levels), slices.Clone(plan.Clients)
	return plan
}

// Next returns the next wave of cases, or none once every placement has been given out. Learn must first have been called for each scout so far.
func (e *Explorer) Next() (wave []*Case) {
	if e.first != nil {
		wave, e.first = e.first, nil
		return wave
	}
	for e.queue.length == 0 {
		depth := len(e.plan.Levels) - 1
		e.plan.Levels[depth].Known = true
		if depth == e.bound {
			return nil
		}
		e.deepen()
	}
	size := longWave
	if len(e.plan.Levels) <= 2 {
		size = shortWave
	}
	for range min(size, e.queue.length) {
		wave = append(wave, e.build(e.queue.pop()))
	}
	return wave
}

// build returns the case of a placement.
func (e *Explorer) build(p placement) *Case {
	if p.point == nil {
		return p.of
	}
	s := schedule.Clone(p.of.Schedule)
	chosen := effects(e.space, s, p.point)[p.effect]
	depth := p.of.Depth + 1
	c := &Case{Depth: depth, Scout: depth == 1 || depth < e.bound, parent: p.of, role: p.of.role, Point: p.point, rank: int(p.rank)}
	if depth == 1 {
		c.varies, c.moments = true, chosen.moments
	} else {
		chosen.For = e.laterLength(p, chosen.Fault)
	}
	s.Faults = append(s.Faults, chosen.Fault)
	c.Schedule = resolved(s)
	return c
}

// Learn takes the Reading of a scout, in the order of the cases. broke says that the run broke a promise.
func (e *Explorer) Learn(c *Case, r Reading, broke bool) {
	c.broke = broke
	novel := !e.signatures[r.Signature]
	e.signatures[r.Signature] = true
	if c.role == schedule.Plain {
		e.completePrograms(r)
		return
	}
	if c.parent == nil {
		e.placeFirst(c, r)
		return
	}
	if !r.Fired {
		return
	}
	if c.moments != nil {
		e.varyLength(c, r)
	}
	if c.varies {
		e.varyPolicies(c, r)
	}
	unreached := c.last().Kind == schedule.Skew && !r.ClockRead
	newBreak := broke && !c.parent.broke // which whatever followed would only show again
	if c.Depth < e.bound && !unreached && !newBreak {
		e.open(c, r, novel)
	}
}

// completePrograms takes the Reading of the first case, which gets no faults.
func (e *Explorer) completePrograms(r Reading) {
	if r.Shares {
		e.queue.push(programs, e.readers)
		e.plan.Levels[0].Placements++
	}
	e.plan.Levels[0].Known = true
}

// push queues a placement at the depth in hand.
func (e *Explorer) push(p placement, before, kind schedule.Kind) {
	level := &e.plan.Levels[len(e.plan.Levels)-1]
	level.Placements++
	p.lot = uint32(hash(e.seed, level.Placements))
	e.queue.push(stratumKey{before, kind, p.timing == afterNearMiss}, p)
}
