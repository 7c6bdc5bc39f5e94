// Package zookeeper runs a real ZooKeeper for a lock under test, and wires
// github.com/go-zookeeper/zk to it.
package zookeeper

import (
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/internal/zkserver"
)

// Server returns the installed ZooKeeper, or the one whose folder or jar
// LOCKSIM_ZOOKEEPER names. A lock that lives on ephemeral nodes should set
// Protocol.Lease to sim.Session.
func Server() sim.Server { return sim.Server(driver.Seal(zkserver.Stock)) }

// Client is zk.Connect for the protocol's first ZooKeeper, with n.TTL as the
// session timeout. Like zk.Connect it returns before it has a session, and drops
// events that are not read promptly. The connection is closed, and with it the
// channel, when the case ends.
func Client(n *sim.Node) (*zk.Conn, <-chan zk.Event, error) {
	dial := func(network, addr string, timeout time.Duration) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(n.Context(), timeout)
		defer cancel()
		return n.Dial(ctx, network, addr)
	}
	logger := slog.NewLogLogger(n.Logger().Handler(), slog.LevelInfo)
	addr := (*engine.Node)(n).AddrOf(zkserver.Stock.Name())
	conn, events, err := zk.Connect([]string{addr}, n.TTL(), zk.WithDialer(dial), zk.WithLogger(logger))
	if err != nil {
		return nil, nil, err
	}
	n.Cleanup(func() error {
		conn.Close()
		return nil
	})
	return conn, events, nil
}
