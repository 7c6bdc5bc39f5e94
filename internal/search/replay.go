package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// Replay runs a saved or typed schedule as it is. It also returns the run
// itself, traced, whether or not anything broke.
func Replay(ctx context.Context, r Runner, p Protocol, file seedfile.File, accept []string) (Result, Case) {
	result := Result{Protocol: p.Name, Seed: file.Found.Seed}
	result.Tally.OnWall = file.Wall
	if file.Protocol == p.Name {
		file.Schedule = file.AsSaved()
	}
	if file.Schedule.Runtime == "" {
		result.Unpatched = p.Fallback(file.Wall)
	}
	p = p.forSchedule(file.Schedule)
	c, s, err := runFile(ctx, r, p, file, &result)
	if err != nil {
		result.Undecided = err
		if ctx.Err() != nil {
			result.Undecided = ErrInterrupted
		} else if c.CheckFailed {
			result.Unjudged = newUnjudged(p, Job{s, engine.Options{Wall: file.Wall}}, c)
		}
		return result, c
	}
	result.Tally.Add(tallyOf(p, 1, c))
	result.Digest = c.Digest
	if c.Empty != "" {
		result.Empty = c.Hung.After(c.Empty)
	}
	findings := findingSet{}
	for _, f := range c.breaks(ctx, r, p, s) {
		f.Seed.Found = file.Found
		f.judge(p, accept)
		findings.add(f)
	}
	result.Findings = findings.list(nil)
	if file.Protocol == p.Name {
		result.noteDifferences(file, c)
	}
	untested := result.noteStatuses(s, c)
	result.Undecided = cmp.Or(result.Tally.unchecked(accept), untested.err(), result.noteSingleWorker(s))
	// A run that broke a property has shown something, even if it completed no write.
	if len(result.Findings) == 0 {
		result.Undecided = cmp.Or(result.noWork(), result.Undecided)
	}
	if result.Undecided == nil {
		result.Gone = result.unmet(accept)
	}
	return result, c
}

// NoteOutdated says what to do about a saved regression whose faults no longer fire. Mending
// a lock can take away the very call that one waited for.
func (r *Result) NoteOutdated(path string) {
	if errors.As(r.Undecided, new(*Untested)) && !r.Failed() {
		r.Undecided = fmt.Errorf("%s no longer tests what it was saved for: %w. "+
			"If the lock has been mended so that the fault cannot happen, delete the file; "+
			"if not, move the fault to where it can strike", path, r.Undecided)
	}
}

// Breaks runs a schedule, and returns a finding for each property that it broke, with its cause.
func Breaks(ctx context.Context, p Protocol, s schedule.Schedule, wall bool) ([]*Finding, error) {
	p = p.forSchedule(s)
	c, s, err := runFile(ctx, Local{}, p, seedfile.File{Schedule: s, Wall: wall}, &Result{})
	if err != nil {
		return nil, err
	}
	return c.breaks(ctx, Local{}, p, s), ctx.Err()
}

// breaks returns a finding for each property that c broke. c is s, as an Inspecting job ran it.
func (c Case) breaks(ctx context.Context, r Runner, p Protocol, s schedule.Schedule) (findings []*Finding) {
	for _, broken := range c.Check.Findings {
		findings = append(findings, c.Finding(ctx, r, p, s, broken.Property))
	}
	return findings
}

// runFile returns the file's schedule as fitted to p, and its run. It sets result's servers and their deployment.
func runFile(ctx context.Context, r Runner, p Protocol, file seedfile.File, result *Result) (Case, schedule.Schedule, error) {
	if err := p.Validate(); err != nil {
		return Case{}, schedule.Schedule{}, err
	}
	s, err := p.Fit(file.Schedule)
	if err != nil {
		return Case{}, s, err
	}
	result.Topology, result.ServerConfig = s.Topology, s.ServerConfig
	result.Server, err = Servers(p, file.Wall)
	if err != nil {
		return Case{}, s, err
	}
	c, err := r.Run(ctx, p, Inspecting(s, file.Wall))
	if err == nil && c.vacuous() {
		err = errors.New(c.Hung.After("with no fault fired, " + c.Empty))
	}
	return c, s, err
}

// noteStatuses records which kinds were in play, and returns the faults that did
// not reach the lock. A schedule asks for each of its faults by name.
func (r *Result) noteStatuses(s schedule.Schedule, c Case) *Untested {
	var missed []int
	for i, f := range s.Faults {
		if c.Statuses[i] == engine.NotApplicable {
			r.Inapplicable = schedule.Distinct(append(r.Inapplicable, f.Kind))
		} else {
			r.Tried = schedule.Distinct(append(r.Tried, f.Kind))
		}
		if c.Statuses[i] == engine.Unfired {
			missed = append(missed, i+1)
		}
	}
	return &Untested{Inapplicable: r.Inapplicable, Unreached: r.Unreached(), Missed: missed}
}

// noteSingleWorker makes exclusion n/a if s has one worker, who has nobody to exclude.
// If no fault fired either, and nothing broke, it returns why the run is no pass.
func (r *Result) noteSingleWorker(s schedule.Schedule) error {
	if s.Clients*s.Workers > 1 {
		return nil
	}
	if r.Tally.Verdicts[checker.Exclusion] == checker.OK {
		r.Tally.Verdicts[checker.Exclusion] = checker.NotApplicable
	}
	if len(r.Tally.Fired) > 0 || len(r.Findings) > 0 {
		return nil
	}
	return errors.New("the schedule has one client and no fault, so nothing tested the lock")
}

// noteDifferences adds a remark on each way in which a run differs from what its file recorded.
func (r *Result) noteDifferences(file seedfile.File, c Case) {
	verdictChanged := false
	for _, property := range checker.Properties() {
		was, saved := file.Verdicts[property]
		now := c.Check.Verdicts[property]
		if saved && was != now {
			r.Remarks = append(r.Remarks, fmt.Sprintf("%s was %s when this file was saved, and is now %s", property, was, now))
			verdictChanged = true
		}
	}
	digestChanged := !c.Wall && file.Digest != "" && file.Digest != c.Digest
	if verdictChanged || !digestChanged {
		return
	}
	remark := fmt.Sprintf("the history differs from the saved one (digest %s, not %s)", c.Digest, file.Digest)
	if maps.Equal(file.Verdicts, c.Check.Verdicts) {
		remark += ", with the same verdicts"
	}
	r.Remarks = append(r.Remarks, remark)
}
