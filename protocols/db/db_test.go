package db

import (
	"strings"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

const (
	exclusion = checker.Exclusion
	lease     = checker.Lease
	token     = checker.Token
	data      = checker.Data
	progress  = checker.Progress
)

func these(properties ...checker.Property) []checker.Property { return properties }

func check(t *testing.T, names []string, suffix string, rows ...recipetest.Row) {
	each(t, names, suffix, func(t *testing.T, p sim.Protocol) {
		for _, row := range rows {
			t.Run(row.Faults, func(t *testing.T) { row.Check(t, p) })
		}
	})
}

func TestRowLocks(t *testing.T) {
	check(t, rowLocks, "",
		recipetest.Row{Faults: "none", Cases: 3, Holds: these(exclusion, lease, data, progress)},
		recipetest.Row{Faults: "pause", Cases: 15, Breaks: these(exclusion, data), Holds: these(lease, progress)},
		recipetest.Row{Faults: "client", Cases: 15, Holds: these(lease, progress)},
		recipetest.Row{Faults: "jump", Cases: 15, Breaks: these(lease)},
	)
	check(t, rowLocks, "-fenced",
		recipetest.Row{Faults: "none", Cases: 3, Holds: these(exclusion, lease, token, data, progress)},
		recipetest.Row{Faults: "pause", Cases: 15, Breaks: these(exclusion), Holds: these(lease, token, data, progress)},
		recipetest.Row{Faults: "client", Cases: 15, Holds: these(lease, token, data, progress)},
		recipetest.Row{Faults: "jump", Cases: 15, Breaks: these(lease), Holds: these(token, data)},
		recipetest.Row{Faults: "stall,restart", Cases: 5, Holds: these(lease, token, data, progress)},
	)
}

func TestSessionLocks(t *testing.T) {
	check(t, sessionLocks, "",
		recipetest.Row{Faults: "pause,overrun,skew,cancel,jump,stall", Cases: 20, Holds: these(exclusion, lease, data, progress)},
		recipetest.Row{Faults: "delay", Cases: 10, Holds: these(exclusion, lease, progress)},
		recipetest.Row{Faults: "reset", Cases: 20, Breaks: these(exclusion), Holds: these(lease, progress)},
		recipetest.Row{Faults: "partition", Cases: 10, Holds: these(lease)},
		recipetest.Row{Faults: "crash", Cases: 10, Breaks: these(progress), Holds: these(exclusion, lease, data)},
	)
}

func TestFlawsAreCaught(t *testing.T) {
	for _, r := range recipes {
		cases := 500
		if strings.HasPrefix(r.Name, "sqlite") {
			cases = 200
		}
		if r.Class == recipe.Flawed {
			t.Run(r.Name, func(t *testing.T) { recipetest.Caught(t, r, cases) })
		}
	}
}

func TestSameSeedSameHistory(t *testing.T) {
	deterministic := func(t *testing.T, p sim.Protocol) { recipetest.Deterministic(t, p, "all", 6) }
	each(t, rowLocks, "-fenced", deterministic)
	each(t, append(sessionLocks, "postgres-pooled-advisory"), "", deterministic)
}
