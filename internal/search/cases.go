package search

import (
	"context"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
)

// runCases runs the search's sequence until it has had its length.
func (s *search) runCases(ctx context.Context) (err error) {
	done := s.state.Tally.Cases
	hadItsCases := s.Finish == 0 && s.Cases > 0 && s.Shard.caseNumber(done) > s.Cases
	if hadItsCases || s.cutShort() {
		return nil
	}
	s.state.Server, err = Servers(s.protocol, s.Wall)
	if err != nil {
		return err
	}
	s.sequence, s.window = newSequence(s.protocol, s.Config, s.state.Lanes), 1
	for {
		wave := s.sequence.next()
		s.notePlan()
		end := slices.IndexFunc(wave, s.isPastTheEnd)
		if end >= 0 {
			wave = wave[:end]
		}
		// A scout is run again, and not counted, if it is another shard's or if it ran before an interruption.
		wave = slices.DeleteFunc(wave, func(c planned) bool { return !s.counts(c) && !c.scouts() })
		if err := s.runWave(ctx, wave); err != nil || s.cutShort() {
			return err
		}
		if end >= 0 {
			s.notePlan()
			s.state.Ended = true
			return nil
		}
	}
}

// notePlan brings the coverage up to date with what the explorer has planned, unless it is still catching up after an interruption.
func (s *search) notePlan() {
	if s.sequence.explorer != nil {
		s.state.Tally.Coverage.adopt(s.sequence.explorer.Plan())
	}
}

// isPastTheEnd reports whether the search's length leaves out a case, and so all after it.
func (s *search) isPastTheEnd(c planned) bool {
	required := c.placed != nil && s.Finish > 0 && c.placed.Depth <= s.Finish
	untilTime := s.Cases == 0 && s.Time > 0
	return !required && !untilTime && c.number > s.Cases
}

// counts reports whether a case is this shard's, and has yet to be recorded.
func (s *search) counts(c planned) bool {
	return s.Shard.has(c.number) && c.number >= s.Shard.caseNumber(s.state.Tally.Cases)
}

// runWave runs cases ahead on every slot, and takes them in order, so the result does not depend on the number of slots.
func (s *search) runWave(ctx context.Context, wave []planned) error {
	var running sync.WaitGroup
	defer running.Wait()
	var pending []chan caseRun
	for len(wave)+len(pending) > 0 && !s.cutShort() {
		for len(pending) < s.window && len(wave) > 0 {
			done, run := make(chan caseRun, 1), s.newRun(wave[0], s.sequence.schedule(wave[0]))
			pending, wave = append(pending, done), wave[1:]
			running.Go(func() { done <- s.runCase(ctx, run) })
		}
		oldest := <-pending[0]
		pending = pending[1:]
		if err := s.take(ctx, oldest); err != nil {
			return err
		}
		// The window opens by degrees, so that a lock that fails at once does not wait for a second server to start.
		s.window = min(2*s.window, 1+3*(s.runner.Slots()-1))
	}
	return nil
}

// maxExtraCases bounds the wait for a kind of fault whose moment never comes with this lock.
const maxExtraCases = 40

// runExtraCases draws each case from those of kinds that have yet to fire.
func (s *search) runExtraCases(ctx context.Context, kinds []schedule.Kind) error {
	for range maxExtraCases {
		plan, extra := s.Plan, planned{number: s.state.Tally.Cases + 1}
		plan.Kinds = s.state.Tally.unfired(kinds)
		if !s.UntilFired || len(plan.Kinds) == 0 || s.cutShort() {
			break
		}
		run := s.runCase(ctx, s.newRun(extra, Schedules(s.protocol, plan)(extra.number)))
		if err := s.take(ctx, run); err != nil {
			return err
		}
		s.extra++
	}
	return nil
}

// A caseRun is a case, and what the Runner returned for it.
type caseRun struct {
	planned
	counts bool
	job    Job
	result Case
	err    error
}

func (s *search) newRun(c planned, sched schedule.Schedule) caseRun {
	options := engine.Options{Wall: s.Wall, Survey: c.scouts() || c.inLane}
	return caseRun{planned: c, counts: s.counts(c), job: Job{sched, options}}
}

// runCase changes nothing in s, so calls may overlap.
func (s *search) runCase(ctx context.Context, run caseRun) caseRun {
	run.result, run.err = s.runner.Run(ctx, s.protocol, run.job)
	if run.err == nil && run.counts && len(run.result.brokenPromises(s.protocol)) > 0 {
		run.result.causes = causeIDs(ctx, s.runner, s.protocol, run.job)
		run.err = ctx.Err()
	}
	return run
}
