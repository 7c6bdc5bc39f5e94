package search

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
)

// The minimiser is bounded by a count of runs and never by time, so its result
// does not depend on the machine or its load.
const (
	shrinkRuns     = 200
	wallShrinkRuns = 3
	// A finding is replayed a few times, and many more if any replay differs, or its nodes are processes, whose threads can race.
	replayRuns      = 3
	flakyReplayRuns = 20
)

// A minimiser makes a failing schedule smaller while it breaks the same property.
type minimiser struct {
	runner   Runner
	protocol Protocol
	property checker.Property
	// cause, if set, is the id that the break's cause must keep, so that one bug does not shrink into another.
	cause string

	best    schedule.Schedule
	bestRun Case            // the run of best that broke the property
	tried   map[string]bool // the schedules that have been run
}

func newMinimiser(r Runner, p Protocol, property checker.Property, s schedule.Schedule, c Case) *minimiser {
	return &minimiser{runner: r, protocol: p, property: property, best: s, bestRun: c, tried: map[string]bool{}}
}

// sameFailure reports whether c fails as bestRun does. A break keeps its standing
// as it shrinks, unless it becomes a broken promise: so a pitfall never becomes
// damage. A case that did some work must not shrink into one that did none.
func (m *minimiser) sameFailure(c Case) bool {
	was, now := m.bestRun.standingOfBreak(m.protocol, m.property), c.standingOfBreak(m.protocol, m.property)
	standsAsBefore := now == was || now == Broken
	becameVacuous := !m.bestRun.vacuous() && c.vacuous()
	return c.broke(m.property) && standsAsBefore && !becameVacuous
}

func (m *minimiser) outOfRuns() bool {
	if m.bestRun.Wall {
		return len(m.tried) >= wallShrinkRuns
	}
	return len(m.tried) >= shrinkRuns
}

// try makes s the best schedule if it fails in the same way, and reports whether it did.
func (m *minimiser) try(ctx context.Context, s schedule.Schedule) bool {
	// Fit would restore a pinned TTL, but not the lengths that were scaled along with it.
	if m.protocol.TTL != 0 && s.TTL != m.protocol.TTL {
		return false
	}
	s, err := m.protocol.Fit(s)
	if err != nil || m.outOfRuns() || ctx.Err() != nil {
		return false
	}
	key := fmt.Sprint(s)
	if m.tried[key] || key == fmt.Sprint(m.best) {
		return false
	}
	m.tried[key] = true
	// A variant that cannot be judged is of no use here; the finding stands without it.
	c, err := m.runner.Run(ctx, m.protocol, Job{s, engine.Options{Wall: m.bestRun.Wall}})
	if err != nil || !m.sameFailure(c) {
		return false
	}
	if m.cause != "" && causeIDs(ctx, m.runner, m.protocol, Job{Schedule: s})[m.property] != m.cause {
		return false
	}
	m.best, m.bestRun = s, c
	return true
}

// A shrinker lists the schedules that are one step smaller than a given one.
type shrinker func(schedule.Schedule) iter.Seq[schedule.Schedule]

// shrink takes every step that keeps the failure, until a whole pass takes none.
// After a step it goes on from the same place in the list, since the steps that
// have just failed will mostly fail again.
func (m *minimiser) shrink(ctx context.Context, candidates shrinker) {
	for {
		index, stepped := m.step(ctx, candidates, 0)
		if !stepped {
			return
		}
		for stepped {
			index, stepped = m.step(ctx, candidates, index)
		}
	}
}

// step tries the candidates from a given index on, and returns the index of the
// first that keeps the failure.
func (m *minimiser) step(ctx context.Context, candidates shrinker, from int) (index int, ok bool) {
	for s := range candidates(m.best) {
		if index >= from && m.try(ctx, s) {
			return index, true
		}
		index++
	}
	return 0, false
}

// dropFaults drops the faults that the failure does not need. It is the cheap first
// part of shrinking, and is enough to tell one finding from another.
func (m *minimiser) dropFaults(ctx context.Context) {
	fired := schedule.Clone(m.best)
	fired.Faults = nil
	for i, f := range m.best.Faults {
		if m.bestRun.Statuses[i] == engine.Fired {
			fired.Faults = append(fired.Faults, f)
		}
	}
	m.try(ctx, fired)
	m.shrink(ctx, schedule.Fewer)
}

// finish shrinks the rest of the schedule, and measures how well the result replays.
func (m *minimiser) finish(ctx context.Context) *Finding {
	if !m.bestRun.Wall {
		m.shrink(ctx, schedule.Simpler)
	}
	replays := m.replay(ctx)
	// A traced run makes the better report, so one becomes bestRun. The run that
	// it replaces then counts as one of the replays.
	traced := slices.IndexFunc(replays, func(c Case) bool { return c.Digest == m.bestRun.Digest })
	if traced < 0 {
		traced = slices.IndexFunc(replays, m.sameFailure)
	}
	if traced >= 0 {
		m.bestRun, replays[traced] = replays[traced], m.bestRun
	}
	f := m.bestRun.Finding(ctx, m.runner, m.protocol, m.best, m.property)
	for _, c := range replays {
		f.Replays.Tried++
		if m.sameFailure(c) {
			f.Replays.Broken++
		}
		if c.Digest == m.bestRun.Digest {
			f.Replays.Identical++
		}
	}
	return f
}

// replay runs the best schedule again, traced. A run that gives no verdict is
// the last, and is returned as the zero Case.
func (m *minimiser) replay(ctx context.Context) []Case {
	var runs []Case
	for want := replayRuns; len(runs) < want; {
		c, err := m.runner.Run(ctx, m.protocol, Inspecting(m.best, m.bestRun.Wall))
		switch {
		case ctx.Err() != nil:
			return runs
		case err != nil:
			return append(runs, Case{})
		case c.Wall:
			want = 1
		case c.Digest != m.bestRun.Digest || m.protocol.Program != nil:
			want = flakyReplayRuns
		}
		runs = append(runs, c)
	}
	return runs
}
