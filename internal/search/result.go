package search

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// A Result is the end of a search or a replay.
type Result struct {
	State
	Protocol string
	// Topology and ServerConfig are the servers' deployment, as a schedule has it.
	Topology     string
	ServerConfig []string
	Seed         uint64
	// Extra counts the cases that were added until each kind of fault had fired.
	Extra int
	// Digest is set by a replay: that of its one history.
	Digest string
	// Tried are the kinds of fault that were in play, and Inapplicable those
	// that were asked for and cannot affect this protocol.
	Tried, Inapplicable []schedule.Kind
	// Unpatched, if not nil, is why the cases ran without the patched runtime although they could use it.
	Unpatched error
	Findings  []*Finding
	// Unexplained has the cases that broke a promise which no finding covers, and
	// that could not be run again to make one.
	Unexplained []Violation
	// Undecided, if not nil, is why the lack of a finding proves nothing.
	Undecided error
	// Stopped, if not nil, is why the search ended early. It is then Undecided too.
	Stopped error
	// Unjudged is the case that could not be judged, if there was one.
	Unjudged *Unjudged
	// Gone has the accepted ids that no case showed.
	Gone []string
	// Remarks say how a replay differs from what its file recorded. Notes includes them.
	Remarks []string
}

// An Unjudged is a case that could not be judged.
type Unjudged struct {
	Seed seedfile.File
	// History is set if the case ran to its end, and the checker failed on it.
	History *history.History
}

func newUnjudged(p Protocol, job Job, c Case) *Unjudged {
	unjudged := &Unjudged{Seed: seedfile.File{Protocol: p.Name, Schedule: p.Stamp(job.Schedule), Wall: job.Wall}}
	if c.CheckFailed {
		unjudged.History = &c.History
	}
	return unjudged
}

// Failed reports whether a promise was broken, and not accepted.
func (r Result) Failed() bool { return slices.ContainsFunc(checker.Properties(), r.Fails) }

// Fails reports whether a promise of one property was broken, and not accepted.
func (r Result) Fails(p checker.Property) bool {
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Breaks(p) && f.Fails() }) ||
		slices.ContainsFunc(r.Unexplained, func(v Violation) bool { return v.Property == p })
}

// unmet returns those of the accepted ids that nothing in r has, or could shrink to.
func (r Result) unmet(accept []string) []string {
	return slices.DeleteFunc(slices.Clone(accept), r.Shows)
}

// Shows reports whether r has a broken promise that an accepted id may stand for.
func (r Result) Shows(id string) bool {
	found := func(f *Finding) bool { return f.Promised && among(id, []string{f.ID(), f.Symptom()}) }
	seen := func(v Violation) bool { return v.Promised && v.mayShrinkTo(id) }
	hung := r.Tally.onlyReleasesHung() && among(id, []string{cause.StuckRelease})
	return hung || slices.ContainsFunc(r.Findings, found) || slices.ContainsFunc(r.Tally.Violations, seen)
}

// Adopt adds a finding that was made elsewhere, unless r has one of its property
// that is at least as severe. A pitfall outranks damage, as in a search.
func (r *Result) Adopt(f *Finding) {
	covered := slices.ContainsFunc(r.Findings, func(own *Finding) bool {
		replacesDamage := f.Standing() == Pitfall && own.Standing() == Damage
		outranked := f.Promised || replacesDamage
		asSevere := own.Promised || !outranked
		return own.Breaks(f.Property) && asSevere
	})
	if !covered {
		r.Findings = sortFindings(append(r.Findings, f))
		r.Tally.Verdicts[f.Property] = checker.Broken
	}
}

// Verdicts returns a verdict on every property. A result that could not decide
// calls nothing ok, though a break that it saw stands.
func (r Result) Verdicts() map[checker.Property]checker.Verdict {
	verdicts := map[checker.Property]checker.Verdict{}
	for _, property := range checker.Properties() {
		v := r.Tally.Verdicts[property]
		doubted := v == checker.OK && r.Undecided != nil
		lapsed := v == checker.NotApplicable && property == checker.Lease && r.Tally.allLapsed()
		if v == "" || doubted || lapsed {
			v = checker.Unknown
		}
		verdicts[property] = v
	}
	return verdicts
}

// Notes lists what a reader must know so as not to take more from the verdicts
// than was checked.
func (r Result) Notes() []string {
	t := r.Tally
	notes := slices.Concat(r.Remarks, t.Warnings)
	if t.Cases == 0 {
		return notes
	}
	// Whatever keeps the run from passing is in Undecided, and is not said twice.
	reported := &Untested{}
	errors.As(r.Undecided, &reported)
	rest := &Untested{
		Inapplicable: schedule.Except(r.Inapplicable, reported.Inapplicable),
		Unreached:    schedule.Except(r.Unreached(), reported.Unreached),
	}
	if rest.err() != nil {
		notes = append(notes, rest.Error())
	}
	if t.Checkable > 0 && t.Checkable*100 < t.Grants*95 {
		notes = append(notes, fmt.Sprintf("the lease of only %d of %d grants could be checked: "+
			"the rest had lapsed when Acquire returned, as they do after a long wait if the Grant has no Until",
			t.Checkable, t.Grants))
	}
	for _, id := range r.Gone {
		notes = append(notes, fmt.Sprintf("the accepted finding %s has gone: no case showed it. "+
			"If it has been mended, stop accepting it, or it will hide a bug that comes back", id))
	}
	if r.Unpatched != nil {
		notes = append(notes, "it ran without locksim's patch of Go's runtime, so time.Now had no skew, timers fired in a pause, "+
			"and races were not searched. The reason: "+r.Unpatched.Error())
	}
	if t.OnWall {
		notes = append(notes, "it ran on the wall clock, so its histories do not replay exactly")
	}
	return notes
}
