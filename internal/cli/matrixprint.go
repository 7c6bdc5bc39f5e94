package cli

import (
	"errors"
	"fmt"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/cli/matrix"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/text"
)

// concludeMatrix saves the page, prints the matrix and returns its status.
func (a *App) concludeMatrix(m *matrix.Matrix, markdown bool) error {
	if m.Page != "" {
		page, err := m.HTML()
		if err == nil {
			err = report.Write(m.Page, page)
		}
		if err != nil {
			a.noteWriteError(err)
			m.Page = ""
		}
	}
	switch {
	case a.JSON:
		a.printJSON(m)
	case markdown:
		a.printf("%s", m.Markdown())
	default:
		a.printMatrix(m)
	}
	for _, remark := range m.Remarks() {
		fmt.Fprintf(a.Stderr, "simrun: %s\n", text.Safe(remark))
	}
	switch {
	case m.Failed():
		return exitWith(Broken)
	case !m.Decided() && len(m.Remarks()) == 0:
		return undecided(errors.New("could not decide: none of these faults can reach these protocols"))
	case !m.Decided():
		return exitWith(Undecided)
	}
	return nil
}

// initials are a break's first two letters, which tell the properties apart
// and keep ten columns within a terminal.
func initials(b matrix.Break) string { return b.Mark(string(b.Property)[:2]) }

func (a *App) printMatrix(m *matrix.Matrix) {
	spell := func(b matrix.Break) string {
		if b.Promised {
			return a.style().Foreground(red).Bold(true).Render(initials(b))
		}
		return a.style().Foreground(yellow).Render(initials(b))
	}
	headers := []string{"protocol", "class"}
	for _, c := range m.Columns {
		headers = append(headers, c.Name)
	}
	var rows [][]string
	for _, row := range m.Rows {
		cells := []string{row.Protocol, row.Class}
		for _, c := range row.Cells {
			cells = append(cells, m.Text(c, spell))
		}
		rows = append(rows, cells)
	}
	properties := m.Meanings()
	for i, key := range properties {
		short := initials(matrix.Break{Property: checker.Property(key.Sign)})
		properties[i] = matrix.Key{Sign: short, Meaning: key.Sign + ": " + key.Meaning}
	}
	a.printf("%s", a.table(headers, rows))
	a.printKeys("A column is the fault that its search injected", m.Headings())
	a.printKeys("A cell lists what broke", m.Legend(initials))
	a.printKeys("The properties, and when each is broken", properties)
	a.printKeys("The classes", m.Classes())
	a.printf("\nSeed %d. Each cell has %s, and the saved seeds.\n", m.Seed, m.Length())
	if m.Page != "" {
		a.printf("Each break opens its report from %s\n", text.Safe(m.Page))
	}
}

func (a *App) printKeys(title string, keys []matrix.Key) {
	a.printf("\n%s:\n", title)
	for _, key := range keys {
		a.printf("  %-9s %s\n", key.Sign, key.Meaning)
	}
}
