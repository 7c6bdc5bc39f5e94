// Package db holds the locks that live in a SQL database: a row with an expiry,
// on SQLite, PostgreSQL and MySQL, and the session locks of PostgreSQL and MySQL.
package db

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
)

var recipes = slices.Concat(
	rowRecipes("sqlite-row", sqliteDialect),
	rowRecipes("postgres-row", postgresDialect),
	rowRecipes("mysql-row", mysqlDialect),
	[]recipe.Recipe{{
		Protocol: sessionProtocol("postgres-advisory", postgres.Server(), openAdvisory),
		Summary:  "Wait in pg_advisory_lock on a pinned connection, and drop the connection after any failure.",
		Source:   "protocols/db/advisory.go",
		Class:    recipe.Sound,
	}, {
		Protocol: sessionProtocol("mysql-getlock", mysql.Server(), openGetLock),
		Summary:  "Wait in GET_LOCK on a pinned connection, and drop the connection after any failure.",
		Source:   "protocols/db/getlock.go",
		Class:    recipe.Sound,
	}, {
		Protocol: pooledProtocol("postgres-pooled-advisory"),
		Summary:  "Lock and unlock go through a connection pool that several workers share.",
		Source:   "protocols/db/pooled.go",
		Class:    recipe.Flawed,
		Causes: []string{
			"shared-session:acquire:pg_advisory_lock", "wrong-connection:release:pg_advisory_unlock", "session-end", "unsent-release:release",
		},
		Breaks: checker.Exclusion,
		Under:  []sim.FaultKind{},
	}, {
		Protocol: rowProtocol("sqlite-client-clock", withClientClock(sqliteDialect), sim.Unfenced),
		Summary:  "Expiry is written and compared with each client's own clock.",
		Source:   "protocols/db/clientclock.go",
		Class:    recipe.Flawed,
		Causes:   []string{"client-clock"},
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Skew},
	}},
)

func init() { recipe.Register(recipes...) }

// All returns the family's protocols, sound and flawed.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

// rowRecipes returns the row lock on one database, without and with a fencing token.
func rowRecipes(name string, d dialect) []recipe.Recipe {
	return []recipe.Recipe{{
		Protocol: rowProtocol(name, d, sim.Unfenced),
		Summary:  "Insert a row with a unique name, delete expired rows by the database's clock, and release only our own.",
		Source:   "protocols/db/row.go",
		Class:    recipe.Sound,
	}, {
		Protocol: rowProtocol(name+"-fenced", d, sim.FenceTokens),
		Summary:  "As " + name + ", with a counter that outlives the row as the fencing token.",
		Source:   "protocols/db/row.go",
		Class:    recipe.Sound,
	}}
}
