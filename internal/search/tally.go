package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// A Tally sums up cases. Its size does not grow with their number, and tallies
// can be added in any order, which is what lets a search be split and resumed.
type Tally struct {
	Cases     int           `json:"cases"`
	Simulated time.Duration `json:"simulated"`
	Active    time.Duration `json:"active"`
	Grants    int           `json:"grants"`
	Checkable int           `json:"checkable"`
	Contended int           `json:"contended"`
	Messages  int           `json:"messages"`
	// Worked counts the cases in which a grant was made and a write completed,
	// and Unknown those that the checker could not decide.
	Worked  int `json:"worked"`
	Unknown int `json:"unknown"`
	// DecidedBy is short of the checks made if some cases were run by a release
	// that did not count them.
	DecidedBy checker.DecidedBy `json:"decided_by"`
	// Stuck tells of a call that never returned, in a case that promised progress
	// and has no broken promise to show for it.
	Stuck string `json:"stuck,omitempty"`
	// Sum adds up a hash of each case's number and digest.
	Sum       uint64                               `json:"sum,string"`
	Fired     map[schedule.Kind]int                `json:"fired"`
	Verdicts  map[checker.Property]checker.Verdict `json:"verdicts"`
	OnWall    bool                                 `json:"on_wall"`
	ClockRead bool                                 `json:"clock_read"`
	Warnings  []string                             `json:"warnings"`
	// Violations has the first case of each sort that broke something, in case order.
	Violations []Violation `json:"sightings"`
}

// A Violation is a case that broke a property.
type Violation struct {
	Case     int              `json:"case"`
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Kinds    []schedule.Kind  `json:"kinds"`
	// Faults is how many fired, counting any more than two as three.
	Faults int `json:"faults"`
	// Drawn is set for an extra case: the kinds that it was drawn from, in place of the plan's.
	Drawn []schedule.Kind `json:"drawn,omitempty"`
}

// String says what a violation is, for one that has no finding to show.
func (s Violation) String() string {
	return fmt.Sprintf("%s in case %d", ID(s.Property, s.Kinds), s.Case)
}

// mayBe reports whether s could shrink to the finding with the given id.
func (s Violation) mayBe(id string) bool {
	property, list, _ := strings.Cut(id, ":")
	kinds, err := schedule.ParseKinds(list)
	return err == nil && property == string(s.Property) && schedule.Within(kinds, s.Kinds)
}

func (s Violation) sameSort(other Violation) bool {
	return s.Property == other.Property && s.Promised == other.Promised && s.Faults == other.Faults && slices.Equal(s.Kinds, other.Kinds)
}

func tallyOf(p Protocol, number int, drawn []schedule.Kind, c Case) Tally {
	t := Tally{
		Cases: 1, Simulated: c.Simulated, Active: c.Active, Grants: c.Check.Grants, Checkable: c.Check.Checkable,
		Contended: c.Contended, Messages: c.Messages, Sum: mix(c.Digest, number), Fired: map[schedule.Kind]int{},
		Verdicts: c.verdicts(), DecidedBy: c.Check.DecidedBy, OnWall: c.Wall, ClockRead: c.ClockRead, Warnings: c.Warnings,
	}
	if c.Empty == "" {
		t.Worked = 1
	}
	if c.Limited() {
		t.Unknown = 1
	}
	for _, kind := range c.Fired {
		t.Fired[kind]++
	}
	for _, f := range c.Check.Findings {
		t.Violations = append(t.Violations, Violation{number, f.Property, p.Broke(f, c.Fired), schedule.Distinct(c.Fired), min(len(c.Fired), 3), drawn})
	}
	reported := slices.ContainsFunc(t.Violations, func(s Violation) bool { return s.Promised })
	if c.Stuck != "" && !reported && p.Promised(checker.Progress, c.Fired) {
		t.Stuck = c.Stuck
	}
	return t
}

// unfired returns those of kinds that have not struck.
func (t Tally) unfired(kinds []schedule.Kind) []schedule.Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k schedule.Kind) bool { return t.Fired[k] > 0 })
}

// worse orders verdicts, so that one broken case outweighs any number of good ones.
var worse = []checker.Verdict{"", checker.NotApplicable, checker.OK, checker.Unknown, checker.Broken}

// Add adds other's cases to t.
func (t *Tally) Add(other Tally) {
	t.Cases += other.Cases
	t.Simulated += other.Simulated
	t.Active += other.Active
	t.Grants += other.Grants
	t.Checkable += other.Checkable
	t.Contended += other.Contended
	t.Messages += other.Messages
	t.Worked += other.Worked
	t.Unknown += other.Unknown
	t.DecidedBy.Porcupine += other.DecidedBy.Porcupine
	t.DecidedBy.Sweep += other.DecidedBy.Sweep
	t.Stuck = max(t.Stuck, other.Stuck)
	t.Sum += other.Sum
	t.OnWall, t.ClockRead = t.OnWall || other.OnWall, t.ClockRead || other.ClockRead
	if t.Fired == nil || t.Verdicts == nil {
		t.Fired, t.Verdicts = map[schedule.Kind]int{}, map[checker.Property]checker.Verdict{}
	}
	for kind, n := range other.Fired {
		t.Fired[kind] += n
	}
	for property, verdict := range other.Verdicts {
		t.Verdicts[property] = worse[max(slices.Index(worse, verdict), slices.Index(worse, t.Verdicts[property]))]
	}
	t.Warnings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Warnings, other.Warnings))))
	for _, s := range other.Violations {
		t.sight(s)
	}
}

func (t *Tally) sight(s Violation) {
	if i := slices.IndexFunc(t.Violations, s.sameSort); i < 0 {
		t.Violations = append(t.Violations, s)
	} else if s.Case < t.Violations[i].Case {
		t.Violations[i] = s
	} else {
		return
	}
	slices.SortFunc(t.Violations, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Case, b.Case), compareProperties(a.Property, b.Property))
	})
}

func compareProperties(a, b checker.Property) int {
	return cmp.Compare(slices.Index(checker.Properties(), a), slices.Index(checker.Properties(), b))
}

// Digest stands for all the histories, each at its place in the case order.
func (t Tally) Digest() string { return fmt.Sprintf("%016x", t.Sum) }
