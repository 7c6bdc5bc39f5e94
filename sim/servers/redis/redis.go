// Package redis runs a real redis-server for locksim, and connects go-redis to it.
//
// The server is found through LOCKSIM_REDIS or PATH, and started privately. Name
// it several times in Protocol.Servers for several independent servers.
//
// Importing the package silences go-redis's global logger, which would otherwise
// print a line for most injected faults. Call its SetLogger to see them.
package redis

import (
	"cmp"
	"context"
	"net"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/sim"
)

func init() { goredis.SetLogger(silentLogger{}) }

// silentLogger is a logger of our own, since older releases of go-redis, which a user
// may pin, have no logging package.
type silentLogger struct{}

func (silentLogger) Printf(context.Context, string, ...any) {}

// poolSize is go-redis's default on two cores. Left alone it would follow the
// number of cores, and a schedule would not replay from one machine to the next.
const poolSize = 20

// Server returns a Redis server. Under failover it is a primary and a replica
// behind one address.
func Server() sim.Server { return sim.Server(driver.Seal(installed{})) }

// Client returns a client of the protocol's first Redis server, with go-redis's
// defaults. It is closed when the case ends.
func Client(n *sim.Node) *goredis.Client {
	client := goredis.NewClient(options(n, (*engine.Node)(n).AddrOf(name)))
	n.Cleanup(client.Close)
	return client
}

// Options returns go-redis's default options for Protocol.Servers[i]. Change them
// as your program does, and give the client's Close to n.Cleanup.
func Options(n *sim.Node, i int) *goredis.Options { return options(n, n.Addr(i)) }

func options(n *sim.Node, addr string) *goredis.Options {
	o := &goredis.Options{Addr: addr, PoolSize: poolSize}
	o.Dialer = dialer(n, o)
	if !goruntime.InCase() {
		askForNotificationsUnlocked(o)
	}
	return o
}

// defaultDialTimeout is what go-redis takes a DialTimeout of zero to mean.
const defaultDialTimeout = 5 * time.Second

// dialer keeps to the DialTimeout that o has at the time of the dial. go-redis
// leaves that to the dialer: older releases always, and newer ones for pub/sub.
func dialer(n *sim.Node, o *goredis.Options) func(ctx context.Context, network, addr string) (net.Conn, error) {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		timeout := cmp.Or(o.DialTimeout, defaultDialTimeout)
		deadline, bounded := ctx.Deadline()
		contextEndsFirst := bounded && time.Until(deadline) <= timeout
		if timeout < 0 || contextEndsFirst {
			return n.Dial(ctx, network, addr)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return n.Dial(ctx, network, addr)
	}
}
