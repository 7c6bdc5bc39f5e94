package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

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

// examineAll examines the wanted violations. It goes on past one that cannot be
// examined, so that the findings of the others are not lost, and returns the first
// error. original is the case that the violations came from, or nil to run it again.
func (s *search) examineAll(ctx context.Context, wanted func(Violation) bool, original *Case) error {
	var firstErr error
	for _, v := range s.state.Tally.Violations {
		if !wanted(v) {
			continue
		}
		err := s.examine(ctx, v, original)
		if err != nil && v.Promised {
			s.unexamined = append(s.unexamined, v)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return cmp.Or(s.cache.err, firstErr)
}

// mayBeKnown reports whether a broken promise could shrink to a finding that the
// user has accepted, or that the search has made.
func (s *search) mayBeKnown(v Violation) bool {
	made := slices.Collect(maps.Keys(s.findings))
	return slices.ContainsFunc(s.Accept, v.mayShrinkTo) || slices.ContainsFunc(made, v.mayShrinkTo)
}

// skipsUnpromised reports whether a pitfall or damage is not worth examining.
func (s *search) skipsUnpromised(v Violation) bool {
	kept := s.findings[string(v.Property)]
	if s.SkipPitfalls || kept == nil {
		return s.SkipPitfalls
	}
	return !replaces(v.standing(), v.Faults, kept.Standing(), min(len(kept.Faults), manyFaults))
}

// replaces reports whether a break is a better finding than the one that is kept under
// its key. The one with fewer faults is, except that any pitfall is better than any
// damage: the pitfall will remain when the bug has been mended.
func replaces(standing Standing, faults int, kept Standing, keptFaults int) bool {
	if standing != kept {
		return standing == Pitfall
	}
	return faults < keptFaults
}

// examine drops a violation's needless faults, which gives the id of its finding.
// It shrinks the violation in full only if that id is new, or if the violation
// needs fewer faults than the others with that id. It reuses a stored Triage.
func (s *search) examine(ctx context.Context, v Violation, original *Case) error {
	if !v.Promised && s.skipsUnpromised(v) {
		return nil
	}
	minimiserOnce := sync.OnceValues(func() (*minimiser, error) { return s.startMinimiser(ctx, v, original) })
	triage, triaged := s.state.Triages[v.key()]
	if !triaged {
		m, err := minimiserOnce()
		if err != nil {
			return err
		}
		triage.Needs = m.bestRun.Fired
	}
	class := fmt.Sprint(ID(v.Property, triage.Needs), " ", v.Damage)
	fewest, known := s.fewestFaults[class]
	if !known || len(triage.Needs) < fewest {
		s.fewestFaults[class] = len(triage.Needs)
		if triage.Finding == nil {
			m, err := minimiserOnce()
			if err != nil {
				return err
			}
			triage.Finding = m.finish(ctx)
			triage.Finding.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: v.Case}
		}
		if err := s.keep(triage.Finding); err != nil {
			return err
		}
	}
	// A triage that was interrupted is not stored, so a resumed search does it again in full.
	if ctx.Err() == nil {
		s.state.Triages[v.key()] = triage
	}
	return nil
}

// startMinimiser returns a minimiser that has dropped the violation's needless faults.
func (s *search) startMinimiser(ctx context.Context, v Violation, original *Case) (*minimiser, error) {
	failing, err := s.protocol.Fit(s.schedule(v.Case, v.Drawn))
	if err != nil {
		return nil, err
	}
	if original == nil {
		original, err = s.reproduce(ctx, v, failing)
		if err != nil {
			return nil, err
		}
	}
	if v.Promised && !s.mayBeKnown(v) && s.OnDraft != nil {
		draft := newFinding(s.protocol, failing, *original, v.Property)
		draft.Seed.Found = seedfile.Origin{Seed: s.Seed, Case: v.Case}
		draft.judge(s.protocol, s.Accept)
		s.OnDraft(draft)
	}
	s.cache.selectCase(v.Case)
	m := newMinimiser(s.cache, s.protocol, v.Property, failing, *original)
	m.dropFaults(ctx)
	return m, nil
}

// reproduce runs a violation's schedule until it breaks the same property again.
func (s *search) reproduce(ctx context.Context, v Violation, failing schedule.Schedule) (*Case, error) {
	for range 1 + flakyReplayRuns {
		c, err := s.cache.runUncached(ctx, s.protocol, Job{failing, engine.Options{Wall: s.Wall}})
		if err != nil {
			return nil, err
		}
		if c.broke(v.Property) {
			return &c, nil
		}
	}
	return nil, fmt.Errorf("case %d broke %s when it was first run, and does not now", v.Case, v.Property)
}

// keep adds a finding, unless the search has one as good under the same key.
func (s *search) keep(f *Finding) error {
	f.judge(s.protocol, s.Accept)
	key := string(f.Property)
	if f.Promised {
		key = f.ID()
	}
	kept := s.findings[key]
	if kept != nil && !replaces(f.Standing(), len(f.Faults), kept.Standing(), len(kept.Faults)) {
		return nil
	}
	s.findings[key] = f
	if s.OnFinding != nil {
		return s.OnFinding(f)
	}
	return nil
}
