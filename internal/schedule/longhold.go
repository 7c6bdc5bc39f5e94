package schedule

import (
	"time"
)

// A lock that renews itself does nothing until a hold has lasted for a good part of a
// TTL, and what it tells its holder matters only once the hold is lost. Independent
// draws seldom put a fault inside such a hold, so some cases are rearranged around one.

// longHold sometimes replaces the faults of s with a long hold, or moves them into one.
func (g generator) longHold(s *Schedule) {
	switch {
	case len(s.Faults) == 0:
	case !g.Short && oneIn(g.t, 30):
		g.manyRenewals(s)
	case oneIn(g.t, 12):
		overrun := g.onAnyClient(Overrun, *s)
		overrun.At, overrun.For = AtWork, max(s.TTL, g.ShortestLease)*5/2
		s.Faults = []Fault{overrun}
	case oneIn(g.t, 6):
		g.faultsInOneHold(s)
	}
}

// manyRenewals leaves s one overrun, of up to 120 TTLs: 360 renewals at three to a TTL. Waiters
// poll all that time, so the case has two clients and, unless that is pinned, a short TTL.
func (g generator) manyRenewals(s *Schedule) {
	const longest = 3 * time.Hour // keeps a case with a long pinned TTL inside its limit
	if g.TTL == 0 {
		setTTL(s, 5*time.Second)
	}
	s.Clients, s.Workers, s.Names, s.TTLs, s.Rounds, s.OnError = 2, 1, nil, nil, 2, Retry
	overrun := Fault{Kind: Overrun, Client: defaultName(0), At: AtWork, Round: 1}
	overrun.For = min(s.TTL*pick[time.Duration](g.t, 120, 40, 10), longest)
	s.Faults = []Fault{overrun}
}

// faultsInOneHold has one client work for several TTLs, and puts every fault of s inside
// that work. Most often it first cuts the holder off, or pauses it, until its lease is over.
func (g generator) faultsInOneHold(s *Schedule) {
	t, ttl := g.t, max(s.TTL, g.ShortestLease)
	overrun := g.onAnyClient(Overrun, *s)
	overrun.At, overrun.Round, overrun.For = AtWork, min(overrun.Round, 2), ttl*pick[time.Duration](t, 3, 4)
	start := ttl * pick[time.Duration](t, 0, 1, 3) / 4
	inHold := func(f Fault, after time.Duration) Fault {
		f.Client, f.Round, f.At, f.After, f.Message = overrun.Client, overrun.Round, AtWork, after, 0
		return f
	}
	faults := []Fault{overrun}
	outages := Among([]Kind{Partition, Partition, Pause}, g.Kinds)
	if len(outages) > 0 && !oneIn(t, 3) {
		outage := Fault{Kind: pick(t, outages...), For: ttl * pick[time.Duration](t, 15, 25) / 10}
		if outage.Kind == Partition {
			outage.Mode = pick(t, Both, Both, Request, Refuse)
		}
		faults = append(faults, inHold(outage, start))
	}
	for _, f := range s.Faults {
		if f.Kind == Overrun {
			continue
		}
		if f.Kind == Skew && f.Drift == 0 {
			f.By = ttl * pick[time.Duration](t, -15, 15, -25) / 10
		}
		faults = append(faults, inHold(f, start+ttl*pick[time.Duration](t, 0, 1, 2)/4))
	}
	rearranged := *s
	rearranged.Faults = faults
	if _, err := Resolve(rearranged); err == nil { // a long pinned TTL can take it past the limit of a case
		*s = rearranged
	}
}
