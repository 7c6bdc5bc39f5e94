package systematic

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// A Reading is what a search takes from a surveyed run. Its size does not grow with the run's polls.
type Reading struct {
	// Points has the first point of each class in each round. In a run with faults, but for a lone overrun, it has only those from the last fault
	// on. Overlapped then has those at which that fault was in force on the point's node, and Rivals those of the other nodes meanwhile.
	// Next has the requests that the struck node sent as soon as the fault was over or, if it sent none then, the first that it sent later.
	Points, Overlapped, Rivals, Next []Point
	// NextGrant is the struck node's first grant after the fault, and NextWork is the start of that hold's work. Either may be nil.
	NextGrant, NextWork *Point
	// Holds has, in a run with no fault, the start of the first work under each TTL. Ends is when the last fault ended, if there is one.
	Holds []Point
	Ends  time.Duration
	// Signature stands for the order of the run's commands and results, and Features for the parts of that order.
	Signature uint64
	Features  []uint32
	// Lengths are the other lengths of the last fault that would give another order.
	Lengths []Length
	// Doubt describes the first acquire or release whose outcome was unknown, where the error policy came into play.
	// It is zero if that was before the last fault, whose point another policy might never reach.
	Doubt Doubt
	// Fired says that the last fault fired, ClockRead that skew could reach the lock, and Shares that the lock has a shared mode.
	Fired, ClockRead, Shares bool
}

// A Doubt is a call whose outcome was unknown, and what became of its last request. The zero Doubt is none.
type Doubt struct {
	Call          history.Kind
	Request       string
	Arrived, Late bool
}

// instant is more than the nanoseconds by which a history keeps its stamps apart.
const instant = time.Microsecond

// Read reads the outcome of a schedule that has been fitted to p, and surveyed.
func Read(p engine.Protocol, s schedule.Schedule, outcome engine.Outcome) Reading {
	sh := shaper{slices.Concat(s.Names, s.Locks)}
	r := Reading{ClockRead: outcome.ClockRead, Shares: outcome.Shares}
	r.Signature, r.Features = sh.behaviour(outcome.Steps)
	points := findPoints(outcome.Steps, sh, len(p.Servers), s.Patience)
	if s.Shared && outcome.Shares {
		markShared(points, outcome.History.Ops)
	}
	last := len(s.Faults) - 1
	if last < 0 {
		r.Points, r.Holds = distinct(points, true), firstHolds(points, s)
		return r
	}
	r.Fired = outcome.Statuses[last] == engine.Fired
	if !r.Fired {
		return r
	}
	fault, op := s.Faults[last], outcome.History.Ops[outcome.FaultOps[last][0]]
	r.Doubt = sh.doubt(outcome, op.Call)
	all := distinct(points, false)
	points = slices.DeleteFunc(points, func(p Point) bool { return !p.follows(fault, op) })
	r.Points, r.Ends = distinct(points, false), op.Return
	if last == 0 && fault.Kind == schedule.Overrun { // which may be a program's way of working
		r.Points = all
	}
	length := lease(s, fault.Client, p.ShortestLease())
	for _, p := range points {
		inForce := p.At < op.Return-instant || fault.Kind == schedule.Skew // a clock that is wrong stays wrong
		struck := p.Trigger.Client == fault.Client || schedule.StrikesServer(fault.Kind)
		isRequest := p.Kind == Command || p.Kind == Query
		switch {
		case inForce && struck:
			r.Overlapped = append(r.Overlapped, p)
		case inForce:
			r.Rivals = append(r.Rivals, p)
		case struck && isRequest && (r.Next == nil || p.At-op.Return < margin(length)):
			r.Next = append(r.Next, p)
		case struck && p.Trigger.At == schedule.AtGrant && p.Kind == Edge && r.NextGrant == nil:
			r.NextGrant = &p
		case struck && p.Kind == Work && r.NextGrant != nil && r.NextWork == nil:
			r.NextWork = &p
		}
	}
	r.Overlapped, r.Rivals, r.Next = distinct(r.Overlapped, false), distinct(r.Rivals, false), distinct(r.Next, false)
	if schedule.Lasts(fault.Kind) {
		r.Lengths = lengths(s, op, p.ShortestLease(), outcome)
	}
	return r
}

// markShared puts the points of a node whose latest grant was a shared one in classes of their own.
func markShared(points []Point, ops []history.Op) {
	grants := slices.DeleteFunc(slices.Clone(ops), func(op history.Op) bool { return op.Kind != history.Acquire || op.Outcome != history.OK })
	for i := range points {
		p := &points[i]
		for _, grant := range grants {
			if p.Holding && holds.Node(&grant) == p.Trigger.Client && grant.Return <= p.At+instant {
				p.Shared = grant.Shared
			}
		}
		if p.Shared {
			p.Class += ", shared"
		}
	}
}

func firstHolds(points []Point, s schedule.Schedule) (firsts []Point) {
	seen := map[time.Duration]bool{}
	for _, p := range points {
		ttl := lease(s, p.Trigger.Client, 0)
		if p.Kind == Work && !seen[ttl] {
			seen[ttl], firsts = true, append(firsts, p)
		}
	}
	return firsts
}

func (sh shaper) doubt(outcome engine.Outcome, struck time.Duration) Doubt {
	i := slices.IndexFunc(outcome.History.Ops, func(op history.Op) bool {
		hasPolicy := op.Kind == history.Acquire || op.Kind == history.Release
		return hasPolicy && op.Outcome == history.Unknown && op.Return != history.Never && op.Client != schedule.ProbeName
	})
	if i < 0 || outcome.History.Ops[i].Return < struck-instant {
		return Doubt{}
	}
	op := &outcome.History.Ops[i]
	for _, step := range slices.Backward(outcome.Steps) {
		inCall := step.Node == holds.Node(op) && op.Call-instant <= step.At && step.At <= op.Return
		if inCall && step.Kind == survey.Request && step.Line.Kind != trace.Handshake && step.Line.Kind != trace.Heartbeat {
			return Doubt{op.Kind, sh.exchange(step), step.Arrived, step.ArrivedAt > op.Return}
		}
	}
	return Doubt{Call: op.Kind}
}

// lease is how long the servers keep a node's lease.
func lease(s schedule.Schedule, node string, shortest time.Duration) time.Duration {
	i := slices.Index(s.Names, node)
	if i >= 0 && s.TTLs != nil {
		return max(s.TTLs[i], shortest)
	}
	return max(s.TTL, shortest)
}

// follows reports whether another fault could strike at p once f has struck, which op records.
// Two faults may share an anchor, and not a request.
func (p Point) follows(f schedule.Fault, op history.Op) bool {
	own := p.Trigger.Client == f.Client
	switch {
	case own && f.Kind == schedule.Crash:
		return false
	case p.Kind == Start:
		return false
	case p.Kind == Work || p.Kind == Edge:
		return p.At > op.Call-instant
	}
	return p.At > op.Call+instant
}

// distinct returns the first of points in each class and, if byRound is set, in each round.
func distinct(points []Point, byRound bool) (firsts []Point) {
	type key struct {
		class string
		round int
	}
	seen := map[key]bool{}
	for _, p := range points {
		k := key{class: p.Class}
		if byRound {
			k.round = min(p.Trigger.Round, 2)
		}
		if !seen[k] {
			seen[k], firsts = true, append(firsts, p)
		}
	}
	return firsts
}
