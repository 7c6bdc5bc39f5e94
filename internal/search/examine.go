package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// A Triage is what has been worked out about one violation. It depends on that
// case alone, so a resumed or merged search can reuse it.
type Triage struct {
	// Needs has the kind of each fault that could not be dropped.
	Needs []schedule.Kind `json:"needs"`
	// Finding is the minimal finding, if the violation was worth that.
	Finding *Finding `json:"finding,omitempty"`
}

func (s Violation) key() string { return fmt.Sprint(s.Case, " ", s.Property) }

// examineAll goes on past a violation that cannot be examined, so that the
// findings of the others are not lost, and returns the first error.
func (s *search) examineAll(ctx context.Context, wanted func(Violation) bool, seen *Case) (first error) {
	for _, violation := range s.state.Tally.Violations {
		if !wanted(violation) {
			continue
		}
		err := s.examine(ctx, violation, seen)
		if err != nil && violation.Promised {
			s.unexamined = append(s.unexamined, violation)
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(s.variants.bug, first)
}

// known reports whether a promised violation may be a finding that is accepted,
// or that has been made.
func (s *search) known(violation Violation) bool {
	return slices.ContainsFunc(s.Accept, violation.mayBe) || slices.ContainsFunc(slices.Collect(maps.Keys(s.kept)), violation.mayBe)
}

// examine decides whether a violation is news, and if so makes a finding of it.
// seen is the case that it was seen in, or nil if that is no longer at hand.
func (s *search) examine(ctx context.Context, violation Violation, seen *Case) error {
	if !violation.Promised {
		// One pitfall is kept for each property: the one with the fewest faults.
		known := s.kept[string(violation.Property)]
		if s.SkipPitfalls || known != nil && min(len(known.Faults), 3) <= violation.Faults {
			return nil
		}
	}
	var m *minimiser
	reduce := func() (err error) {
		if m == nil {
			m, err = s.reduce(ctx, violation, seen)
		}
		return err
	}
	triage, triaged := s.state.Triages[violation.key()]
	if !triaged {
		if err := reduce(); err != nil {
			return err
		}
		triage.Needs = m.shown.Fired
	}
	id := ID(violation.Property, triage.Needs)
	if fewest, known := s.fewest[id]; !known || len(triage.Needs) < fewest {
		s.fewest[id] = len(triage.Needs)
		if triage.Finding == nil {
			if err := reduce(); err != nil {
				return err
			}
			triage.Finding = m.finish(ctx)
			triage.Finding.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: violation.Case}
		}
		if err := s.keep(triage.Finding); err != nil {
			return err
		}
	}
	// What an interruption cut short is reported now, and done properly on resuming.
	if ctx.Err() == nil {
		s.state.Triages[violation.key()] = triage
	}
	return nil
}

func (s *search) reduce(ctx context.Context, violation Violation, seen *Case) (*minimiser, error) {
	failing, err := s.protocol.Fit(s.schedule(violation.Case, violation.Drawn))
	for try := 0; err == nil && seen == nil; try++ {
		var c Case
		if c, err = s.variants.run(ctx, s.protocol, Job{failing, engine.Options{Wall: s.Wall}}); err != nil {
			break
		}
		if _, broke := c.finding(violation.Property); broke {
			seen = &c
		} else if try == shakyReplayRuns {
			err = fmt.Errorf("case %d broke %s when it was first run, and does not now", violation.Case, violation.Property)
		}
	}
	if err != nil {
		return nil, err
	}
	if violation.Promised && !s.known(violation) && s.OnDraft != nil {
		draft := newFinding(s.protocol, failing, *seen, violation.Property)
		draft.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: violation.Case}
		s.OnDraft(draft)
	}
	s.variants.begin(violation.Case)
	m := newMinimiser(s.variants, s.protocol, violation.Property, failing, *seen)
	m.dropFaults(ctx)
	return m, nil
}

// keep adds a finding, unless one as small is known under the same name.
func (s *search) keep(f *Finding) error {
	name := string(f.Property)
	if f.Promised {
		name = f.ID()
	}
	if known := s.kept[name]; known != nil && len(known.Faults) <= len(f.Faults) {
		return nil
	}
	f.Accepted = f.Promised && slices.Contains(s.Accept, f.ID())
	s.kept[name] = f
	if s.OnFinding != nil {
		return s.OnFinding(f)
	}
	return nil
}

// sortFindings puts failures first, and then follows the order of the properties.
func sortFindings(findings []*Finding) []*Finding {
	rank := func(f *Finding) int { return slices.Index([]bool{f.Fails(), f.Promised, true}, true) }
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), compareProperties(a.Property, b.Property),
			cmp.Compare(len(a.Faults), len(b.Faults)), cmp.Compare(a.Seed.Found.Case, b.Seed.Found.Case), cmp.Compare(a.ID(), b.ID()))
	})
	return findings
}
