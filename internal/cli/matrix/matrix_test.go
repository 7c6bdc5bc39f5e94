package matrix_test

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/cli/matrix"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/systematic"
)

type kinds = []schedule.Kind

func TestColumns(t *testing.T) {
	const client = "pause overrun crash skew delay reset partition cancel"
	for list, want := range map[string]string{
		"evict":                        "[evict]",
		"pause,delay+reset":            "[pause delay+reset]",
		"Pause , reset + delay, pause": "[pause delay+reset]",
		matrix.DefaultFaults(nil):      "[none " + client + " reject compact jump]",
		"all":                          "[none pause overrun crash skew jump delay reset partition cancel reject compact stall restart failover]",
	} {
		columns, err := matrix.ParseColumns(list, nil)
		require.NoError(t, err, list)
		var names []string
		for _, c := range columns {
			names = append(names, c.Name)
			assert.NotNil(t, c.Kinds, "nil would search the default kinds")
		}
		assert.Equal(t, want, fmt.Sprint(names))
	}
	for _, list := range []string{"", "pause,", "puase", "delay+"} {
		_, err := matrix.ParseColumns(list, nil)
		assert.Error(t, err, list)
	}
}

func TestTheDefaultColumnsAreTheDefaultKinds(t *testing.T) {
	all, err := schedule.ParseKinds(matrix.DefaultFaults(nil))
	require.NoError(t, err)
	assert.Equal(t, schedule.Except(search.DefaultKinds(), kinds{schedule.Evict}), all)
}

// searched is 30 cases in which pause fired, with the given properties broken.
func searched(change func(*search.Result), broken ...checker.Property) search.Result {
	r := search.Result{Tried: kinds{schedule.Pause}}
	r.Tally = search.Tally{
		Cases:    30,
		Fired:    map[schedule.Kind]int{schedule.Pause: 9},
		Verdicts: map[checker.Property]checker.Verdict{checker.Token: checker.OK},
	}
	r.Tally.Coverage.Levels = []systematic.Level{{Placements: 10, Known: true}, {Placements: 20, Known: true}}
	r.Tally.Coverage.Tried[0], r.Tally.Coverage.Tried[1] = 10, 20
	for _, p := range broken {
		r.Tally.Verdicts[p] = checker.Broken
	}
	change(&r)
	return r
}

// oneCell returns a matrix whose only cell is r.
func oneCell(r search.Result) *matrix.Matrix {
	column := matrix.Column{Name: "pause"}
	row := matrix.Row{Protocol: "p", Cells: []matrix.Cell{matrix.NewCell(column, r)}}
	return &matrix.Matrix{Cases: 30, Columns: []matrix.Column{column}, Rows: []matrix.Row{row}}
}

func promised(r *search.Result) {
	r.Findings = []*search.Finding{{Finding: checker.Finding{Property: checker.Lease, Summary: `"><img src=x>`}, Promised: true}}
}

func TestOnlyWhatWasCheckedIsOK(t *testing.T) {
	died := func(r *search.Result) { r.Undecided = errors.New("the server died") }
	unfired := func(r *search.Result) { r.Undecided = &search.Untested{Unfired: kinds{schedule.Delay}} }
	for want, c := range map[string]struct {
		result          search.Result
		failed, decided bool
	}{
		"ok":      {searched(func(*search.Result) {}), false, true},
		"partial": {searched(func(r *search.Result) { r.Tally.Coverage.Tried[1]-- }), false, true},
		"unreached": {searched(func(r *search.Result) {
			r.Tried, r.Undecided = kinds{schedule.Skew}, &search.Untested{Unreached: kinds{schedule.Skew}}
		}), false, false},
		"ok*":            {searched(func(r *search.Result) { r.Inapplicable = kinds{schedule.Jump} }), false, true},
		"exclusion data": {searched(func(*search.Result) {}, checker.Data, checker.Exclusion), false, true},
		"(data)": {searched(func(r *search.Result) {
			r.Tally.Violations = []search.Violation{{Property: checker.Data, Damage: true}}
		}, checker.Data), false, true},
		"exclusion LEASE!": {searched(promised, checker.Lease, checker.Exclusion), true, true},
		"data ?":           {searched(died, checker.Data), false, false},
		"?":                {searched(died), false, false},
		"unfired":          {searched(unfired), false, false},
		"missing":          {search.Result{Undecided: fmt.Errorf("p: %w", &driver.MissingError{})}, false, false},
		"n/a":              {search.Result{Inapplicable: kinds{schedule.Jump}, Undecided: errors.New("nothing to try")}, false, false},
	} {
		m := oneCell(c.result)
		cell := m.Rows[0].Cells[0]
		assert.Equal(t, want, m.Text(cell, matrix.Break.Name))
		assert.Equal(t, c.failed, m.Failed(), want)
		assert.Equal(t, c.decided, m.Decided(), want)
		assert.Equal(t, c.decided, cell.Verdicts[checker.Token] == checker.OK, want)
	}
}

func TestThePageLinksEachBreakToItsReport(t *testing.T) {
	m := oneCell(searched(promised, checker.Lease))
	m.Page = filepath.Join("out", "matrix.html")
	m.Rows[0].Cells[0].Breaks[0].Report = filepath.Join("out", "matrix", "p #1.html")
	m.Skip("q", errors.New("<img src=y> | is missing"))
	page, err := m.HTML()
	require.NoError(t, err)
	assert.Regexp(t, `href="matrix/p%20%231.html#lease:none"[^>]*>LEASE!</a>`, string(page))
	assert.NotContains(t, string(page), "<img")
	assert.Contains(t, m.Markdown(), "| `p` | **LEASE!** |\n")
	assert.Contains(t, m.Markdown(), `- Left out q: \<img src=y> \| is missing`)
}

// The manual's matrix takes too long to make in a test, so only its opening is held to the generator.
func TestTheManualsMatrixOpensAsTheGeneratorDoes(t *testing.T) {
	page, err := os.ReadFile("../../../docs/matrix.md")
	require.NoError(t, err)
	m := &matrix.Matrix{Seed: 1, Command: "simrun matrix --faults all --seed 1 --markdown --no-page"}
	want, _, _ := strings.Cut(m.Markdown(), "| A cell |")
	got, _, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), "Servers: ")
	assert.Equal(t, want, got)
}

func TestEveryColumnIsExplained(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/matrix.md")
	require.NoError(t, err)
	columns, err := matrix.ParseColumns("all", nil)
	require.NoError(t, err)
	m := &matrix.Matrix{Columns: columns}
	page, err := m.HTML()
	require.NoError(t, err)
	require.Len(t, m.Headings(), len(columns))
	for _, key := range m.Headings() {
		require.NotEmpty(t, key.Meaning, key.Sign)
		row := fmt.Sprintf("| %s | %s |", key.Sign, key.Meaning)
		assert.Contains(t, m.Markdown(), row)
		assert.Contains(t, string(manual), row)
		assert.Contains(t, string(page), fmt.Sprintf("<dt>%s</dt><dd>%s</dd>", key.Sign, html.EscapeString(key.Meaning)))
	}
}
