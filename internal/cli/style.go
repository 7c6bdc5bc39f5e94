package cli

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/lipgloss/table"
)

// The terminal's own colours.
const (
	red    = lipgloss.Color("1")
	green  = lipgloss.Color("2")
	yellow = lipgloss.Color("3")
)

// style returns a style that is plain unless Stdout is a terminal and NO_COLOR is unset.
func (a *App) style() lipgloss.Style { return lipgloss.NewRenderer(a.Stdout).NewStyle() }

// table lays out columns with no rules, so that it can be searched and pasted. headers may be nil.
func (a *App) table(headers []string, rows [][]string) string {
	if headers == nil {
		// lipgloss leaves out the last row of a table with no headers and no borders.
		// A blank header keeps that row, and is trimmed away below.
		headers = []string{""}
	}
	cell := a.style().PaddingRight(2)
	t := table.New().Headers(headers...).Rows(rows...).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false).BorderHeader(false).
		StyleFunc(func(row, _ int) lipgloss.Style { return cell.Bold(row == table.HeaderRow) })
	var out strings.Builder
	for line := range strings.Lines(t.String()) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}
