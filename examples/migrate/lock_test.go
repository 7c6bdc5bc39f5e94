// Package migrate_test tests the lock that golang-migrate takes round a migration.
package migrate_test

import (
	"context"
	"errors"
	"net/url"

	"github.com/golang-migrate/migrate/v4/database"
	_ "github.com/golang-migrate/migrate/v4/database/mysql"
	_ "github.com/golang-migrate/migrate/v4/database/postgres"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// onPostgres and onMySQL are two of golang-migrate's drivers. params end their URLs.
func onPostgres(params string) sim.Protocol {
	return protocol(postgres.Server(), func(n *sim.Node) string { return postgres.DSN(n) + "&" + table(n) + params })
}

func onMySQL(params string) sim.Protocol {
	return protocol(mysql.Server(), func(n *sim.Node) string { return "mysql://" + mysql.DSN(n) + "?" + table(n) + params })
}

// table gives each lock name a table of versions, since a driver names its lock after that table.
func table(n *sim.Node) string { return "x-migrations-table=" + url.QueryEscape(n.LockName()) }

func protocol(server sim.Server, databaseURL func(*sim.Node) string) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{server},
		Lease:   sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			driver, err := database.Open(databaseURL(n))
			return lock{driver}, err
		},
	}
}

// A lock ignores its contexts, since the driver takes none.
type lock struct{ driver database.Driver }

func (l lock) Acquire(context.Context) (sim.Grant, error) {
	err := l.driver.Lock()
	if errors.Is(err, database.ErrLocked) {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l lock) Release(context.Context) error { return l.driver.Unlock() }
