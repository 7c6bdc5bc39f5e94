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
		if s.NoShrinking || !wanted(v) {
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
// search has made, or that the user has accepted.
func (s *search) mayBeKnown(v Violation) bool {
	if slices.ContainsFunc(s.Accept, v.mayShrinkTo) {
		return true
	}
	if v.Cause != "" {
		return s.findings[v.Cause] != nil
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(s.findings)), func(f *Finding) bool {
		return f.Promised && v.mayShrinkTo(f.Symptom())
	})
}

// mayImprove reports whether a violation could give a better finding than the search has, if it needs only so many faults.
func (s *search) mayImprove(v Violation, faults int) bool {
	kept := s.findings[v.Cause]
	switch {
	case !v.Promised:
		kept = s.findings[string(v.Property)]
	case kept != nil && among(v.Cause, s.Accept):
		return false // one example of a known bug is enough
	}
	topology, _ := s.protocol.Deployment()
	return kept == nil || merit{v.standing(), !v.Promised && isOfDeployment(v.Kinds, topology), faults, v.Property}.beats(kept.merit())
}

// worthTriage reports whether a violation could give a better finding, by what is known before it is run again.
func (s *search) worthTriage(v Violation) bool {
	if !v.Promised {
		return !s.SkipPitfalls && s.mayImprove(v, v.Faults)
	}
	// A case that needs none of its faults has its like among those that have none.
	return s.mayImprove(v, min(v.Faults, 1))
}

// examine drops a violation's needless faults, which gives the symptom of its finding. It shrinks the
// violation in full only if that may give a new finding, or a better one. It reuses a stored Triage.
func (s *search) examine(ctx context.Context, v Violation, original *Case) error {
	if !s.worthTriage(v) {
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
	class := fmt.Sprint(v.Cause, " ", Symptom(v.Property, triage.Needs), " ", v.Damage)
	fewest, known := s.fewestFaults[class]
	isSmallest := !known || len(triage.Needs) < fewest
	if isSmallest && s.worthShrinking(v, triage.Needs) {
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

// worthShrinking reports whether a violation that has been triaged may give a new finding, or a better one.
func (s *search) worthShrinking(v Violation, needs []schedule.Kind) bool {
	if v.Cause == "" {
		return true
	}
	known := s.findings[v.Cause] != nil && among(Symptom(v.Property, needs), s.Accept)
	return !known && s.mayImprove(v, len(needs))
}

// startMinimiser returns a minimiser that has dropped the violation's needless faults.
func (s *search) startMinimiser(ctx context.Context, v Violation, original *Case) (*minimiser, error) {
	failing, err := v.schedule()
	if err == nil {
		failing, err = s.protocol.Fit(failing)
	}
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
	m.cause = v.Cause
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
	if s.findings.add(f) && s.OnFinding != nil {
		return s.OnFinding(f)
	}
	return nil
}
