package schedule

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// mostFaults bounds a mutant, so that a line of them does not drift to cases in which nothing works.
const mostFaults = 5

// Mutants returns the generator of the schedules that are a change or two from parent, which must be of sp.
func (sp Space) Mutants(parent Schedule) *rapid.Generator[Schedule] {
	return rapid.Custom(func(t *rapid.T) Schedule {
		g := generator{t: t, Space: sp}
		s, _ := Resolve(parent) // it has run
		for range pick(t, 1, 1, 2) {
			mutant := Clone(s)
			g.mutate(&mutant)
			if _, err := Resolve(mutant); err == nil { // a long pinned TTL can take it past the limit of a case
				s = mutant
			}
		}
		return s
	})
}

// mutate makes one change.
func (g generator) mutate(s *Schedule) {
	t := g.t
	switch {
	case len(g.Kinds) == 0 || oneIn(t, 5):
		g.mutateProgram(s)
	case len(s.Faults) == 0:
		s.Faults = []Fault{g.fault(pick(t, g.Kinds...), *s)}
	case len(s.Faults) < mostFaults && oneIn(t, 2):
		s.Faults = append(s.Faults, g.faultNear(pick(t, s.Faults...), *s))
	default:
		g.mutateFault(s, below(t, len(s.Faults)))
	}
}

func (g generator) mutateProgram(s *Schedule) {
	other := g.program()
	pick(g.t,
		func() { s.Seed = other.Seed },
		func() { s.OnError, s.OnWake = other.OnError, other.OnWake },
		func() { s.Vary, s.Together = other.Vary, other.Together },
		func() { s.NoRenew, s.Recheck, s.Linger = other.NoRenew, other.Recheck, other.Linger },
		func() { s.Reenter, s.Shared = other.Reenter, other.Shared },
		func() { s.Locks = other.Locks },
		func() { s.Patience = s.TTL * pick[time.Duration](g.t, 50, 20, 10, 3) / 10 },
	)()
}

// faultNear draws a fault that most often strikes the same node as another, in the same round.
func (g generator) faultNear(other Fault, s Schedule) Fault {
	f := g.fault(pick(g.t, g.Kinds...), s)
	if f.At != AtStart && !oneIn(g.t, 4) {
		f.Client, f.Round = other.Client, max(other.Round, 1)
	}
	return f
}

func (g generator) mutateFault(s *Schedule, i int) {
	f := &s.Faults[i]
	pick(g.t,
		func() { *f = g.fault(f.Kind, *s) },
		func() { f.For = (f.For * pick[time.Duration](g.t, 5, 8, 9, 11, 12, 20) / 10).Round(time.Millisecond) },
		func() { f.Client = clientName(*s, below(g.t, s.Clients)) },
		func() { f.Message += min(f.Message, 1) * pick(g.t, 1, -1) },
		func() { s.Faults = slices.Delete(s.Faults, i, i+1) },
	)()
}
