// Package sqlite runs SQLite, through modernc.org/sqlite, as a server of the
// simulation. It needs nothing installed.
//
// SQLite has no wire, so this package's database/sql driver gives it one: each
// statement is one message through the simulated network, run on a SQLite
// connection of the sender's own. SQL's idea of 'now' is the server's clock.
//
// The functions that take a node use the protocol's first SQLite server.
package sqlite

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"net"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
)

// DriverName is the database/sql driver that opens a [DSN].
const DriverName = "locksim-sqlite"

const serverName = "sqlite"

func init() { sql.Register(DriverName, wireDriver{}) }

// Server returns a SQLite database, in memory, that is empty in each case.
func Server() sim.Server { return sim.Server(driver.Seal(embedded{})) }

// Connector connects the node to the database.
func Connector(n *sim.Node) sqldriver.Connector { return connector{sqlnode.Dial(n, serverName)} }

// DB returns a new pool of the node's connections, which is closed when the case ends.
func DB(n *sim.Node) *sql.DB { return sqlnode.DB(n, Connector(n)) }

// DSN returns a name that sql.Open accepts, with [DriverName], until the case ends.
func DSN(n *sim.Node) string { return sqlnode.Publish(n, sqlnode.Dial(n, serverName)) }

type wireDriver struct{}

func (wireDriver) Open(dsn string) (sqldriver.Conn, error) {
	return byName(dsn).Connect(context.Background())
}

func (wireDriver) OpenConnector(dsn string) (sqldriver.Connector, error) { return byName(dsn), nil }

func byName(dsn string) connector {
	return connector{func(ctx context.Context) (net.Conn, error) { return sqlnode.DialPublished(ctx, dsn) }}
}

type connector struct{ dial sqlnode.Dialer }

func (connector) Driver() sqldriver.Driver { return wireDriver{} }

func (c connector) Connect(ctx context.Context) (sqldriver.Conn, error) {
	wire, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	return newClient(wire), nil
}
