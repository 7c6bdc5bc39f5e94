package search

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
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
	// BrokenMessages counts the messages of the cases that broke a promise.
	BrokenMessages int `json:"broken_messages,omitempty"`
	// Worked counts the cases in which a grant was made and a write completed,
	// and Unknown those that the checker could not decide.
	Worked  int `json:"worked"`
	Unknown int `json:"unknown"`
	// DecidedBy is short of the checks made if some cases were run by a release
	// that did not count them.
	DecidedBy checker.DecidedBy `json:"decided_by"`
	// Stuck describes a call that never returned, in a case in which nothing accounts
	// for that: see hasWorseHang. StuckCase is that case's number, and Hung has its hangs.
	Stuck     string       `json:"stuck,omitempty"`
	StuckCase int          `json:"stuck_case,omitempty"`
	Hung      engine.Hangs `json:"hung,omitempty"`
	// Kept counts, for each property, the cases inside its promise that checked it and
	// found it whole. It leaves out cases that were run by a release that did not count them.
	Kept map[checker.Property]int `json:"kept,omitempty"`
	// Sum adds up a hash of each case's number and digest.
	Sum       uint64                               `json:"sum,string"`
	Fired     map[schedule.Kind]int                `json:"fired"`
	Verdicts  map[checker.Property]checker.Verdict `json:"verdicts"`
	OnWall    bool                                 `json:"on_wall"`
	ClockRead bool                                 `json:"clock_read"`
	Warnings  []string                             `json:"warnings"`
	// Coverage leaves out cases that were run by a release that placed no faults.
	Coverage Coverage `json:"coverage"`
	// Violations has the first case of each class that broke something, in case order.
	Violations []Violation `json:"sightings"`
}

// tallyOf returns the tally of one case.
func tallyOf(p Protocol, number int, c Case) Tally {
	t := Tally{
		Cases: 1, Simulated: c.Simulated, Active: c.Active, Grants: c.Check.Grants, Checkable: c.Check.Checkable,
		Contended: c.Contended, Messages: c.Messages, Sum: hashCase(c.Digest, number), Fired: map[schedule.Kind]int{},
		Verdicts: c.verdicts(), DecidedBy: c.Check.DecidedBy, OnWall: c.Wall, ClockRead: c.ClockRead, Warnings: c.Warnings,
		Kept: map[checker.Property]int{},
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
	for property, verdict := range t.Verdicts {
		if verdict == checker.OK && p.Promised(property, c.Fired) {
			t.Kept[property] = 1
		}
	}
	for _, f := range c.Check.Findings {
		standing := c.standingOfBreak(p, f.Property)
		t.Violations = append(t.Violations, Violation{
			Case: number, Property: f.Property, Promised: standing == Broken, Damage: standing == Damage,
			Kinds: schedule.Distinct(c.Fired), Faults: min(len(c.Fired), manyFaults),
		})
		if standing == Broken {
			t.Violations[len(t.Violations)-1].Cause = c.causes[f.Property]
			t.BrokenMessages = c.Messages
		}
	}
	if c.unaccountedHang(p) {
		t.Stuck, t.StuckCase, t.Hung = c.Stuck, number, c.Hung
	}
	return t
}

// unfired returns those of kinds that have not fired.
func (t Tally) unfired(kinds []schedule.Kind) []schedule.Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k schedule.Kind) bool { return t.Fired[k] > 0 })
}

// worseVerdict combines two verdicts, so that one broken case outweighs any number of good ones.
func worseVerdict(a, b checker.Verdict) checker.Verdict {
	order := []checker.Verdict{"", checker.NotApplicable, checker.OK, checker.Unknown, checker.Broken}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// Add adds other's cases to t.
func (t *Tally) Add(other Tally) {
	t.Cases += other.Cases
	t.Simulated += other.Simulated
	t.Active += other.Active
	t.Grants += other.Grants
	t.Checkable += other.Checkable
	t.Contended += other.Contended
	t.Messages += other.Messages
	t.BrokenMessages += other.BrokenMessages
	t.Worked += other.Worked
	t.Unknown += other.Unknown
	t.DecidedBy.Porcupine += other.DecidedBy.Porcupine
	t.DecidedBy.Sweep += other.DecidedBy.Sweep
	if other.hasWorseHang(*t) {
		t.Stuck, t.StuckCase, t.Hung = other.Stuck, other.StuckCase, other.Hung
	}
	t.Sum += other.Sum
	t.Coverage.add(other.Coverage)
	t.OnWall = t.OnWall || other.OnWall
	t.ClockRead = t.ClockRead || other.ClockRead
	if t.Fired == nil || t.Verdicts == nil {
		t.Fired, t.Verdicts = map[schedule.Kind]int{}, map[checker.Property]checker.Verdict{}
	}
	if t.Kept == nil {
		t.Kept = map[checker.Property]int{}
	}
	for property, n := range other.Kept {
		t.Kept[property] += n
	}
	for kind, n := range other.Fired {
		t.Fired[kind] += n
	}
	for property, verdict := range other.Verdicts {
		t.Verdicts[property] = worseVerdict(verdict, t.Verdicts[property])
	}
	t.Warnings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Warnings, other.Warnings))))
	for _, v := range other.Violations {
		t.addViolation(v)
	}
}

// addViolation adds v, unless t has an earlier violation of the same class.
func (t *Tally) addViolation(v Violation) {
	i := slices.IndexFunc(t.Violations, v.sameClass)
	switch {
	case i < 0:
		t.Violations = append(t.Violations, v)
	case v.Case < t.Violations[i].Case:
		t.Violations[i] = v
	default:
		return
	}
	slices.SortFunc(t.Violations, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Case, b.Case), compareWitnesses(a.Property, b.Property))
	})
}

// keepSeed gives a case's schedule to those of its violations that t has kept.
func (t *Tally) keepSeed(number int, s schedule.Schedule) {
	for i := range t.Violations {
		if t.Violations[i].Case == number {
			t.Violations[i].Seed = string(seedfile.Encode(seedfile.File{Schedule: s}))
		}
	}
}

// Digest stands for all the histories, each at its place in the case order.
func (t Tally) Digest() string { return fmt.Sprintf("%016x", t.Sum) }
