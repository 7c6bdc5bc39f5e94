// Package search runs many schedules against a protocol, and turns the cases
// that break something into minimal findings. It serves go test and simrun alike.
//
// [Run] takes each case from a [Plan]'s sequence, which places faults by package systematic and
// past its bound draws them by package feedback. It has a [Runner] run and check the case, and adds
// it to a [Tally]. A case that breaks a property is a [Violation]. Each new class
// of violation is triaged, and shrunk to a [Finding] if its cause is not yet known.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/feedback"
)

// A search is the state of one call of Run.
type search struct {
	Config
	runner   Runner
	cache    *runCache // runner, for the runs that triage and shrinking make
	protocol Protocol
	sequence *sequence
	window   int // how many cases may run ahead
	state    *State
	started  time.Time // when the search would have begun, had it never been stopped

	findings     findingSet
	fewestFaults map[string]int // of the violations that were minimised, by cause and symptom, with damage apart
	unexamined   []Violation    // the broken promises whose examination failed
	unjudged     *Unjudged
	extra        int
}

// Run searches. It always returns what it found; Result.Undecided says why that
// may not be the whole answer.
func Run(ctx context.Context, r Runner, p Protocol, cfg Config) Result {
	s := newSearch(r, p, cfg)
	result := Result{Protocol: p.Name, Seed: cfg.Seed, Unpatched: p.Fallback(cfg.Wall)}
	if err := p.Validate(); err != nil {
		result.Undecided = err
		return result
	}
	result.Topology, result.ServerConfig = p.Deployment()
	s.state.Tally.OnWall = s.Wall
	if cfg.Only == nil {
		space, inapplicable := Space(p, cfg.Plan)
		result.Tried, result.Inapplicable = space.Kinds, inapplicable
	}
	if len(result.Tried) == 0 && len(result.Inapplicable) > 0 {
		result.Stopped = &Untested{Inapplicable: result.Inapplicable}
	} else {
		result.Stopped = s.run(ctx, result.Tried)
	}
	result.State, result.Unjudged = *s.state, cmp.Or(s.cache.unjudged, s.unjudged)
	result.Extra = s.extra
	result.Findings = s.findings.list(s.state.Tally.Violations)
	for _, f := range result.Findings {
		f.Coverage = result.Tally.Coverage.String()
	}
	result.Unexplained = slices.DeleteFunc(s.unexamined, s.mayBeKnown)
	result.Undecided = cmp.Or(result.Stopped, result.whyUndecided(cfg))
	if result.Undecided == nil && !s.cutShortByFailure() {
		result.Gone = result.unmet(cfg.Accept)
	}
	return result
}

func newSearch(r Runner, p Protocol, cfg Config) *search {
	state := cmp.Or(cfg.Resume, &State{})
	if state.Triages == nil {
		state.Triages = map[string]Triage{}
	}
	if state.Lanes == nil {
		state.Lanes = map[int]feedback.Lane{}
	}
	return &search{
		Config: cfg, runner: r, cache: &runCache{Runner: r}, protocol: p, state: state,
		findings: findingSet{}, fewestFaults: map[string]int{},
	}
}

// ErrInterrupted is why a search that was cut short could not decide.
var ErrInterrupted = errors.New("interrupted")

// run takes the search through its phases, and returns why it stopped early, if it did.
func (s *search) run(ctx context.Context, kinds []schedule.Kind) (err error) {
	s.started = time.Now().Add(-s.state.Elapsed)
	defer func() {
		s.state.Elapsed = time.Since(s.started)
		if ctx.Err() != nil {
			err, s.unjudged = ErrInterrupted, nil
		}
	}()
	// A search that is resumed has violations already.
	if err := s.examineAll(ctx, s.examinesAtOnce, nil); err != nil {
		return err
	}
	if err := s.runCases(ctx); err != nil {
		return err
	}
	if err := s.runExtraCases(ctx, kinds); err != nil {
		return err
	}
	deferred := func(v Violation) bool { return !s.examinesAtOnce(v) && !s.failed() }
	return s.examineAll(ctx, deferred, nil)
}

// examinesAtOnce reports whether a violation is examined as soon as it is seen.
// The others wait for the end of the search.
func (s *search) examinesAtOnce(v Violation) bool { return v.Promised || !s.First }

// cutShort reports whether the search has ended, however many cases it has run.
func (s *search) cutShort() bool {
	outOfTime := s.Time > 0 && s.state.Elapsed >= s.Time
	return outOfTime || s.cutShortByFailure()
}

func (s *search) cutShortByFailure() bool {
	spent := s.BrokenMessages > 0 && s.state.Tally.BrokenMessages > s.BrokenMessages
	return (s.First || spent) && s.failed()
}

// failed reports whether the search has a finding that fails.
func (s *search) failed() bool {
	if s.NoShrinking { // which makes no findings
		return slices.ContainsFunc(s.state.Tally.Violations, func(v Violation) bool { return v.Promised })
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(s.findings)), (*Finding).Fails)
}

// take learns from a case and, if it counts, records it.
func (s *search) take(ctx context.Context, run caseRun) error {
	if run.err != nil {
		s.unjudged = newUnjudged(s.protocol, run.job, run.result)
		return fmt.Errorf("case %d: %w", run.number, run.err)
	}
	if run.scouts() || run.inLane {
		s.sequence.learn(s.protocol, run)
	}
	if !run.counts {
		return ctx.Err()
	}
	return s.record(ctx, run)
}

// record adds a case to the tally, and examines what it broke.
func (s *search) record(ctx context.Context, run caseRun) error {
	tally := tallyOf(s.protocol, run.number, run.result)
	if s.Only == nil {
		tally.Coverage = coverageOf(run)
	}
	newHang := tally.hasWorseHang(s.state.Tally)
	firstEmpty := run.result.Empty != "" && s.state.Tally.Cases == 0
	var hangs engine.Hangs
	if newHang || firstEmpty {
		hangs = hangsWithStacks(ctx, s.runner, s.protocol, run.job, run.result)
	}
	// A plan's first case has no faults. A lock that does no work in it cannot be tested.
	if run.number == 1 && s.Only == nil && run.result.vacuous() {
		return fmt.Errorf("with no faults at all, %s", hangs.After(run.result.Empty))
	}
	if firstEmpty {
		s.state.Empty = hangs.After(run.result.Empty)
	}
	if newHang {
		tally.Hung = hangs
	}
	if newHang && tally.hasUnknownHang(s.Accept) {
		s.unjudged = newUnjudged(s.protocol, run.job, run.result)
	}
	s.state.Tally.Add(tally)
	s.state.Tally.keepSeed(run.number, run.job.Schedule)
	wanted := func(v Violation) bool { return v.Case == run.number && s.examinesAtOnce(v) }
	err := s.examineAll(ctx, wanted, &run.result)
	s.state.Elapsed = time.Since(s.started)
	if err != nil || s.OnCase == nil {
		return err
	}
	return s.OnCase(s.state)
}
