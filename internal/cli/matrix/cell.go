package matrix

import (
	"errors"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// A Status sums up a cell.
type Status string

// The statuses.
const (
	Broken        Status = "broken"
	NotBroken     Status = "not broken"
	Partial       Status = "partly covered"
	NotApplicable Status = "does not apply"
	Unreached     Status = "cannot reach the lock"
	NeverFired    Status = "never fired"
	Missing       Status = "server missing"
	Undecided     Status = "could not decide"
)

// A Cell is the result of one search.
type Cell struct {
	Column string `json:"column"`
	Status Status `json:"status"`
	Cases  int    `json:"cases"`
	// Depth is the most faults of which every placement was tried, and Coverage the search's statement.
	Depth    int    `json:"depth"`
	Coverage string `json:"coverage,omitempty"`
	// Fired counts the faults that really struck.
	Fired    map[schedule.Kind]int                `json:"fired,omitempty"`
	Verdicts map[checker.Property]checker.Verdict `json:"verdicts,omitempty"`
	Breaks   []Break                              `json:"breaks"`
	// Doubt says why the properties that did not break prove nothing. A Broken cell may have one.
	Doubt string `json:"doubt,omitempty"`
	// Untried are the column's kinds that do not apply or cannot reach the lock, where others do.
	Untried []schedule.Kind `json:"untried,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
}

// A Break is a broken property. One that was not minimised has no faults, story or files.
type Break struct {
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Damage   bool             `json:"damage,omitempty"` // it broke only in cases that broke another promise
	Faults   []schedule.Kind  `json:"faults,omitempty"`
	Summary  string           `json:"summary,omitempty"`
	File     string           `json:"file,omitempty"`
	History  string           `json:"history,omitempty"`
	Report   string           `json:"report,omitempty"`

	// Finding is the minimal counterexample, or nil.
	Finding *search.Finding `json:"-"`
	// id is the Finding's, and so the fragment that leads to it in Report.
	id string
}

// NewCell sums up the search of one column.
func NewCell(c Column, r search.Result) Cell {
	cell := Cell{Column: c.Name, Cases: r.Tally.Cases, Breaks: []Break{}}
	if len(r.Tried) == 0 && len(r.Inapplicable) > 0 {
		cell.Status = NotApplicable
		return cell
	}
	cell.Depth, cell.Coverage = r.Tally.Coverage.Depth(), r.Tally.Coverage.String()
	cell.Fired = r.Tally.Fired
	cell.Verdicts = r.Verdicts()
	cell.Notes = r.Notes()
	cell.Status, cell.Doubt = doubt(r)
	if cell.Status != Unreached {
		cell.Untried = slices.Concat(r.Inapplicable, r.Unreached())
	}
	for _, property := range checker.Properties() {
		if cell.Verdicts[property] == checker.Broken {
			cell.Status = Broken
			cell.Breaks = append(cell.Breaks, newBreak(r, property))
		}
	}
	return cell
}

// newBreak returns the break that gives a property its standing in r.
func newBreak(r search.Result, property checker.Property) Break {
	standing := r.Standings().Of[property]
	b := Break{Property: property, Damage: standing == search.Damage}
	b.Promised = standing != search.Pitfall && !b.Damage
	// There is no finding if the search was stopped before it could make one.
	i := slices.IndexFunc(r.Findings, func(f *search.Finding) bool { return f.Breaks(property) && f.Standing() == standing })
	if i >= 0 {
		b.Finding = r.Findings[i]
		b.Faults, b.Summary, b.id = b.Finding.Faults, b.Finding.Summary, b.Finding.ID()
	}
	return b
}

// doubt returns the Status and the Doubt that r's cell has if nothing broke.
func doubt(r search.Result) (Status, string) {
	var untested *search.Untested
	switch {
	case r.Undecided == nil && r.Tally.Coverage.Complete(1):
		return NotBroken, ""
	case r.Undecided == nil:
		return Partial, ""
	case errors.As(r.Undecided, new(*driver.MissingError)):
		return Missing, r.Undecided.Error()
	case !errors.As(r.Undecided, &untested):
		return Undecided, r.Undecided.Error()
	case len(untested.Unfired) > 0:
		return NeverFired, r.Undecided.Error()
	case schedule.Within(r.Tried, untested.Unreached):
		// Like a fault that does not apply, this is not a pass, and leaves the matrix decided.
		return Unreached, ""
	}
	return Undecided, r.Undecided.Error()
}
