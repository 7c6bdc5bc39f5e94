package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/cause"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/trace"
)

// A Finding is a broken property, with a schedule that shows it.
type Finding struct {
	checker.Finding
	// Promised says that the finding breaks a promise; otherwise it is damage or a pitfall.
	Promised bool
	// FollowsFrom is set for damage: the properties whose promises its case broke.
	FollowsFrom []checker.Property
	// Standings are those of every property in the finding's own case.
	Standings Standings
	// Accepted says that the user knows of the finding already.
	Accepted bool
	// Faults has the kind of each fault that fired.
	Faults []schedule.Kind
	// Seed is the schedule with its verdicts, its digest and where it was found.
	Seed    seedfile.File
	History history.History
	Trace   trace.Trace
	Log     []string
	Hung    engine.Hangs
	Replays Replays
	// Cause is nil for a history that was only checked.
	Cause *cause.Cause
	// Also has the other properties whose promises the same cause broke.
	Also []checker.Property
	// Advice names the server's settings that may mend the finding, or is empty. It is
	// no part of the story, since a history does not say which server it is of.
	Advice string

	check checker.Result // of History
}

// Replays counts the runs of a finding's schedule, other than the one that it shows.
type Replays struct {
	Tried int `json:"tried"`
	// Broken counts those that broke the same property, and Identical those
	// that gave the same digest.
	Broken    int `json:"broken"`
	Identical int `json:"identical"`
}

// Caveat is empty for a finding that replays exactly, and otherwise says how well it does.
func (r Replays) Caveat() string {
	switch {
	case r.Identical == r.Tried:
		return ""
	case r.Broken == 0:
		return fmt.Sprintf("This failure does not replay: it did not come back in %d runs of its schedule. "+
			"Its saved history is the evidence.", r.Tried)
	default:
		return fmt.Sprintf("This failure does not replay exactly: of %d runs of its schedule, "+
			"%d broke the property again and %d gave the same history.", r.Tried, r.Broken, r.Identical)
	}
}

// ID is the finding's id.
func (f *Finding) ID() string { return ID(f.Property, f.Faults) }

// Fails reports whether the finding should fail a test.
func (f *Finding) Fails() bool { return f.Promised && !f.Accepted }

func newFinding(p Protocol, s schedule.Schedule, c Case, property checker.Property) *Finding {
	brief, _ := c.finding(property)
	s.Runtime = ""
	if c.Patched {
		s.Runtime = schedule.Patched
	}
	f := &Finding{
		Finding: brief, Promised: p.Broke(brief, c.Fired), Faults: c.Fired, History: c.History, Trace: c.Trace, Log: c.Log,
		Hung: c.Hung, check: c.Check,
		Seed: seedfile.File{Protocol: p.Name, Schedule: s, Wall: c.Wall, Verdicts: c.Check.Verdicts, Digest: c.Digest},
	}
	if property == checker.Progress && hidesAnExit(s, c) {
		f.Advice = adviceOnSilence(p)
	}
	f.explain()
	return f
}

// explain fills in the witness and the story. It takes no context, because a
// finding is kept even when the search is interrupted.
func (f *Finding) explain() {
	result, _ := checker.Check(context.Background(), f.History, checker.Options{}) // it has been checked before
	full, ok := Case{Check: result}.finding(f.Property)
	if ok {
		f.Finding, f.check = full, result
	}
}

// sortFindings puts failures first, then accepted findings, damage and pitfalls.
// Within each it follows the order of the properties. It sorts in place, and returns findings.
func sortFindings(findings []*Finding) []*Finding {
	slices.SortFunc(findings, func(a, b *Finding) int {
		return cmp.Or(
			cmp.Compare(a.rank(), b.rank()),
			compareProperties(a.Property, b.Property),
			cmp.Compare(len(a.Faults), len(b.Faults)),
			cmp.Compare(a.Seed.Found.Case, b.Seed.Found.Case),
			cmp.Compare(a.ID(), b.ID()),
		)
	})
	return findings
}

func (f *Finding) rank() int {
	return slices.Index([]Standing{Broken, Accepted, Damage, Pitfall}, f.Standing())
}

func compareProperties(a, b checker.Property) int {
	return cmp.Compare(slices.Index(checker.Properties(), a), slices.Index(checker.Properties(), b))
}
