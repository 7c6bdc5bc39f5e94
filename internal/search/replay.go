package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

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
	c, s, err := runFile(ctx, r, p, file, &result)
	if err != nil {
		result.Undecided = err
		if ctx.Err() != nil {
			result.Undecided = ErrInterrupted
		} else if c.CheckFailed {
			result.Culprit = newCulprit(p.Name, Job{s, engine.Options{Wall: file.Wall}}, c)
		}
		return result, c
	}
	result.Tally.Add(tallyOf(p, 1, nil, c))
	result.Digest, result.Empty = c.Digest, c.Empty
	for _, broken := range c.Check.Findings {
		f := newFinding(p, s, c, broken.Property)
		f.Accepted, f.Seed.Found = f.Promised && slices.Contains(accept, f.ID()), file.Found
		result.Findings = append(result.Findings, f)
	}
	sortFindings(result.Findings)
	if file.Protocol == p.Name {
		result.compare(file, c)
	}
	untested := result.noteStatuses(s, c)
	result.Undecided = cmp.Or(result.Tally.unchecked(), untested.err(), result.alone(s))
	// A schedule that was meant to go wrong, and did, needs no write to show it.
	if len(result.Findings) == 0 {
		result.Undecided = cmp.Or(result.idle(), result.Undecided)
	}
	return result, c
}

func runFile(ctx context.Context, r Runner, p Protocol, file seedfile.File, result *Result) (c Case, s schedule.Schedule, err error) {
	if err = p.Validate(); err != nil {
		return c, s, err
	}
	if s, err = p.Fit(file.Schedule); err != nil {
		return c, s, err
	}
	if result.Server, err = Servers(p, file.Wall); err != nil {
		return c, s, err
	}
	if c, err = r.Run(ctx, p, Job{s, engine.Options{Wall: file.Wall, Trace: true}}); err == nil && c.vacuous() {
		err = errors.New("with no fault fired, " + c.Empty)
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

// alone takes back the verdict on exclusion if s has one worker, who has nobody
// to exclude. With no fault either, and nothing broken, it returns why that is no pass.
func (r *Result) alone(s schedule.Schedule) error {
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

// compare says how a run differs from what its file recorded.
func (r *Result) compare(file seedfile.File, c Case) {
	changed := false
	for _, property := range checker.Properties() {
		if was, saved := file.Verdicts[property]; saved && was != c.Check.Verdicts[property] {
			r.Remarks = append(r.Remarks, fmt.Sprintf("%s was %s when this file was saved, and is now %s", property, was, c.Check.Verdicts[property]))
			changed = true
		}
	}
	if !changed && !c.Wall && file.Digest != "" && file.Digest != c.Digest {
		same := ""
		if maps.Equal(file.Verdicts, c.Check.Verdicts) {
			same = ", with the same verdicts"
		}
		r.Remarks = append(r.Remarks, fmt.Sprintf("the history differs from the saved one (digest %s, not %s)%s", c.Digest, file.Digest, same))
	}
}
