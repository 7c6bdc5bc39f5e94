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
	// A finding is replayed a few times, and many more if any replay differs.
	replayRuns      = 3
	shakyReplayRuns = 20
)

// A minimiser makes a failing schedule smaller while it breaks the same property.
type minimiser struct {
	runner   Runner
	protocol Protocol
	property checker.Property

	best  schedule.Schedule
	shown Case // the run of best that broke the property
	tried map[string]bool
}

func newMinimiser(r Runner, p Protocol, property checker.Property, s schedule.Schedule, c Case) *minimiser {
	return &minimiser{runner: r, protocol: p, property: property, best: s, shown: c, tried: map[string]bool{}}
}

func (m *minimiser) promised(c Case) bool {
	f, _ := c.finding(m.property)
	return m.protocol.Broke(f, c.Fired)
}

// shows reports whether c is the same failure. A bug must not shrink into a pitfall.
func (m *minimiser) shows(c Case) bool {
	_, broke := c.finding(m.property)
	return broke && (m.promised(c) || !m.promised(m.shown)) && (!c.vacuous() || m.shown.vacuous())
}

func (m *minimiser) try(ctx context.Context, s schedule.Schedule) bool {
	// Fit would undo another TTL, and leave every length that was scaled with it.
	if m.protocol.TTL != 0 && s.TTL != m.protocol.TTL {
		return false
	}
	s, err := m.protocol.Fit(s)
	key, budget := fmt.Sprint(s), shrinkRuns
	if m.shown.Wall {
		budget = wallShrinkRuns
	}
	if err != nil || m.tried[key] || key == fmt.Sprint(m.best) || len(m.tried) >= budget || ctx.Err() != nil {
		return false
	}
	m.tried[key] = true
	// A variant that cannot be judged is of no use here; the finding stands without it.
	c, err := m.runner.Run(ctx, m.protocol, Job{s, engine.Options{Wall: m.shown.Wall}})
	if err != nil || !m.shows(c) {
		return false
	}
	m.best, m.shown = s, c
	return true
}

// descend takes every step that keeps the failure, until a whole pass takes none.
// After a step it goes on from the same place in the list, since the steps that
// have just failed will mostly fail again.
func (m *minimiser) descend(ctx context.Context, steps func(schedule.Schedule) iter.Seq[schedule.Schedule]) {
	for from, moved := 0, false; ; {
		at, took := 0, false
		for s := range steps(m.best) {
			if took = at >= from && m.try(ctx, s); took {
				break
			}
			at++
		}
		switch {
		case took:
			from, moved = at, true
		case !moved:
			return
		default:
			from, moved = 0, false
		}
	}
}

// dropFaults is the cheap first part, which is enough to tell one finding from another.
func (m *minimiser) dropFaults(ctx context.Context) {
	fired := schedule.Clone(m.best)
	fired.Faults = nil
	for i, f := range m.best.Faults {
		if m.shown.Statuses[i] == engine.Fired {
			fired.Faults = append(fired.Faults, f)
		}
	}
	m.try(ctx, fired)
	m.descend(ctx, schedule.Fewer)
}

// finish minimises the rest, and measures how well the result replays.
func (m *minimiser) finish(ctx context.Context) *Finding {
	if !m.shown.Wall {
		m.descend(ctx, schedule.Simpler)
	}
	others := m.replay(ctx)
	// A traced run makes the better report. It changes places with the run that
	// it replaces, which is then counted against it like any other.
	traced := slices.IndexFunc(others, func(c Case) bool { return c.Digest == m.shown.Digest })
	if traced < 0 {
		traced = slices.IndexFunc(others, m.shows)
	}
	if traced >= 0 {
		m.shown, others[traced] = others[traced], m.shown
	}
	f := newFinding(m.protocol, m.best, m.shown, m.property)
	for _, c := range others {
		f.Replays.Tried++
		if m.shows(c) {
			f.Replays.Broken++
		}
		if c.Digest == m.shown.Digest {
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
		c, err := m.runner.Run(ctx, m.protocol, Job{m.best, engine.Options{Wall: m.shown.Wall, Trace: true}})
		switch {
		case ctx.Err() != nil:
			return runs
		case err != nil:
			return append(runs, Case{})
		case c.Wall:
			want = 1
		case c.Digest != m.shown.Digest:
			want = shakyReplayRuns
		}
		runs = append(runs, c)
	}
	return runs
}
