// Package sqlnode joins database/sql drivers to a node of the simulation.
package sqlnode

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/sim"
)

// A Dialer connects one node to one server.
type Dialer func(ctx context.Context) (net.Conn, error)

// Dial returns a dialer for the protocol's first server of the named kind.
func Dial(n *sim.Node, server string) Dialer {
	addr := (*engine.Node)(n).AddrOf(server)
	return func(ctx context.Context) (net.Conn, error) { return n.Dial(ctx, "tcp", addr) }
}

// DB opens a pool that is closed when the case ends.
func DB(n *sim.Node, connector driver.Connector) *sql.DB {
	db := sql.OpenDB(connector)
	n.Cleanup(db.Close)
	return db
}

var (
	dialers  sync.Map // name to Dialer
	lastName atomic.Int64
)

// Publish returns a host name that stands for dial until the case ends. It lets
// a DSN, which is only text, lead back to its node.
func Publish(n *sim.Node, dial Dialer) string {
	name := fmt.Sprint("node-", lastName.Add(1))
	dialers.Store(name, dial)
	n.Cleanup(func() error {
		dialers.Delete(name)
		return nil
	})
	return name
}

// DialPublished dials by a name that Publish returned.
func DialPublished(ctx context.Context, name string) (net.Conn, error) {
	found, _ := dialers.Load(name)
	dial, ok := found.(Dialer)
	if !ok {
		return nil, fmt.Errorf("no running case has the database host %q: take a new DSN in each Open or Setup", name)
	}
	return dial(ctx)
}
