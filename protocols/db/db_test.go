package db

import (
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

type (
	properties = []checker.Property
	row        = recipetest.Row
)

// checkRows checks each row on each named protocol.
func checkRows(t *testing.T, names []string, suffix string, rows ...row) {
	forEach(t, names, suffix, func(t *testing.T, p sim.Protocol) {
		for _, r := range rows {
			t.Run(r.Faults, func(t *testing.T) { r.Check(t, p) })
		}
	})
}

func TestRowLocks(t *testing.T) {
	checkRows(t, rowLocks, "",
		row{Faults: "none", Cases: 3, Holds: properties{exclusion, lease, data, progress}},
		row{Faults: "pause", Cases: 15, Breaks: properties{exclusion, data}, Holds: properties{lease, progress}},
		row{Faults: "client", Cases: 15, Holds: properties{lease, progress}},
		row{Faults: "jump", Cases: 15, Breaks: properties{lease}},
	)
	checkRows(t, rowLocks, "-fenced",
		row{Faults: "none", Cases: 3, Holds: properties{exclusion, lease, token, data, progress}},
		row{Faults: "pause", Cases: 15, Breaks: properties{exclusion}, Holds: properties{lease, token, data, progress}},
		row{Faults: "client", Cases: 15, Holds: properties{lease, token, data, progress}},
		row{Faults: "jump", Cases: 15, Breaks: properties{lease}, Holds: properties{token, data}},
		row{Faults: "stall,restart", Cases: 5, Holds: properties{lease, token, data, progress}},
	)
}

func TestSessionLocks(t *testing.T) {
	checkRows(t, sessionLocks, "",
		row{Faults: "pause,overrun,skew,cancel,jump,stall", Cases: 20, Holds: properties{exclusion, lease, data, progress}},
		row{Faults: "delay", Cases: 10, Holds: properties{exclusion, lease, progress}},
		row{Faults: "reset", Cases: 20, Breaks: properties{exclusion}, Holds: properties{lease, progress}},
		row{Faults: "partition", Cases: 10, Holds: properties{lease}},
		row{Faults: "crash", Cases: 10, Breaks: properties{progress}, Holds: properties{exclusion, lease, data}},
	)
}

func TestFlawsAreCaught(t *testing.T) {
	for _, r := range recipes {
		if r.Class == recipe.Flawed {
			t.Run(r.Name, func(t *testing.T) { recipetest.Caught(t, r, 200) })
		}
	}
}

func TestSameSeedSameHistory(t *testing.T) {
	deterministic := func(t *testing.T, p sim.Protocol) { recipetest.Deterministic(t, p, "all", 6) }
	forEach(t, rowLocks, "-fenced", deterministic)
	forEach(t, append(sessionLocks, "postgres-pooled-advisory"), "", deterministic)
}
