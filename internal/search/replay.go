package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
)

// Replay runs a saved or typed schedule as it is. It also returns the run
// itself, traced, whether or not anything broke.
func Replay(ctx context.Context, r Runner, p engine.Protocol, file schedule.File, accept []string) (Result, Case) {
	result := Result{Protocol: p.Name, Seed: file.Found.Seed}
	result.Tally.OnWall = file.Wall
	c, s, err := runFile(ctx, r, p, file, &result)
	if err != nil {
		if result.Undecided = err; ctx.Err() != nil {
			result.Undecided = ErrInterrupted
		}
		return result, c
	}
	result.Tally.Add(tallyOf(p, 1, c))
	result.Digest, result.Empty = c.Digest, c.Empty
	for _, broken := range c.Check.Findings {
		f := newFinding(p, s, c, broken.Property)
		f.Accepted, f.Seed.Found = f.Promised && slices.Contains(accept, f.ID()), file.Found
		result.Findings = append(result.Findings, f)
	}
	sortFindings(result.Findings)
	result.remarkOnFaults(s, c)
	if file.Protocol == p.Name {
		result.compare(file, c)
	}
	// A schedule that was meant to go wrong, and did, needs no write to show it.
	if len(result.Findings) == 0 || result.Tally.Unknown > 0 {
		result.Undecided = result.doubt()
	}
	return result, c
}

func runFile(ctx context.Context, r Runner, p engine.Protocol, file schedule.File, result *Result) (c Case, s schedule.Schedule, err error) {
	if err = p.Validate(); err != nil {
		return c, s, err
	}
	if s, err = p.Fit(file.Schedule); err != nil {
		return c, s, err
	}
	if result.Server, err = Servers(p, file.Wall); err != nil {
		return c, s, err
	}
	if c, err = r.Run(ctx, p, Job{s, engine.Options{Wall: file.Wall, Trace: true}}); err == nil && c.hollow() {
		err = errors.New("with no fault fired, " + c.Empty)
	}
	return c, s, err
}

func (r *Result) remarkOnFaults(s schedule.Schedule, c Case) {
	for i, f := range s.Faults {
		if c.Fates[i] == engine.NotApplicable {
			r.Inapplicable = schedule.Distinct(append(r.Inapplicable, f.Kind))
		} else {
			r.Tried = schedule.Distinct(append(r.Tried, f.Kind))
		}
	}
	for i, f := range s.Faults {
		if c.Fates[i] == engine.Unfired && r.Tally.Fired[f.Kind] > 0 {
			r.Remarks = append(r.Remarks, fmt.Sprintf("fault %d, a %s, never fired", i+1, f.Kind))
		}
	}
}

// compare says how a run differs from what its file recorded.
func (r *Result) compare(file schedule.File, c Case) {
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
