package protocols_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

var (
	okCases = flag.Int("ok.cases", 1, "how many random cases to try on each ok of the manual's matrix")
	okSeed  = flag.Uint64("ok.seed", 1, "their seed")
)

// okCells returns the rows of the manual's matrix, and for each the columns that say ok.
func okCells(t *testing.T) (rows []string, ok map[string][]string) {
	page, err := os.ReadFile("../docs/matrix.md")
	require.NoError(t, err)
	var columns []string
	ok = map[string][]string{}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(strings.Trim(line, "| \r\n"), " | ")
		if cells[0] == "Protocol" {
			columns = cells
		}
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		name := strings.Trim(cells[0], "`")
		rows = append(rows, name)
		for i, cell := range cells {
			if cell == "ok" {
				ok[name] = append(ok[name], columns[i])
			}
		}
	}
	require.NotEmpty(t, ok)
	return rows, ok
}

// singleFaults draws the random search's cases, each cut to its first fault and to one more round.
func singleFaults(p search.Protocol, kinds []schedule.Kind) func() schedule.Schedule {
	draw, number := search.Schedules(p, search.Plan{Seed: *okSeed, Kinds: kinds}), 1
	return func() (s schedule.Schedule) {
		for s.Clients == 0 || len(s.Faults) < len(kinds) {
			number++
			s = draw(number)
		}
		if len(kinds) > 0 {
			s.Faults, s.Rounds = s.Faults[:1], min(s.Rounds, max(2, s.Faults[0].Round+1))
		}
		return s
	}
}

func TestNoRandomFaultBreaksAnOKOfTheMatrix(t *testing.T) {
	rows, ok := okCells(t)
	for _, name := range rows {
		for _, column := range ok[name] {
			t.Run(name+"/"+column, func(t *testing.T) {
				p := recipe.Lower(recipetest.Named(t, name).Protocol)
				next := singleFaults(p, recipetest.Kinds(t, column))
				for i := range *okCases {
					s := next()
					file := seedfile.Encode(seedfile.File{Protocol: name, Schedule: s})
					c, err := search.Local{}.Run(t.Context(), p, search.Job{Schedule: s})
					require.NoError(t, err, "%s", file)
					for _, f := range c.Check.Findings {
						assert.Fail(t, "it broke "+string(f.Property), "case %d:\n%s", i+1, file)
					}
					if t.Failed() {
						return
					}
				}
			})
		}
	}
}
