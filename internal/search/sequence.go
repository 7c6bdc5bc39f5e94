package search

import (
	"fmt"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/feedback"
	"github.com/locksim/locksim/internal/search/systematic"
)

// A sequence gives the cases of a search in order, in waves. A case depends only on the plan and on the
// runs of earlier waves, so the cases of one wave can run at once, and no result depends on how many do.
type sequence struct {
	plan   Plan
	only   *schedule.Schedule
	random func(number int) schedule.Schedule
	count  int // of the cases so far

	// explorer is nil if no fault is placed. explored says that it has reached its bound.
	explorer *systematic.Explorer
	explored bool

	guide     *feedback.Guide
	lanes     map[int]feedback.Lane
	laneCount int
}

// A planned is one case of a sequence.
type planned struct {
	number int
	// placed is set for a case of the explorer's, and inLane for one that the guide draws.
	placed *systematic.Case
	inLane bool
}

// scouts reports whether later cases of any shard depend on c's run.
func (c planned) scouts() bool { return c.placed != nil && c.placed.Scout }

const (
	// drawnEvery is how seldom a case among the default search's pairs is drawn by rapid instead,
	// for the larger programs and the longer runs of faults that no placement has.
	drawnEvery = 7
	// randomWave is the length of a wave of cases that depend on nothing.
	randomWave = 1024
)

// newSequence returns cfg's sequence. It keeps what its lanes learn in the given map.
func newSequence(p Protocol, cfg Config, lanes map[int]feedback.Lane) *sequence {
	q := &sequence{plan: cfg.Plan, only: cfg.Only, lanes: lanes, laneCount: feedback.Lanes(cfg.Shard.Of)}
	if cfg.Only != nil {
		return q
	}
	q.random = Schedules(p, cfg.Plan)
	if cfg.places() {
		space, _ := Space(p, cfg.Plan)
		q.explorer, q.guide = systematic.New(space, cfg.Seed, cfg.bound()), feedback.New(space)
	}
	return q
}

// next returns the next wave. learn must have been called for the scouts of the last, and for its cases in this shard's lanes.
func (q *sequence) next() (wave []planned) {
	add := func(c planned) {
		q.count++
		c.number = q.count
		wave = append(wave, c)
	}
	if q.explorer == nil {
		for range randomWave {
			add(planned{})
		}
		return wave
	}
	if !q.explored {
		for _, c := range q.explorer.Next() {
			if q.plan.Depth == 0 && !c.Scout && (q.count+1)%drawnEvery == 0 {
				add(planned{})
			}
			add(planned{placed: c})
		}
		q.explored = wave == nil
	}
	for q.explored && len(wave) < q.laneCount {
		add(planned{inLane: true})
	}
	return wave
}

func (q *sequence) schedule(c planned) schedule.Schedule {
	switch {
	case q.only != nil:
		return *q.only
	case c.placed != nil:
		return c.placed.Schedule
	case c.inLane:
		return q.guide.Draw(q.lanes[c.number%q.laneCount], hashCase(fmt.Sprint(q.plan.Seed), c.number))
	}
	return q.random(c.number)
}

// learn takes the run of a case, in order.
func (q *sequence) learn(p Protocol, run caseRun) {
	reading := run.result.Reading
	if run.scouts() {
		q.explorer.Learn(run.placed, reading, len(run.result.brokenPromises(p)) > 0)
		q.guide.Know(run.job.Schedule, reading.Features)
	}
	if run.inLane {
		lane := run.number % q.laneCount
		q.lanes[lane] = q.guide.Learn(q.lanes[lane], run.job.Schedule, reading.Features)
	}
}
