package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/suggest"
)

// A Config is one search.
type Config struct {
	Plan
	// Cases and Time each end the search, unless they are zero. Cases counts
	// those of every shard, and both count those of a search that is resumed.
	Cases int
	Time  time.Duration
	Shard Shard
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
	Tally   Tally            `json:"tally"`
	Studies map[string]Study `json:"studies"`
	Elapsed time.Duration    `json:"elapsed"`
	// Server names the servers that ran, and Empty is why a case did no work.
	Server string `json:"server"`
	Empty  string `json:"empty,omitempty"`
}

type search struct {
	Config
	runner    Runner
	protocol  engine.Protocol
	schedules func(int) schedule.Schedule
	state     *State
	kept      map[string]*Finding // by id, or for a pitfall by property
	fewest    map[string]int      // by id, the fewest faults of a sighting that was minimised
	culprit   *schedule.Schedule
	// variants has the runs made to shrink one case, which may break several properties.
	variants variants
}

// Run searches. It always returns what it found; Result.Undecided says why that
// may not be the whole answer.
func Run(ctx context.Context, r Runner, p engine.Protocol, cfg Config) Result {
	s := &search{Config: cfg, runner: r, protocol: p, state: cfg.Resume, kept: map[string]*Finding{}, fewest: map[string]int{}}
	if s.state == nil {
		s.state = &State{}
	}
	if s.state.Studies == nil {
		s.state.Studies = map[string]Study{}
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
		result.Undecided = fmt.Errorf("%s does not apply to %s, so there was nothing to try", suggest.Join(inapplicable, ", "), p.Name)
	} else {
		result.Undecided = s.run(ctx)
	}
	result.State, result.Culprit, result.Stopped = *s.state, s.culprit, result.Undecided
	result.Findings = sortFindings(slices.Collect(maps.Values(s.kept)))
	// One given schedule may well do no work, as when every client crashes.
	if result.Undecided == nil && (cfg.Only == nil || result.Tally.Unknown > 0) {
		result.Undecided = result.doubt()
	}
	return result
}

// ErrInterrupted is why a search that was cut short could not decide.
var ErrInterrupted = errors.New("interrupted")

func (s *search) run(ctx context.Context) (err error) {
	began, before := time.Now(), s.state.Elapsed
	tick := func() { s.state.Elapsed = before + time.Since(began) }
	defer func() {
		if tick(); ctx.Err() != nil {
			err, s.culprit = ErrInterrupted, nil
		}
	}()
	if err := s.examineAll(ctx, s.due, nil); err != nil {
		return err
	}
	if !s.over(s.state.Tally.Cases) {
		if err := s.runCases(ctx, tick); err != nil {
			return err
		}
	}
	return s.examineAll(ctx, func(seen Sighting) bool { return !s.due(seen) && !s.failed() }, nil)
}

// due reports whether a sighting is examined as soon as it is made.
func (s *search) due(seen Sighting) bool { return seen.Promised || !s.First }

func (s *search) runCases(ctx context.Context, tick func()) (err error) {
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
			running.Go(func() { done <- s.runCase(ctx, number) })
		}
		first := <-ahead[0]
		ahead = ahead[1:]
		if err := s.take(ctx, first); err != nil {
			return err
		}
		if tick(); s.OnCase != nil {
			if err := s.OnCase(s.state); err != nil {
				return err
			}
		}
	}
	return nil
}

// over reports whether the search has ended once done cases have been taken.
func (s *search) over(done int) bool {
	return s.Cases > 0 && s.Shard.number(done) > s.Cases ||
		s.Time > 0 && s.state.Elapsed >= s.Time ||
		s.First && s.failed()
}

func (s *search) failed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.kept)), (*Finding).Fails)
}

type finished struct {
	number   int
	schedule schedule.Schedule
	result   Case
	err      error
}

func (s *search) runCase(ctx context.Context, number int) finished {
	f := finished{number: number, schedule: s.schedules(number)}
	f.result, f.err = s.runner.Run(ctx, s.protocol, Job{f.schedule, engine.Options{Wall: s.Wall}})
	return f
}

func (s *search) take(ctx context.Context, f finished) error {
	if f.err != nil {
		s.culprit = &f.schedule
		return fmt.Errorf("case %d: %w", f.number, f.err)
	}
	if f.number == 1 && s.Only == nil && f.result.hollow() {
		return fmt.Errorf("with no faults at all, %s", f.result.Empty)
	}
	if s.state.Empty == "" {
		s.state.Empty = f.result.Empty
	}
	s.state.Tally.Add(tallyOf(s.protocol, f.number, f.result))
	return s.examineAll(ctx, func(seen Sighting) bool { return seen.Case == f.number && s.due(seen) }, &f.result)
}
