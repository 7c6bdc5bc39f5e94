// Package postgres runs the installed PostgreSQL as a server of the simulation,
// and connects pgx to it.
//
// Clients log in as an ordinary role that owns a database, which is empty in
// each case. The functions that take a node use the protocol's first PostgreSQL
// server. A session's id, for [sim.Grant], is pg_backend_pid().
package postgres

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"fmt"
	"net"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
)

// DriverName is the database/sql driver that opens a [DSN].
const DriverName = "pgx"

var installed = sqlserver.NewDriver(family)

// Server returns a private PostgreSQL server.
func Server() sim.Server { return sim.Server(driver.Seal(installed)) }

// Config returns a new configuration for pgx.ConnectConfig, or for the
// ConnConfig of a pgxpool.Config, that connects the node to the database.
func Config(n *sim.Node) *pgx.ConnConfig { return config(clientRole, sqlnode.Dial(n, serverName)) }

// Connector connects the node to the database through pgx's database/sql driver.
func Connector(n *sim.Node) sqldriver.Connector { return stdlib.GetConnector(*Config(n)) }

// DB returns a new pool of the node's connections, which is closed when the case ends.
func DB(n *sim.Node) *sql.DB { return sqlnode.DB(n, Connector(n)) }

// DSN returns a name that sql.Open accepts, with [DriverName], until the case ends. On the patched
// runtime it is an ordinary URL, "postgres://locksim@ADDR/postgres?sslmode=disable", which any client
// can take. Elsewhere only sql.Open can: give pgx.Connect and pgxpool.New a [Config].
func DSN(n *sim.Node) string {
	if goruntime.InCase() {
		return fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable", clientRole, (*engine.Node)(n).AddrOf(serverName))
	}
	dsn := stdlib.RegisterConnConfig(Config(n))
	n.Cleanup(func() error {
		stdlib.UnregisterConnConfig(dsn)
		return nil
	})
	return dsn
}

// parsed overrides every setting that pgx would take from the PG variables.
var parsed = sync.OnceValues(func() (*pgx.ConnConfig, error) {
	return pgx.ParseConfig("host=locksim.invalid port=5432 dbname=postgres user=locksim password=unused sslmode=disable " +
		"sslrootcert='' sslnegotiation=postgres channel_binding=disable target_session_attrs=any connect_timeout=0")
})

// config is called only once the server has been found, and so parsed has succeeded.
func config(role string, dial sqlnode.Dialer) *pgx.ConnConfig {
	base, _ := parsed()
	c := base.Copy()
	c.User, c.RequireAuth, c.RuntimeParams = role, "", map[string]string{}
	c.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	c.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
	return c
}
