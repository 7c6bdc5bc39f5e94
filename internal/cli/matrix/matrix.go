// Package matrix is the table of protocol by kind of fault: which properties
// break, and how far "not broken" can be trusted.
package matrix

import (
	"errors"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// A Matrix is the result of one search for each protocol and column.
type Matrix struct {
	Version int `json:"version"`
	// Command makes the same matrix again.
	Command string   `json:"command"`
	Seed    uint64   `json:"seed"`
	Cases   int      `json:"cases"`
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// Skipped are the protocols that nobody named, and whose servers are missing.
	Skipped []Skip `json:"skipped"`
	// Page is the file of the matrix as a page, if there is one.
	Page string `json:"page,omitempty"`
}

// A Skip is the protocols that were left out for one reason.
type Skip struct {
	Protocols []string `json:"protocols"`
	Reason    string   `json:"reason"`
}

// Skip records that a protocol was left out.
func (m *Matrix) Skip(protocol string, why error) {
	i := slices.IndexFunc(m.Skipped, func(s Skip) bool { return s.Reason == why.Error() })
	if i < 0 {
		i, m.Skipped = len(m.Skipped), append(m.Skipped, Skip{Reason: why.Error()})
	}
	m.Skipped[i].Protocols = append(m.Skipped[i].Protocols, protocol)
}

// A Column is the kinds of fault that one search may mix.
type Column struct {
	Name string `json:"name"`
	// Kinds is empty, and not nil, for no faults.
	Kinds []schedule.Kind `json:"faults"`
}

func column(kinds ...schedule.Kind) Column {
	if len(kinds) == 0 {
		return Column{"none", schedule.Distinct(nil)}
	}
	return Column{text.Join(kinds, "+"), kinds}
}

// DefaultFaults is the list that gives the default columns.
const DefaultFaults = "none,client,jump"

// ParseColumns reads a list in which commas part columns and + joins the kinds of
// one. Alone, "client" is a column for each of its kinds, and "all" is one for
// none and one for each kind.
func ParseColumns(list string) ([]Column, error) {
	var names []string
	var columns []Column
	add := func(kinds ...schedule.Kind) {
		if c := column(kinds...); !slices.Contains(names, c.Name) {
			names, columns = append(names, c.Name), append(columns, c)
		}
	}
	for item := range strings.SplitSeq(list, ",") {
		kinds, err := schedule.ParseKinds(item)
		if err != nil {
			return nil, err
		}
		if len(kinds) < 2 || strings.Contains(item, "+") {
			add(kinds...)
			continue
		}
		if len(kinds) == len(schedule.Kinds()) {
			add()
		}
		for _, kind := range kinds {
			add(kind)
		}
	}
	return columns, nil
}

// A Row is one protocol.
type Row struct {
	Protocol string `json:"protocol"`
	Class    string `json:"class"`
	Server   string `json:"server"`
	Cells    []Cell `json:"cells"`
}

// A Status is what a cell comes to.
type Status string

// The statuses.
const (
	Broken        Status = "broken"
	NotBroken     Status = "not broken"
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

// A Break is a broken property. A pitfall that was not minimised has only its Property.
type Break struct {
	Property checker.Property `json:"property"`
	Promised bool             `json:"promised"`
	Faults   []schedule.Kind  `json:"faults,omitempty"`
	Summary  string           `json:"summary,omitempty"`
	File     string           `json:"file,omitempty"`
	History  string           `json:"history,omitempty"`
	Report   string           `json:"report,omitempty"`

	// Finding is the minimal counterexample, or nil.
	Finding *search.Finding `json:"-"`
}

// NewCell sums up the search of one column.
func NewCell(c Column, r search.Result) Cell {
	cell := Cell{Column: c.Name, Cases: r.Tally.Cases, Breaks: []Break{}}
	if len(r.Tried) == 0 && len(r.Inapplicable) > 0 {
		cell.Status = NotApplicable
		return cell
	}
	cell.Fired, cell.Verdicts, cell.Untried, cell.Notes = r.Tally.Fired, r.Verdicts(), slices.Concat(r.Inapplicable, r.Unreached()), r.Notes()
	cell.Status, cell.Doubt = doubt(r)
	if cell.Status == Unreached {
		cell.Untried = nil
	}
	for _, property := range checker.Properties() {
		if cell.Verdicts[property] != checker.Broken {
			continue
		}
		b := Break{Property: property}
		// Findings has the broken promises first.
		if i := slices.IndexFunc(r.Findings, func(f *search.Finding) bool { return f.Property == property }); i >= 0 {
			f := r.Findings[i]
			b = Break{Property: property, Promised: f.Promised, Faults: f.Faults, Summary: f.Summary, Finding: f}
		} else {
			// The search may have been stopped before it could make the finding.
			b.Promised = slices.ContainsFunc(r.Tally.Violations, func(s search.Violation) bool { return s.Property == property && s.Promised })
		}
		cell.Status, cell.Breaks = Broken, append(cell.Breaks, b)
	}
	return cell
}

// doubt gives the status of a search in which nothing broke.
func doubt(r search.Result) (Status, string) {
	var untested *search.Untested
	switch {
	case r.Undecided == nil:
		return NotBroken, ""
	case errors.As(r.Undecided, new(*driver.MissingError)):
		return Missing, r.Undecided.Error()
	case !errors.As(r.Undecided, &untested):
		return Undecided, r.Undecided.Error()
	case len(untested.Unfired) > 0:
		return NeverFired, r.Undecided.Error()
	case schedule.Within(r.Tried, untested.Unreached):
		// Like a fault that does not apply, it is no ok, and no doubt about the other cells.
		return Unreached, ""
	}
	return Undecided, r.Undecided.Error()
}

func (m *Matrix) has(passes func(Cell) bool) bool {
	return slices.ContainsFunc(m.Rows, func(r Row) bool { return slices.ContainsFunc(r.Cells, passes) })
}

// Failed reports whether any promise was broken.
func (m *Matrix) Failed() bool {
	return m.has(func(c Cell) bool { return slices.ContainsFunc(c.Breaks, func(b Break) bool { return b.Promised }) })
}

// Decided reports whether something was tried, and no cell is in doubt.
func (m *Matrix) Decided() bool {
	tried := m.has(func(c Cell) bool { return c.Status != NotApplicable && c.Status != Unreached })
	return tried && !m.has(func(c Cell) bool { return c.Doubt != "" })
}
