// Package matrix is the table of protocol by kind of fault: which properties
// break, and how far "not broken" can be trusted.
package matrix

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
)

// A Matrix is the result of one search for each protocol and column.
type Matrix struct {
	Version int `json:"version"`
	// Command makes the same matrix again.
	Command string `json:"command"`
	Seed    uint64 `json:"seed"`
	// Cases is the length of each search, or zero if each runs to its depth.
	Cases   int      `json:"cases"`
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// Skipped are the protocols that nobody named, and whose servers are missing.
	Skipped []Skip `json:"skipped"`
	// Page is the file of the matrix as a page, if there is one.
	Page string `json:"page,omitempty"`
}

// Search returns the search of a column's cells. Unless it is given a length, it tries
// every single fault and, if the column mixes kinds, every pair.
func (m *Matrix) Search(c Column) search.Config {
	cfg := search.Config{Plan: search.Plan{Seed: m.Seed, Kinds: c.Kinds}, Named: search.Named(c.Kinds), Cases: m.Cases}
	if m.Cases == 0 {
		cfg.Finish, cfg.UntilFired, cfg.BrokenMessages = 1, true, 30_000
	}
	if m.Cases == 0 && len(c.Kinds) > 1 {
		cfg.Finish, cfg.Depth = 2, 2
	}
	return cfg
}

// Length says how long each search is.
func (m *Matrix) Length() string {
	switch {
	case m.Cases > 0:
		return fmt.Sprint(m.Cases, " cases")
	case slices.ContainsFunc(m.Columns, func(c Column) bool { return len(c.Kinds) > 1 }):
		return "every single fault, and every pair where kinds mix"
	}
	return "every single fault"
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
		i = len(m.Skipped)
		m.Skipped = append(m.Skipped, Skip{Reason: why.Error()})
	}
	m.Skipped[i].Protocols = append(m.Skipped[i].Protocols, protocol)
}

// A Row is one protocol.
type Row struct {
	Protocol string `json:"protocol"`
	Class    string `json:"class"`
	Server   string `json:"server"`
	Topology string `json:"topology,omitempty"`
	Cells    []Cell `json:"cells"`
}

// Stuck returns the cell of a column that is not worth searching, because the row has shown that the lock gets stuck with no
// fault. That break holds under every column, and each further case would be polled to its end.
func (r Row) Stuck(p search.Protocol, c Column) (Cell, bool) {
	i := slices.IndexFunc(r.Cells, func(cell Cell) bool {
		stuck := slices.ContainsFunc(cell.Breaks, func(b Break) bool { return b.Property == checker.Progress && b.Promised })
		return stuck && cell.Column == "none"
	})
	if i < 0 {
		return Cell{}, false
	}
	space, _ := search.Space(p, search.Plan{Kinds: c.Kinds})
	if len(space.Kinds) == 0 {
		return Cell{}, false
	}
	cell := r.Cells[i]
	cell.Column, cell.Notes = c.Name, []string{"it gets stuck with no fault, so none was injected"}
	return cell, true
}

// hasCell reports whether any cell passes.
func (m *Matrix) hasCell(passes func(Cell) bool) bool {
	return slices.ContainsFunc(m.Rows, func(r Row) bool { return slices.ContainsFunc(r.Cells, passes) })
}

// Failed reports whether any promise was broken.
func (m *Matrix) Failed() bool {
	return m.hasCell(func(c Cell) bool { return slices.ContainsFunc(c.Breaks, func(b Break) bool { return b.Promised }) })
}

// Decided reports whether something was tried, and no cell is in doubt.
func (m *Matrix) Decided() bool {
	tried := m.hasCell(func(c Cell) bool { return c.Status != NotApplicable && c.Status != Unreached })
	return tried && !m.hasCell(func(c Cell) bool { return c.Doubt != "" })
}
