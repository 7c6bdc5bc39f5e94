package systematic

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/schedule"
)

// An opening is a point of a case's run that is to get the next fault.
type opening struct {
	*Case
	point  *Point
	rank   int
	sequel sequel
}

// A sequel says which faults an opening gets.
type sequel int8

const (
	anyFault sequel = iota
	// heldUp is for a node whose lease is about to end. A rival can take over while one call is held up, and before it times out.
	heldUp
	// cutOff is for a node that has had a slow answer. If that misled it about its lease, the next renewal would hide the mistake.
	cutOff
)

// nearMiss takes the place of the first kind in the strata of those two, which are few, and would be lost among the other pairs of their kinds.
const nearMiss schedule.Kind = "near miss"

func (s sequel) takes(chosen effect) bool {
	switch s {
	case heldUp:
		return slices.Contains(chosen.moments, PastGrant)
	case cutOff:
		return chosen.Kind == schedule.Partition && chosen.Mode == schedule.Both
	}
	return true
}

// rivalRank puts late the faults that strike one node while another is struck.
const rivalRank = 2

// open notes the points of c's run at which another fault would meet c's last: those that it overlaps, those that
// follow a near miss, and those that no run without a fault has. At any other the lock has recovered, and each fault has been tried there.
// novel says that no run before gave the same order of commands and results.
func (e *Explorer) open(c *Case, r Reading, novel bool) {
	rank, lineage := c.rank, c.lineage()
	latent := c.last().Kind == schedule.Skew // a wrong clock may change nothing until something else goes wrong
	if !novel && !latent {
		rank++
	}
	add := func(p Point, where string, extra int) {
		if e.claim(lineage, p.Class, where) {
			e.openings = append(e.openings, opening{Case: c, point: &p, rank: rank + extra})
		}
	}
	for _, p := range r.Overlapped {
		add(p, "overlapped", 0)
	}
	for _, p := range r.Points {
		overlapped := slices.ContainsFunc(r.Overlapped, func(other Point) bool { return other.Class == p.Class })
		if !e.known[p.Class] && !overlapped {
			add(p, "new", 0)
		}
	}
	e.openAfterNearMiss(c, r)
	for _, p := range r.Rivals {
		if e.known[p.Class] && p.Kind == Work {
			add(p, "rival", rivalRank)
		}
	}
}

// openAfterNearMiss notes the points that follow a fault which the node only just outlived.
func (e *Explorer) openAfterNearMiss(c *Case, r Reading) {
	add := func(points []Point, s sequel, after any) {
		for _, p := range points {
			if e.claim(c.setting(), s, after, p.Class) {
				e.openings = append(e.openings, opening{Case: c, point: &p, sequel: s})
			}
		}
	}
	switch f := c.last(); {
	case c.ends == nil:
	case *c.ends == ShortOfExpiry:
		add(r.Waking, heldUp, f.Kind)
	case *c.ends == ShortOfTimeout && f.Mode == schedule.Reply:
		add(r.Next, cutOff, c.Point.Step)
	}
}

// lineage stands for c's faults and their points, whatever their lengths, and whichever the program of one setting.
func (c *Case) lineage() uint64 {
	if c.parent == nil {
		return c.setting()
	}
	return hash(c.parent.lineage(), c.Point.Class, form(c.last()), c.last().Servers)
}

// setting stands for what sets c's program so far apart that one step of the lock is not the same there: a long hold, mixed TTLs, a cluster.
func (c *Case) setting() uint64 { return hash(c.role == long, c.role == mixed, c.Schedule.Cluster) }

// form stands for what a fault does, wherever it strikes and however long it lasts.
func form(f schedule.Fault) uint64 {
	by := min(max(f.By, -time.Second), time.Second) // steps past a lease differ only in their direction
	return hash(f.Kind, f.Mode, by, f.Drift, f.Zone)
}

// laterLength returns the one length of a fault that is not its case's first.
func (e *Explorer) laterLength(p placement, f schedule.Fault) time.Duration {
	length := lease(p.of.Schedule, f.Client, e.space.ShortestLease)
	switch {
	case p.sequel == heldUp:
		return length * 2 / 5 // a worker gives a call half a TTL
	case f.Kind == schedule.Pause:
		f.For = cmp.Or(e.untilGrant[p.point.Class], f.For)
	}
	if f.For > length {
		f.For += setBack(p.of.Schedule, f.Client) // so that it outlasts the lease on the node's own clock too
	}
	return f.For
}

// setBack is how far the faults of s step a node's clock back.
func setBack(s schedule.Schedule, node string) (total time.Duration) {
	for _, f := range s.Faults {
		if f.Kind == schedule.Skew && f.Client == node {
			total -= f.By
		}
	}
	return max(total, 0)
}

// deepen begins the next depth.
func (e *Explorer) deepen() {
	e.plan.Levels = append(e.plan.Levels, Level{Known: true})
	e.queue = queue{}
	slices.SortStableFunc(e.openings, func(a, b opening) int { return cmp.Compare(a.rank, b.rank) })
	repeats := map[uint64]uint{}
	for _, o := range e.openings {
		before := o.last()
		stratum := before.Kind
		if o.sequel != anyFault {
			stratum = nearMiss
		}
		for i, chosen := range effects(e.space, o.Schedule, o.point) {
			if !o.sequel.takes(chosen) {
				continue
			}
			// The same fault on the same path says less after each fault of one form that leads there.
			key := hash(form(before), o.point.Class, i, o.setting(), o.sequel)
			rank := o.rank + chosen.rank + bits.Len(repeats[key])
			repeats[key]++
			e.push(placement{of: o.Case, point: o.point, effect: int16(i), rank: int16(rank), sequel: o.sequel}, stratum, chosen.Kind)
		}
	}
	e.openings = nil
}
