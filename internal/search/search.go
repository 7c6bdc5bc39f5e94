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

// A Config is one search.
type Config struct {
	Plan
	// Cases and Time each end the search, unless they are zero. Cases counts
	// those of every shard, and both count those of a search that is resumed.
	Cases int
	Time  time.Duration
	Shard Shard
	// UntilFired adds cases after the last, until each kind of fault has fired.
	// It is not for a shard, whose cases must not depend on one another.
	UntilFired bool
	// Named has the kinds that must reach the lock for the search to pass.
	Named []schedule.Kind
	// First ends it at the first finding that fails. Pitfalls are then left until
	// the search has ended with none.
	First bool
	// SkipPitfalls leaves pitfalls as verdicts, with no finding.
	SkipPitfalls bool
	// Accept has the ids of the known findings.
	Accept []string
	// Only, if not nil, is the schedule of every case.
	Only *schedule.Schedule
	// Resume is the state to go on from, and is updated in place.
	Resume *State

	// OnCase is called after each case, and OnFinding as each finding is made or
	// replaced by a smaller one. An error from either ends the search.
	OnCase    func(*State) error
	OnFinding func(*Finding) error
	// OnDraft is called with a broken promise that is news, before it is shrunk,
	// so that it can be kept in case the process does not live to call OnFinding.
	OnDraft func(*Finding)
}

// A Shard is one of Of machines, from 1. It runs every Of-th case. The zero
// Shard runs them all.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// number is the case that the shard runs after done others.
func (s Shard) number(done int) int { return done*max(s.Of, 1) + max(s.Index, 1) }

// Share is how many of the first total cases are the shard's.
func (s Shard) Share(total int) int { return (total - max(s.Index, 1) + max(s.Of, 1)) / max(s.Of, 1) }

// A State is all that a search has learnt so far.
type State struct {
	Tally   Tally             `json:"tally"`
	Triages map[string]Triage `json:"studies"`
	Elapsed time.Duration     `json:"elapsed"`
	// Server names the servers that ran, and Empty is why a case did no work.
	Server string `json:"server"`
	Empty  string `json:"empty,omitempty"`
}

type search struct {
	Config
	runner    Runner
	protocol  Protocol
	schedules func(int) schedule.Schedule
	state     *State
	kept      map[string]*Finding // by id, or for a pitfall by property
	fewest    map[string]int      // by id, the fewest faults of a violation that was minimised
	culprit   *Culprit
	variants  *variants
	origin    time.Time // when the search would have begun, had it never been stopped
	// unexamined has the promised sightings that could not be run again.
	unexamined []Violation
}

// Run searches. It always returns what it found; Result.Undecided says why that
// may not be the whole answer.
func Run(ctx context.Context, r Runner, p Protocol, cfg Config) Result {
	s := &search{Config: cfg, runner: r, protocol: p, state: cfg.Resume, kept: map[string]*Finding{}, fewest: map[string]int{}}
	s.variants = &variants{Runner: r}
	if s.state == nil {
		s.state = &State{}
	}
	if s.state.Triages == nil {
		s.state.Triages = map[string]Triage{}
	}
	result := Result{Protocol: p.Name, Seed: cfg.Seed}
	if result.Undecided = p.Validate(); result.Undecided != nil {
		return result
	}
	space, inapplicable := Space(p, cfg.Plan)
	s.schedules = Schedules(p, cfg.Plan)
	s.state.Tally.OnWall = s.Wall
	if cfg.Only != nil {
		s.schedules, space.Kinds, inapplicable = func(int) schedule.Schedule { return *cfg.Only }, nil, nil
	}
	result.Tried, result.Inapplicable = space.Kinds, inapplicable
	if len(space.Kinds) == 0 && len(inapplicable) > 0 {
		result.Stopped = &Untested{Inapplicable: inapplicable}
	} else {
		result.Stopped = s.run(ctx, space.Kinds)
	}
	result.State, result.Culprit = *s.state, cmp.Or(s.variants.culprit, s.culprit)
	result.Findings = sortFindings(slices.Collect(maps.Values(s.kept)))
	result.Unexplained = slices.DeleteFunc(s.unexamined, s.known)
	result.Undecided = result.Stopped
	switch {
	case cfg.Only == nil:
		result.Undecided = cmp.Or(result.Stopped, result.idle(), result.Tally.unchecked(), result.untested(cfg.Named).err())
	case result.Tally.Worked > 0 || result.Tally.Unknown > 0:
		// One given schedule may well do no work, as when every client crashes.
		result.Undecided = cmp.Or(result.Stopped, result.Tally.unchecked())
	}
	return result
}

// ErrInterrupted is why a search that was cut short could not decide.
var ErrInterrupted = errors.New("interrupted")

func (s *search) run(ctx context.Context, kinds []schedule.Kind) (err error) {
	s.origin = time.Now().Add(-s.state.Elapsed)
	defer func() {
		s.state.Elapsed = time.Since(s.origin)
		if ctx.Err() != nil {
			err, s.culprit = ErrInterrupted, nil
		}
	}()
	if err := s.examineAll(ctx, s.due, nil); err != nil {
		return err
	}
	if err := s.runCases(ctx); err != nil {
		return err
	}
	if err := s.runExtraCases(ctx, kinds); err != nil {
		return err
	}
	return s.examineAll(ctx, func(seen Violation) bool { return !s.due(seen) && !s.failed() }, nil)
}

// due reports whether a violation is examined as soon as it is made.
func (s *search) due(seen Violation) bool { return seen.Promised || !s.First }

func (s *search) runCases(ctx context.Context) (err error) {
	if s.over(s.state.Tally.Cases) {
		return nil
	}
	if s.state.Server, err = Servers(s.protocol, s.Wall); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	// Cases run ahead on every slot, and are taken in order, so the result does
	// not depend on the number of slots. The window opens by degrees, so that a
	// lock that fails at once does not wait for a second server to start.
	var ahead []chan finished
	widest := 1 + 3*(s.runner.Slots()-1)
	for next, window := s.state.Tally.Cases, 1; !s.over(s.state.Tally.Cases); window = min(2*window, widest) {
		for ; len(ahead) < window && !s.over(next); next++ {
			done, number := make(chan finished, 1), s.Shard.number(next)
			ahead = append(ahead, done)
			running.Go(func() { done <- s.runCase(ctx, number, nil) })
		}
		first := <-ahead[0]
		ahead = ahead[1:]
		if err := s.take(ctx, first); err != nil {
			return err
		}
	}
	return nil
}

// maxExtraCases bounds the wait for a kind that this lock gives no moment to strike.
const maxExtraCases = 40

// runExtraCases draws each case from those of kinds that have yet to fire.
func (s *search) runExtraCases(ctx context.Context, kinds []schedule.Kind) error {
	t := &s.state.Tally
	for s.UntilFired && t.Cases < s.Cases+maxExtraCases && !s.cutShort() {
		unfired := t.unfired(kinds)
		if len(unfired) == 0 {
			break
		}
		if err := s.take(ctx, s.runCase(ctx, t.Cases+1, unfired)); err != nil {
			return err
		}
	}
	return nil
}

// over reports whether the search has ended once done cases have been taken.
func (s *search) over(done int) bool {
	return s.cutShort() || s.Cases > 0 && s.Shard.number(done) > s.Cases
}

// cutShort reports whether the search has ended, however many cases it has run.
func (s *search) cutShort() bool {
	outOfTime := s.Time > 0 && s.state.Elapsed >= s.Time
	return outOfTime || s.First && s.failed()
}

func (s *search) failed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.kept)), (*Finding).Fails)
}

// schedule returns a case's schedule. drawn is nil except for an extra case.
func (s *search) schedule(number int, drawn []schedule.Kind) schedule.Schedule {
	if drawn == nil {
		return s.schedules(number)
	}
	plan := s.Plan
	plan.Kinds = drawn
	return Schedules(s.protocol, plan)(number)
}

type finished struct {
	number int
	drawn  []schedule.Kind
	job    Job
	result Case
	err    error
}

func (s *search) runCase(ctx context.Context, number int, drawn []schedule.Kind) finished {
	f := finished{number: number, drawn: drawn, job: Job{s.schedule(number, drawn), engine.Options{Wall: s.Wall}}}
	f.result, f.err = s.runner.Run(ctx, s.protocol, f.job)
	return f
}

// take adds a case to the tally, and examines what it broke.
func (s *search) take(ctx context.Context, f finished) error {
	if f.err != nil {
		s.culprit = newCulprit(s.protocol.Name, f.job, f.result)
		return fmt.Errorf("case %d: %w", f.number, f.err)
	}
	if f.number == 1 && s.Only == nil && f.result.vacuous() {
		return fmt.Errorf("with no faults at all, %s", f.result.Empty)
	}
	if s.state.Empty == "" {
		s.state.Empty = f.result.Empty
	}
	one := tallyOf(s.protocol, f.number, f.drawn, f.result)
	if one.Stuck != "" && s.culprit == nil {
		s.culprit = newCulprit(s.protocol.Name, f.job, f.result)
	}
	s.state.Tally.Add(one)
	err := s.examineAll(ctx, func(seen Violation) bool { return seen.Case == f.number && s.due(seen) }, &f.result)
	s.state.Elapsed = time.Since(s.origin)
	if err != nil || s.OnCase == nil {
		return err
	}
	return s.OnCase(s.state)
}
