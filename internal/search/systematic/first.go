package systematic

import (
	"maps"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// placeFirst places the first fault at the points of a run that had none.
func (e *Explorer) placeFirst(c *Case, r Reading) {
	points := map[string]*Point{}
	c.steps = map[string]bool{}
	for i := range r.Points {
		p := &r.Points[i]
		c.steps[p.Step] = true
		if points[p.Class] == nil || treatments[c.role].last {
			points[p.Class] = p
		}
	}
	for _, class := range slices.Sorted(maps.Keys(points)) {
		p := points[class]
		isNew := !e.known[p.Step]
		if isNew || treatments[c.role].takes(p) {
			e.placeAt(c, p, isNew, r.ClockRead)
		}
		e.known[p.Class], e.known[p.Step] = true, true
	}
	if c.role == schedule.Varied {
		for i := range r.Holds {
			e.loseHolder(c, &r.Holds[i])
		}
	}
}

// lateRank puts a fault after those of the small programs.
const lateRank = 3

// loseHolder queues the two ways in which a hold ends by expiry: its holder is gone, or comes back after another has got in.
// Names, TTLs and modes change no step of a lock, and yet decide whose hold a request acts on, which matters only then.
func (e *Explorer) loseHolder(c *Case, p *Point) {
	placed := false
	for _, chosen := range effects(e.space, c.Schedule, p) {
		if chosen.Kind != schedule.Pause && chosen.Mode != schedule.Silent {
			continue
		}
		s := schedule.Clone(c.Schedule)
		s.Rounds, s.Faults = min(s.Rounds, p.Trigger.Round+1), []schedule.Fault{chosen.Fault}
		lost := &Case{Schedule: resolved(s), Depth: 1, Point: p, Scout: true, parent: c, role: c.role, rank: lateRank}
		if chosen.Kind == schedule.Pause {
			lost.moments = []Moment{PastGrant}
		}
		e.push(placement{of: lost, rank: lateRank}, "", chosen.Kind)
		placed = true
	}
	e.countPoint(c, placed)
}

// placeAt queues the faults of a point. One at a new step gets them all.
func (e *Explorer) placeAt(c *Case, p *Point, isNew, clockRead bool) {
	t, placed := treatments[c.role], false
	for i, chosen := range effects(e.space, c.Schedule, p) {
		unreached := chosen.Kind == schedule.Skew && !clockRead && p.Kind != Start
		wanted := isNew || t.wants(chosen, c.Schedule.Cluster)
		if unreached || !wanted {
			continue
		}
		rank := chosen.rank
		isRepeat := c.Schedule.Cluster && chosen.Kind != schedule.Failover
		if isRepeat || !t.soon {
			rank++
		}
		e.push(placement{of: c, point: p, effect: int16(i), rank: int16(rank)}, "", chosen.Kind)
		placed = true
	}
	e.countPoint(c, placed)
}

func (e *Explorer) countPoint(c *Case, placed bool) {
	if placed {
		e.plan.Points++
		e.plan.Clients = slices.Compact(slices.Sorted(slices.Values(append(e.plan.Clients, c.Schedule.Clients))))
	}
}

// addVariant queues c again with a change.
func (e *Explorer) addVariant(c *Case, rank int, change func(*schedule.Schedule)) *Case {
	variant := &Case{
		Schedule: schedule.Clone(c.Schedule), Depth: c.Depth, Point: c.Point, Scout: true, parent: c.parent, role: c.role, rank: c.rank + rank,
	}
	change(&variant.Schedule)
	e.push(placement{of: variant, rank: int16(variant.rank)}, "", c.last().Kind)
	return variant
}

// varyLength queues c again with each length that ends at one of its moments.
func (e *Explorer) varyLength(c *Case, r Reading) {
	f := c.last()
	site := pauseSite{c.Point.Class, lease(c.Schedule, f.Client, e.space.ShortestLease)}
	for _, l := range r.Lengths {
		// Each moment is tried once for each step of the lock, in the first program that has it.
		isFirst := c.varies && e.claim(c.Point.Step, f.Kind, f.Mode, f.Servers, c.setting(), l.Moment)
		untilGrant := f.Kind == schedule.Pause && l.Moment == PastGrant
		if untilGrant && e.untilGrant[site] == 0 {
			e.untilGrant[site] = l.For
		}
		wanted := isFirst || untilGrant || !c.varies
		if !wanted || !slices.Contains(c.moments, l.Moment) {
			continue
		}
		variant := e.addVariant(c, min(int(l.Moment), 1), func(s *schedule.Schedule) { s.Faults[len(s.Faults)-1].For = l.For })
		variant.ends = &l
		if l.Moment == PastLongLease && slices.Contains(c.moments, PastGrant) {
			variant.moments = []Moment{PastGrant} // which only the longer run can show
		}
	}
}

// varyPolicies queues c again with each other policy that its run shows could make a difference.
func (e *Explorer) varyPolicies(c *Case, r Reading) {
	f := c.last()
	if r.Doubt.Call != "" && e.claim(r.Doubt, f.Kind, c.role == schedule.Alone) {
		for _, policy := range schedule.ErrorPolicies {
			// After a failed acquire, the next round begins just as a retry would.
			likeRetry := policy == schedule.Reuse && r.Doubt.Call == history.Acquire
			if policy != c.Schedule.OnError && !likeRetry {
				e.addVariant(c, 0, func(s *schedule.Schedule) { s.OnError = policy })
			}
		}
	}
	inHold := f.At == schedule.AtGrant || f.At == schedule.AtWork
	wakesInHold := f.Kind == schedule.Pause && f.Point == 0 && inHold
	for _, policy := range schedule.WakePolicies {
		if wakesInHold && policy != c.Schedule.OnWake {
			e.addVariant(c, 0, func(s *schedule.Schedule) { s.OnWake, s.Linger = policy, true })
		}
	}
}

// claim reports whether this is the first time that it is given these values.
func (e *Explorer) claim(values ...any) bool {
	key := hash(values...)
	claimed := e.placed[key]
	e.placed[key] = true
	return !claimed
}
