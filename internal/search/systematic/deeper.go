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
	point *Point
	rank  int
	timing
}

// A timing says how the fault at an opening is to meet the last one.
type timing uint8

const (
	untimed       timing = iota
	afterNearMiss        // lasts until the grant that the last fault was just too short to let in
	pastLease            // lasts for well over a lease, so that the hold is surely lost
	overLeases           // makes a hold outlast its lease, so that it must be renewed
	untilReturn          // lasts until the holder that the last fault paused has woken
	meanwhile            // strikes a server, and so changes what the node that the last fault struck comes back to
)

func (o opening) takes(chosen effect) bool {
	switch o.timing {
	case untimed:
		return true
	case overLeases:
		return chosen.main && chosen.Kind == schedule.Overrun
	case meanwhile:
		return chosen.strikesServer()
	}
	return chosen.holdsUp()
}

// rivalRank puts late the faults that strike one node while another is struck.
const rivalRank = 2

// open notes the points of c's run at which another fault would meet c's last: those that it overlaps, those that
// follow a near miss, and those that no run without a fault has. At any other the lock looks healthy, and each fault has been tried there.
// It may only look so, so its next hold is both lost and kept for long.
// novel says that no run before gave the same order of commands and results.
func (e *Explorer) open(c *Case, r Reading, novel bool) {
	lineage := c.lineage()
	// While a fault is in force its form matters too, and a wrong clock may change nothing until something else goes wrong.
	novelInForce := e.claim(r.Signature, form(c.last())) || c.last().Kind == schedule.Skew
	add := func(p Point, where string, extra int) {
		if e.claim(lineage, p.Class, where) {
			e.openings = append(e.openings, opening{Case: c, point: &p, rank: c.rank + extra})
		}
	}
	for _, p := range r.Overlapped {
		add(p, "overlapped", oneUnless(novelInForce)+oneUnless(p.isNear(c.last())))
	}
	for _, p := range r.Points {
		overlapped := slices.ContainsFunc(r.Overlapped, func(other Point) bool { return other.Class == p.Class })
		if !e.known[p.Class] && !overlapped {
			add(p, "new", oneUnless(novel))
		}
	}
	if r.NextGrant != nil && e.claim(lineage, pastLease) {
		e.openings = append(e.openings, opening{Case: c, point: r.NextGrant, rank: c.rank + oneUnless(novel), timing: pastLease})
	}
	if r.NextWork != nil && e.claim(lineage, overLeases) {
		e.openings = append(e.openings, opening{Case: c, point: r.NextWork, rank: c.rank + oneUnless(novel), timing: overLeases})
	}
	if c.ends != nil && c.ends.Moment.nearMiss() {
		e.openAfterNearMiss(c, r)
	}
	e.openAtRivals(c, r, c.rank+oneUnless(novelInForce)+rivalRank)
	if c.Depth == 1 && c.last().Kind == schedule.Pause && c.Point.Holding && c.ends == nil {
		e.openUntilReturn(c, r)
	}
}

// openAtRivals notes the points of other nodes while c's last fault is in force. Their work gets every fault. Any other point gets
// only the servers' faults. What those leave for the struck node depends on when it comes back, so each length of its fault has them.
func (e *Explorer) openAtRivals(c *Case, r Reading, rank int) {
	for _, p := range r.Rivals {
		o := opening{Case: c, point: &p, rank: rank}
		if p.Kind != Work {
			o.timing = meanwhile
		}
		switch {
		case p.Kind != Work && c.ends != nil:
			if e.claim(c.lineage(), p.Class, meanwhile, c.ends.Moment) {
				e.openings = append(e.openings, o)
			}
		case e.known[p.Class] && e.claim(c.lineage(), p.Class, "rival"):
			e.openings = append(e.openings, o)
		}
	}
}

// openUntilReturn notes the commands that other nodes send only because a holder is paused. Each is to be
// held up until the holder has woken, so that what its sender had seen of the lock is out of date when it lands.
func (e *Explorer) openUntilReturn(c *Case, r Reading) {
	c.returns = r.Ends + margin(lease(c.Schedule, c.last().Client, e.space.ShortestLease))
	for _, p := range r.Rivals {
		acts := p.Kind == Command && !p.Routine && !c.parent.steps[p.Step]
		if acts && e.claim(c.lineage(), p.Class, c.Schedule.OnWake) {
			e.openings = append(e.openings, opening{Case: c, point: &p, timing: untilReturn})
		}
	}
}

func oneUnless(holds bool) int {
	if holds {
		return 0
	}
	return 1
}

// isNear reports whether a point that a fault overlaps is one at which most is at stake: in
// the call that it holds up, whose outcome is still open, or where the node has a lock to lose.
func (p Point) isNear(f schedule.Fault) bool {
	atStake := p.inCallHeldUpBy(f) || p.Holding
	return atStake && !p.Routine
}

func (p Point) inCallHeldUpBy(f schedule.Fault) bool {
	here := p.Trigger
	sameVisit := here.Client == f.Client && here.At == f.At && here.Round == f.Round && here.Visit == f.Visit
	return sameVisit && schedule.IsCall(f.At) && schedule.Lasts(f.Kind)
}

// openAfterNearMiss notes the next requests of a node that has only just outlived c's last fault.
// A holder has a lease to lose, so its requests come sooner than any other pair.
func (e *Explorer) openAfterNearMiss(c *Case, r Reading) {
	for _, p := range r.Next {
		o := opening{Case: c, point: &p, rank: 1, timing: afterNearMiss}
		if p.Holding {
			o.rank = -1
		}
		if e.claim(c.lineage(), p.Class, c.ends.Moment) {
			e.openings = append(e.openings, o)
		}
	}
}

// lineage stands for c's faults and their points, whatever their lengths, and whichever the program of one setting.
func (c *Case) lineage() uint64 {
	if c.parent == nil {
		return c.setting()
	}
	return hash(c.parent.lineage(), c.Point.Class, form(c.last()), c.last().Servers)
}

// setting stands for what sets c's program so far apart that one step of the lock is not the same there: its timing, or a cluster.
func (c *Case) setting() uint64 {
	role := schedule.Crowd
	if treatments[c.role].ownTiming {
		role = c.role
	}
	return hash(role, c.Schedule.Cluster)
}

// form stands for what a fault does, wherever it strikes and however long it lasts.
func form(f schedule.Fault) uint64 {
	by := min(max(f.By, -time.Second), time.Second) // steps past a lease differ only in their direction
	return hash(f.Kind, f.Mode, by, f.Drift, f.Zone)
}

// laterLength returns the one length of a fault that is not its case's first.
func (e *Explorer) laterLength(p placement, f schedule.Fault) time.Duration {
	length := lease(p.of.Schedule, f.Client, e.space.ShortestLease)
	switch {
	case p.timing == untilReturn:
		return (p.of.returns - p.point.At).Round(time.Millisecond)
	case p.timing == afterNearMiss:
		f.For = cmp.Or(p.of.ends.Rest, f.For)
	case p.timing == untimed && f.Kind == schedule.Pause:
		f.For = cmp.Or(e.untilGrant[pauseSite{p.point.Class, length}], f.For)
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

// fewKinds is how many kinds of fault leave a search room for every pair of them. To ask for so few is to ask for their pairs.
const fewKinds = 3

// pairRank puts late the pairs of kinds that no promise covers, which can show only pitfalls, and those
// that strike a server, which meet every node's points at once and so would outnumber the rest.
func (e *Explorer) pairRank(first, second schedule.Kind) int {
	if len(e.space.Kinds) <= fewKinds {
		return 0
	}
	kinds := []schedule.Kind{first, second}
	promised := slices.ContainsFunc(e.space.Promised, func(covered []schedule.Kind) bool { return schedule.Within(kinds, covered) })
	return oneUnless(promised) + oneUnless(!slices.ContainsFunc(kinds, schedule.StrikesServer))
}

// deepen begins the next depth.
func (e *Explorer) deepen() {
	e.plan.Levels = append(e.plan.Levels, Level{Known: true})
	e.queue = queue{doublings: pairDoublings}
	slices.SortStableFunc(e.openings, func(a, b opening) int { return cmp.Compare(a.rank, b.rank) })
	repeats := map[uint64]uint{}
	for _, o := range e.openings {
		before := o.last()
		for i, chosen := range effects(e.space, o.Schedule, o.point) {
			if !o.takes(chosen) {
				continue
			}
			// The same fault on the same path says less after each fault of one form that leads there.
			key := hash(form(before), o.point.Class, o.point.inCallHeldUpBy(before), i, o.setting(), o.Schedule.OnWake, o.timing)
			rank := o.rank + chosen.rank + e.pairRank(before.Kind, chosen.Kind) + bits.Len(repeats[key])
			repeats[key]++
			e.push(placement{of: o.Case, point: o.point, effect: int16(i), rank: int16(rank), timing: o.timing}, before.Kind, chosen.Kind)
		}
	}
	e.openings = nil
}
