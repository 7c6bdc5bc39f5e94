package search

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/suggest"
)

// A Result is the end of a search or a replay.
type Result struct {
	State
	Protocol string
	Seed     uint64
	// Digest is set by a replay: that of its one history.
	Digest string
	// Tried are the kinds of fault that were in play, and Inapplicable those
	// that were asked for and cannot strike this protocol.
	Tried, Inapplicable []schedule.Kind
	Findings            []*Finding
	// Undecided, if not nil, is why the lack of a finding proves nothing.
	Undecided error
	// Stopped, if not nil, is why the search ended early. It is then Undecided too.
	Stopped error
	// Culprit is the schedule of the case that could not be judged, if there was one.
	Culprit *schedule.Schedule
	// Remarks are what a replay has to say beyond Notes' own.
	Remarks []string
}

// Failed reports whether a promise was broken, and not accepted.
func (r Result) Failed() bool { return slices.ContainsFunc(r.Findings, (*Finding).Fails) }

// Verdicts returns a verdict on every property. A result that could not decide
// calls nothing ok, though a break that it saw stands.
func (r Result) Verdicts() map[checker.Property]checker.Verdict {
	verdicts := map[checker.Property]checker.Verdict{}
	for _, property := range checker.Properties() {
		verdicts[property] = r.Tally.Verdicts[property]
		if v := verdicts[property]; v == "" || v == checker.OK && r.Undecided != nil {
			verdicts[property] = checker.Unknown
		}
	}
	return verdicts
}

// Unfired returns the kinds that were in play and never struck.
func (r Result) Unfired() []schedule.Kind {
	return slices.DeleteFunc(slices.Clone(r.Tried), func(k schedule.Kind) bool { return r.Tally.Fired[k] > 0 })
}

// ErrNothingFired is why a run whose faults all missed could not decide.
var ErrNothingFired = errors.New("no fault fired")

// doubt says why a search that ran to its end is still no pass.
func (r Result) doubt() error {
	switch t := r.Tally; {
	case t.Cases == 0:
		return errors.New("no case ran")
	case t.Worked == 0:
		return errors.New(r.Empty)
	case t.Unknown > 0:
		return fmt.Errorf("the checker reached its limit in %d of %d cases", t.Unknown, t.Cases)
	case len(r.Tried)+len(r.Inapplicable) > 0 && len(t.Fired) == 0:
		return fmt.Errorf("%w, so nothing was shown about %s", ErrNothingFired, suggest.Join(slices.Concat(r.Tried, r.Inapplicable), ", "))
	}
	return nil
}

// Notes lists what a reader must know so as not to take more from the verdicts
// than was checked.
func (r Result) Notes() []string {
	t := r.Tally
	notes := slices.Concat(r.Remarks, t.Warnings)
	if t.Cases == 0 {
		return notes
	}
	if len(r.Inapplicable) > 0 {
		notes = append(notes, fmt.Sprintf("%s does not apply to this protocol on this clock, and was not tried", suggest.Join(r.Inapplicable, ", ")))
	}
	if unfired := r.Unfired(); len(unfired) > 0 {
		notes = append(notes, fmt.Sprintf("%s never fired, so nothing was shown about it", suggest.Join(unfired, ", ")))
	}
	if t.Fired[schedule.Skew] > 0 && !t.ClockRead {
		notes = append(notes, "the lock never read Node.Now, so skew could not reach it")
	}
	if t.Checkable*100 < t.Grants*95 {
		notes = append(notes, fmt.Sprintf("the lease of only %d of %d grants could be checked: the rest had lapsed when Acquire returned, as they do after a long wait if the Grant has no Until", t.Checkable, t.Grants))
	}
	if t.OnWall {
		notes = append(notes, "it ran on the wall clock, so its histories do not replay exactly")
	}
	return notes
}
