package db

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
)

// The other tests run on the installed server, which is usually MariaDB.
func TestTheRecipesOnMySQLItself(t *testing.T) {
	sqltest.OnMySQL(t, func(t *testing.T) {
		checkRows(t, []string{"mysql-row-fenced"}, "",
			row{Faults: "pause,jump", Cases: 10, Breaks: properties{exclusion}, Holds: properties{token, data}})
		checkRows(t, []string{"mysql-getlock"}, "",
			row{Faults: "reset", Cases: 20, Breaks: properties{exclusion}, Holds: properties{lease, progress}})
		forEach(t, []string{"mysql-row-fenced", "mysql-getlock"}, "", func(t *testing.T, p sim.Protocol) {
			recipetest.Unnoticed(t, p, "client", 3)
		})
		forEach(t, []string{"mysql-row-fenced"}, "", func(t *testing.T, p sim.Protocol) { recipetest.Deterministic(t, p, "restart", 1) })
	})
}
