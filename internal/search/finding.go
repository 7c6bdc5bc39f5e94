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

// A Finding is one bug or one pitfall, with a schedule in which it breaks a property.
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
	// AcceptedBySymptom says that they know it only by its property and its faults.
	AcceptedBySymptom bool
	// Faults has the kind of each fault that fired.
	Faults []schedule.Kind
	// Seed is the schedule with its verdicts, its digest and where it was found.
	Seed    seedfile.File
	History history.History
	Trace   trace.Trace
	Log     []string
	Hung    engine.Hangs
	Replays Replays
	// Cause has no ID if it is only the history's guess, and is nil if there is not even that.
	Cause *cause.Cause
	// Also has the other properties whose promises the same cause broke.
	Also []checker.Property
	// Advice names the server's settings that mend the finding, or is empty. The cause's remedy ends with it.
	Advice string
	// Coverage is the coverage statement of the search that made the finding, once that has ended.
	Coverage string

	check checker.Result // of History
	// causes has the id of the cause of each break in History.
	causes map[checker.Property]string
}

// Replays counts the runs of a finding's schedule, other than the one that it shows.
type Replays struct {
	Tried int `json:"tried"`
	// Broken counts those that broke the same property, and Identical those
	// that gave the same digest.
	Broken    int `json:"broken"`
	Identical int `json:"identical"`
}

// Caveat says how well a finding replays. It is empty if that is exactly, as was to be expected.
func (r Replays) Caveat() string {
	switch {
	case r.Identical == r.Tried && r.Tried >= flakyReplayRuns:
		return fmt.Sprintf("Of %d runs of its schedule, all gave the same history.", r.Tried)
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

// ID is the id of a broken promise's cause. For any other finding, and where no cause was found, it is the Symptom.
func (f *Finding) ID() string {
	if f.Promised && f.HasCause() {
		return f.Cause.ID
	}
	return f.Symptom()
}

// Symptom names the finding by its property and its faults.
func (f *Finding) Symptom() string { return Symptom(f.Property, f.Faults) }

// HasCause reports whether the servers' state showed the cause.
func (f *Finding) HasCause() bool { return f.Cause != nil && f.Cause.ID != "" }

// Breaks reports whether the finding breaks a property, in its own case or in another.
func (f *Finding) Breaks(p checker.Property) bool {
	return f.Property == p || slices.Contains(f.Also, p)
}

// alsoBreaks adds to Also.
func (f *Finding) alsoBreaks(properties ...checker.Property) {
	all := slices.Concat(f.Also, properties)
	f.Also = slices.DeleteFunc(checker.Properties(), func(p checker.Property) bool { return p == f.Property || !slices.Contains(all, p) })
}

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
	f.explain()
	return f
}

// explain fills in the witness and the story. It takes no context, because a
// finding is kept even when the search is interrupted.
func (f *Finding) explain() {
	result, _ := checker.Check(context.Background(), f.History, checker.Options{FactsOnly: f.HasCause()}) // it has been checked before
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

// compareWitnesses puts first the property that shows a bug best: any before one that follows from another.
func compareWitnesses(a, b checker.Property) int {
	follows := func(p checker.Property) int { return min(len(followsFrom[p]), 1) }
	return cmp.Or(cmp.Compare(follows(a), follows(b)), compareProperties(a, b))
}
