package systematic

import (
	"maps"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
)

// A role says which of a program's points get a first fault.
type role int

const (
	// plain, the first case of a search, has none of its own.
	plain role = iota
	// crowd gets every fault at the first point of each class, where the queue is long and the connections are new.
	crowd
	// pair gets the main faults at the last, after which nobody comes to heal what went wrong.
	pair
	// alone gets the main faults at its first commands. With no rival between them, its second hold meets just what its first left.
	alone
	// long gets the main faults in a hold that outlasts its lease, where a lock lives on its renewals, and on the waiter behind that.
	long
	// mixed gets the main faults at the renewals of a holder with a short TTL, whose requests can then land on a longer lease.
	mixed
	// impatient gets the main faults that hold it up, in an acquire that runs out of time meanwhile.
	impatient
	// tight gets those at the end of a hold that is never renewed, where even a short delay outlasts the lease.
	tight
	// race gets the main faults of the servers as it begins and in its first hold, which may rest on a bare quorum.
	race
	// siblings, which are workers on one node, get the main faults at the first point of each class.
	siblings
	// varied gets every fault at each step that no program before it has taken.
	varied
)

// roleOf returns the role of a small program.
func roleOf(s schedule.Schedule) role {
	switch {
	case s.Workers > 1:
		return siblings
	case len(s.Faults) > 0:
		return long
	case s.TTLs != nil:
		return mixed
	case s.Patience > 0:
		return impatient
	case s.NoRenew:
		return tight
	case s.Together:
		return race
	}
	return map[int]role{1: alone, 2: pair, 3: crowd}[s.Clients]
}

// takes reports whether a program gets faults at a point whose step another program has had them at.
func (r role) takes(p *Point) bool {
	inWork := p.Trigger.At == schedule.AtWork || p.Trigger.At == schedule.AtRenew
	switch r {
	case alone:
		return p.Kind == Command
	case mixed:
		return inWork && p.Kind == Command
	case impatient:
		return p.Trigger.At == schedule.AtAcquire && (p.Kind == Wait || p.Kind == Command)
	case race:
		begins := p.First && p.Trigger.At == schedule.AtAcquire
		return begins || p.Kind == Work
	case tight:
		ends := p.Trigger.At == schedule.AtWrite || p.Trigger.At == schedule.AtRelease
		return ends && p.Sent != nil
	case long:
		holds := inWork && p.Kind != Code
		return holds || p.Kind == Wait
	}
	return r != varied
}

// placeFirst places the first fault at the points of a run that had none.
func (e *Explorer) placeFirst(c *Case, r Reading) {
	if c.role == plain {
		return
	}
	points := map[string]*Point{}
	for i := range r.Points {
		p := &r.Points[i]
		if points[p.Class] == nil || c.role == pair {
			points[p.Class] = p
		}
	}
	for _, class := range slices.Sorted(maps.Keys(points)) {
		p := points[class]
		isNew := !e.known[p.Step]
		if isNew || c.role.takes(p) {
			e.placeAt(c, p, isNew, r.ClockRead)
		}
		e.known[p.Class], e.known[p.Step] = true, true
	}
}

// wants reports whether a program gets a fault at a point that it takes, where another program has had faults.
// A cluster differs from one server in what its members' faults do, and in that a client may come back to another member.
func (c *Case) wants(chosen effect) bool {
	if c.Schedule.Cluster {
		reconnects := c.role == crowd && chosen.Point == 0 && slices.Contains([]schedule.Kind{schedule.Reset, schedule.Pause}, chosen.Kind)
		return chosen.main && (reconnects || schedule.StrikesServer(chosen.Kind))
	}
	switch c.role {
	case impatient, tight:
		return chosen.holdsUp()
	case race:
		return chosen.main && schedule.StrikesServer(chosen.Kind)
	}
	return chosen.main || c.role == crowd
}

// placeAt queues the faults of a point. One at a new step gets them all.
func (e *Explorer) placeAt(c *Case, p *Point, isNew, clockRead bool) {
	placed := false
	for i, chosen := range effects(e.space, c.Schedule, p) {
		unreached := chosen.Kind == schedule.Skew && !clockRead && p.Kind != Start
		wanted := isNew || c.wants(chosen)
		if unreached || !wanted {
			continue
		}
		rank := chosen.rank
		isRepeat := c.Schedule.Cluster && chosen.Kind != schedule.Failover
		if isRepeat || !slices.Contains([]role{crowd, long}, c.role) {
			rank++
		}
		e.push(placement{of: c, point: p, effect: int16(i), rank: int16(rank)}, "", chosen.Kind)
		placed = true
	}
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
	// A length is read once for each step of the lock.
	isFirst := e.claim(c.Point.Step, f.Kind, f.Mode, f.Servers, c.setting())
	for _, l := range r.Lengths {
		untilGrant := f.Kind == schedule.Pause && l.Moment == PastGrant
		if untilGrant && e.untilGrant[c.Point.Class] == 0 {
			e.untilGrant[c.Point.Class] = l.For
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
	if r.Doubt.Call != "" && e.claim(r.Doubt, f.Kind, c.role == alone) {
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
			e.addVariant(c, 0, func(s *schedule.Schedule) { s.OnWake = policy })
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
