package search

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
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
	// Sum adds up a hash of each case's number and digest.
	Sum       uint64                               `json:"sum,string"`
	Fired     map[schedule.Kind]int                `json:"fired"`
	Verdicts  map[checker.Property]checker.Verdict `json:"verdicts"`
	OnWall    bool                                 `json:"on_wall"`
	ClockRead bool                                 `json:"clock_read"`
	Warnings  []string                             `json:"warnings"`
	// Sightings has the first case of each sort that broke something, in case order.
	Sightings []Sighting `json:"sightings"`
}

// A Sighting is a case that broke a property.
type Sighting struct {
	Case     int              `json:"case"`
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Kinds    []schedule.Kind  `json:"kinds"`
	// Faults is how many fired, counting any more than two as three.
	Faults int `json:"faults"`
}

func (s Sighting) sameSort(other Sighting) bool {
	return s.Property == other.Property && s.Promised == other.Promised && s.Faults == other.Faults && slices.Equal(s.Kinds, other.Kinds)
}

func tallyOf(p engine.Protocol, number int, c Case) Tally {
	t := Tally{
		Cases: 1, Simulated: c.Simulated, Active: c.Active, Grants: c.Check.Grants, Checkable: c.Check.Checkable,
		Contended: c.Contended, Messages: c.Messages, Sum: mix(c.Digest, number), Fired: map[schedule.Kind]int{},
		Verdicts: c.Check.Verdicts, OnWall: c.Wall, ClockRead: c.ClockRead, Warnings: c.Warnings,
	}
	if c.Empty == "" {
		t.Worked = 1
	}
	if c.Unknown() {
		t.Unknown = 1
	}
	for _, kind := range c.Fired {
		t.Fired[kind]++
	}
	for _, f := range c.Check.Findings {
		t.Sightings = append(t.Sightings, Sighting{number, f.Property, p.Broke(f, c.Fired), schedule.Distinct(c.Fired), min(len(c.Fired), 3)})
	}
	return t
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
	for _, s := range other.Sightings {
		t.sight(s)
	}
}

func (t *Tally) sight(s Sighting) {
	if i := slices.IndexFunc(t.Sightings, s.sameSort); i < 0 {
		t.Sightings = append(t.Sightings, s)
	} else if s.Case < t.Sightings[i].Case {
		t.Sightings[i] = s
	} else {
		return
	}
	slices.SortFunc(t.Sightings, func(a, b Sighting) int {
		return cmp.Or(cmp.Compare(a.Case, b.Case), compareProperties(a.Property, b.Property))
	})
}

func compareProperties(a, b checker.Property) int {
	return cmp.Compare(slices.Index(checker.Properties(), a), slices.Index(checker.Properties(), b))
}

// Digest stands for all the histories, each at its place in the case order.
func (t Tally) Digest() string { return fmt.Sprintf("%016x", t.Sum) }
