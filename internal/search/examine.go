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

// A Study is what has been worked out about one sighting. It depends on that
// case alone, so a resumed or merged search can reuse it.
type Study struct {
	// Needs has the kind of each fault that could not be dropped.
	Needs []schedule.Kind `json:"needs"`
	// Finding is the minimal finding, if the sighting was worth that.
	Finding *Finding `json:"finding,omitempty"`
}

func (s Sighting) key() string { return fmt.Sprint(s.Case, " ", s.Property) }

// examineAll goes on past a sighting that cannot be examined, so that the
// findings of the others are not lost, and returns the first error.
func (s *search) examineAll(ctx context.Context, wanted func(Sighting) bool, seen *Case) (first error) {
	for _, sighting := range s.state.Tally.Sightings {
		if !wanted(sighting) {
			continue
		}
		err := s.examine(ctx, sighting, seen)
		if err != nil && sighting.Promised {
			s.unexamined = append(s.unexamined, sighting)
		}
		first = cmp.Or(first, err)
	}
	return cmp.Or(s.variants.bug, first)
}

// known reports whether a promised sighting may be a finding that is accepted,
// or that has been made.
func (s *search) known(sighting Sighting) bool {
	return slices.ContainsFunc(s.Accept, sighting.mayBe) || slices.ContainsFunc(slices.Collect(maps.Keys(s.kept)), sighting.mayBe)
}

// examine decides whether a sighting is news, and if so makes a finding of it.
// seen is the case that it was seen in, or nil if that is no longer at hand.
func (s *search) examine(ctx context.Context, sighting Sighting, seen *Case) error {
	if !sighting.Promised {
		// One pitfall is kept for each property: the one with the fewest faults.
		known := s.kept[string(sighting.Property)]
		if s.SkipPitfalls || known != nil && min(len(known.Faults), 3) <= sighting.Faults {
			return nil
		}
	}
	var m *minimiser
	reduce := func() (err error) {
		if m == nil {
			m, err = s.reduce(ctx, sighting, seen)
		}
		return err
	}
	study, studied := s.state.Studies[sighting.key()]
	if !studied {
		if err := reduce(); err != nil {
			return err
		}
		study.Needs = m.shown.Fired
	}
	id := ID(sighting.Property, study.Needs)
	if fewest, known := s.fewest[id]; !known || len(study.Needs) < fewest {
		s.fewest[id] = len(study.Needs)
		if study.Finding == nil {
			if err := reduce(); err != nil {
				return err
			}
			study.Finding = m.finish(ctx)
			study.Finding.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: sighting.Case}
		}
		if err := s.keep(study.Finding); err != nil {
			return err
		}
	}
	// What an interruption cut short is reported now, and done properly on resuming.
	if ctx.Err() == nil {
		s.state.Studies[sighting.key()] = study
	}
	return nil
}

func (s *search) reduce(ctx context.Context, sighting Sighting, seen *Case) (*minimiser, error) {
	failing, err := s.protocol.Fit(s.schedule(sighting.Case, sighting.Drawn))
	for try := 0; err == nil && seen == nil; try++ {
		var c Case
		if c, err = s.variants.run(ctx, s.protocol, Job{failing, engine.Options{Wall: s.Wall}}); err != nil {
			break
		}
		if _, broke := c.finding(sighting.Property); broke {
			seen = &c
		} else if try == shakyReplayRuns {
			err = fmt.Errorf("case %d broke %s when it was first run, and does not now", sighting.Case, sighting.Property)
		}
	}
	if err != nil {
		return nil, err
	}
	if sighting.Promised && !s.known(sighting) && s.OnDraft != nil {
		draft := newFinding(s.protocol, failing, *seen, sighting.Property)
		draft.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: sighting.Case}
		s.OnDraft(draft)
	}
	s.variants.begin(sighting.Case)
	m := newMinimiser(s.variants, s.protocol, sighting.Property, failing, *seen)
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
