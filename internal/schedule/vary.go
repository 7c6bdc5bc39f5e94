package schedule

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/schedule/workload"
)

// vary changes a schedule in the ways in which programs and their settings differ.
func (g generator) vary(s *Schedule) {
	t := g.t
	s.OnWake = pick(t, Check, Check, Renew, Reenter)
	s.Linger = oneIn(t, 2)
	if len(workload.Locks(g.Workload)) == 1 && oneIn(t, 10) {
		s.Locks = slices.Clone(pick(t, []string{"jobs", "jobs/1"}, []string{"jobs/1", "jobs"}))
	}
	for i := range s.Faults {
		f := &s.Faults[i]
		if f.Kind == Cancel && oneIn(t, 3) {
			f.At, f.After, f.Message = AtWork, s.Work*pick[time.Duration](t, 0, 1)/2, 0
		}
	}
	if g.TTL == 0 && !g.Short {
		g.varyTTLs(s)
	}
	if g.allows(Overrun) {
		g.longHold(s)
	}
	if g.Patched {
		for i := range s.Faults {
			g.moveInside(&s.Faults[i])
		}
	}
}

// moveInside sometimes begins a pause at a point in the lock's own code, or makes a skew a time zone.
// A call through a small client passes a few points, and one through gRPC a hundred.
func (g generator) moveInside(f *Fault) {
	t := g.t
	inLock := f.At == AtWork || IsCall(f.At)
	switch {
	case f.Kind == Pause && inLock && !callsResource(f.At) && oneIn(t, 2):
		f.Message, f.Point = 0, 1+below(t, pick(t, 4, 16, 32, 128))
	case f.Kind == Skew && f.At == AtStart && oneIn(t, 4):
		f.By, f.Drift, f.Zone = 0, 0, pick(t, 9*time.Hour, -8*time.Hour, 330*time.Minute)
	}
}

// varyTTLs sometimes gives s a TTL that is not whole seconds, or gives some of its nodes
// a shorter one than the rest, as during a change of settings.
func (g generator) varyTTLs(s *Schedule) {
	t := g.t
	switch {
	case g.FineTTL && oneIn(t, 4):
		setTTL(s, pick[time.Duration](t, 1500, 750, 2900, 7250)*time.Millisecond)
	case s.TTL >= 15*time.Second && oneIn(t, 4):
		s.TTLs = slices.Repeat([]time.Duration{s.TTL}, s.Clients)
		shorter := pick(t, 5*time.Second, (s.TTL / 2).Truncate(time.Second))
		for range 1 + below(t, s.Clients-1) {
			s.TTLs[below(t, s.Clients)] = shorter
		}
		s.Work = min(s.Work, shorter/2) // or it would be an overrun
	}
}
