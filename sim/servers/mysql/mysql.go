// Package mysql runs the installed MySQL or MariaDB as a server of the simulation,
// and connects go-sql-driver/mysql to it.
//
// Clients log in as a user with every privilege on one database, which is empty
// in each case. The functions that take a node use the protocol's first MySQL
// server. A session's id, for [sim.Grant], is CONNECTION_ID().
package mysql

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"fmt"
	"net"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
)

// DriverName is the database/sql driver that opens a [DSN].
const DriverName = "mysql"

// network is how a DSN asks the driver for the simulated network.
const network = "locksim"

var installed = sqlserver.NewDriver(family)

func init() { mysql.RegisterDialContext(network, sqlnode.DialPublished) }

// Server returns a private server: the MySQL or the MariaDB that LOCKSIM_MYSQL names, or else the first on PATH.
func Server() sim.Server { return sim.Server(driver.Seal(installed)) }

// Connector connects the node to the database with the driver's default
// settings. What the driver logs goes to the node's Logger.
func Connector(n *sim.Node) sqldriver.Connector {
	return connector(clientUser, database, sqlnode.Dial(n, serverName), nodeLogger{n})
}

// DB returns a new pool of the node's connections, which is closed when the case ends.
func DB(n *sim.Node) *sql.DB { return sqlnode.DB(n, Connector(n)) }

// DSN returns a name that sql.Open and mysql.ParseDSN accept until the case ends.
// It has no parameters, so yours can follow it, as in DSN(n) + "?parseTime=true".
// On the patched runtime it is an ordinary one, "locksim@tcp(ADDR)/locksim", which any client can take.
func DSN(n *sim.Node) string {
	if goruntime.InCase() {
		return fmt.Sprintf("%s@tcp(%s)/%s", clientUser, (*engine.Node)(n).AddrOf(serverName), database)
	}
	return fmt.Sprintf("%s@%s(%s)/%s", clientUser, network, sqlnode.Publish(n, sqlnode.Dial(n, serverName)), database)
}

func connector(user, database string, dial sqlnode.Dialer, logger mysql.Logger) sqldriver.Connector {
	c := mysql.NewConfig()
	c.User, c.DBName, c.Net, c.Addr, c.Logger = user, database, network, serverName, logger
	c.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
	connector, err := mysql.NewConnector(c)
	if err != nil {
		panic(fmt.Sprintf("locksim's MySQL configuration is wrong: %v", err))
	}
	return connector
}

type nodeLogger struct{ node *sim.Node }

func (l nodeLogger) Print(v ...any) { l.node.Logger().Warn(fmt.Sprint(v...)) }
