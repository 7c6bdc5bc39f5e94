// Package search runs many schedules against a protocol, and turns the cases
// that break something into minimal findings. It serves go test and simrun alike.
//
// [Run] draws each case from a [Plan], has a [Runner] run and check it, and adds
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
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
)

// A search is the state of one call of Run.
type search struct {
	Config
	runner    Runner
	cache     *runCache // runner, for the runs that triage and shrinking make
	protocol  Protocol
	schedules func(number int) schedule.Schedule
	state     *State
	started   time.Time // when the search would have begun, had it never been stopped

	findings     findingSet
	fewestFaults map[string]int // of the violations that were minimised, by cause and symptom, with damage apart
	unexamined   []Violation    // the broken promises whose examination failed
	unjudged     *Unjudged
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
	s.state.Tally.OnWall = s.Wall
	if cfg.Only != nil {
		s.schedules = func(int) schedule.Schedule { return *cfg.Only }
	} else {
		space, inapplicable := Space(p, cfg.Plan)
		result.Tried, result.Inapplicable = space.Kinds, inapplicable
		s.schedules = Schedules(p, cfg.Plan)
	}
	if len(result.Tried) == 0 && len(result.Inapplicable) > 0 {
		result.Stopped = &Untested{Inapplicable: result.Inapplicable}
	} else {
		result.Stopped = s.run(ctx, result.Tried)
	}
	result.State, result.Unjudged = *s.state, cmp.Or(s.cache.unjudged, s.unjudged)
	result.Findings = s.findings.list(s.state.Tally.Violations)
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

// runCases runs cases ahead on every slot, and records them in order, so the
// result does not depend on the number of slots.
func (s *search) runCases(ctx context.Context) (err error) {
	tally := &s.state.Tally
	if s.endsAfter(tally.Cases) {
		return nil
	}
	s.state.Server, err = Servers(s.protocol, s.Wall)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	var pending []chan caseRun
	launched := tally.Cases
	// The window opens by degrees, so that a lock that fails at once does not wait
	// for a second server to start.
	window, maxWindow := 1, 1+3*(s.runner.Slots()-1)
	for !s.endsAfter(tally.Cases) {
		for len(pending) < window && !s.endsAfter(launched) {
			done, number := make(chan caseRun, 1), s.Shard.caseNumber(launched)
			pending = append(pending, done)
			running.Go(func() { done <- s.runCase(ctx, number, nil) })
			launched++
		}
		oldest := <-pending[0]
		pending = pending[1:]
		if err := s.record(ctx, oldest); err != nil {
			return err
		}
		window = min(2*window, maxWindow)
	}
	return nil
}

// maxExtraCases bounds the wait for a kind of fault whose moment never comes with this lock.
const maxExtraCases = 40

// runExtraCases draws each case from those of kinds that have yet to fire.
func (s *search) runExtraCases(ctx context.Context, kinds []schedule.Kind) error {
	tally := &s.state.Tally
	for s.UntilFired && tally.Cases < s.Cases+maxExtraCases && !s.cutShort() {
		unfired := tally.unfired(kinds)
		if len(unfired) == 0 {
			break
		}
		extra := s.runCase(ctx, tally.Cases+1, unfired)
		if err := s.record(ctx, extra); err != nil {
			return err
		}
	}
	return nil
}

// endsAfter reports whether the search is over once it has run done cases.
func (s *search) endsAfter(done int) bool {
	outOfCases := s.Cases > 0 && s.Shard.caseNumber(done) > s.Cases
	return s.cutShort() || outOfCases
}

// cutShort reports whether the search has ended, however many cases it has run.
func (s *search) cutShort() bool {
	outOfTime := s.Time > 0 && s.state.Elapsed >= s.Time
	return outOfTime || s.cutShortByFailure()
}

func (s *search) cutShortByFailure() bool { return s.First && s.failed() }

// failed reports whether the search has a finding that fails.
func (s *search) failed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.findings)), (*Finding).Fails)
}

// schedule returns a case's schedule. For an extra case, drawn has the kinds to
// draw it from. For any other case drawn is nil.
func (s *search) schedule(number int, drawn []schedule.Kind) schedule.Schedule {
	if drawn == nil {
		return s.schedules(number)
	}
	plan := s.Plan
	plan.Kinds = drawn
	return Schedules(s.protocol, plan)(number)
}

// A caseRun is a numbered case, and what the Runner returned for it.
type caseRun struct {
	number int
	drawn  []schedule.Kind
	job    Job
	result Case
	err    error
}

// runCase changes nothing in s, so calls may overlap.
func (s *search) runCase(ctx context.Context, number int, drawn []schedule.Kind) caseRun {
	job := Job{s.schedule(number, drawn), engine.Options{Wall: s.Wall}}
	result, err := s.runner.Run(ctx, s.protocol, job)
	if err == nil && len(result.brokenPromises(s.protocol)) > 0 {
		result.causes = causeIDs(ctx, s.runner, s.protocol, job)
		err = ctx.Err()
	}
	return caseRun{number: number, drawn: drawn, job: job, result: result, err: err}
}

// record adds a case to the tally, and examines what it broke.
func (s *search) record(ctx context.Context, run caseRun) error {
	if run.err != nil {
		s.unjudged = newUnjudged(s.protocol.Name, run.job, run.result)
		return fmt.Errorf("case %d: %w", run.number, run.err)
	}
	tally := tallyOf(s.protocol, run.number, run.drawn, run.result)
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
		s.unjudged = newUnjudged(s.protocol.Name, run.job, run.result)
	}
	s.state.Tally.Add(tally)
	wanted := func(v Violation) bool { return v.Case == run.number && s.examinesAtOnce(v) }
	err := s.examineAll(ctx, wanted, &run.result)
	s.state.Elapsed = time.Since(s.started)
	if err != nil || s.OnCase == nil {
		return err
	}
	return s.OnCase(s.state)
}
