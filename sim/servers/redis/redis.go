// Package redis runs a real Redis or Valkey for locksim, alone or in a topology, and connects go-redis to it.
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
	"fmt"
	"net"
	"slices"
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

// Valkey is Server for a lock that must run on Valkey, which is found through LOCKSIM_VALKEY or PATH.
func Valkey() sim.Server { return sim.Server(driver.Seal(installed{valkey: true})) }

// Sentinel returns a primary and two replicas, behind three sentinels. Node.Addrs has the sentinels. They call the
// primary "mymaster", unless [sim.Configure] gives them another name.
func Sentinel() sim.Server { return sim.Server(driver.Seal(installed{topology: sentinelTopology})) }

// Cluster returns a Redis Cluster of three primaries, each with a replica. Node.Addrs has all six.
func Cluster() sim.Server { return sim.Server(driver.Seal(installed{topology: clusterTopology})) }

// Client returns a client of the protocol's first Redis server, with go-redis's defaults. It is closed
// when the case ends. Behind Sentinel it is a failover client. A Cluster needs [UniversalOptions].
func Client(n *sim.Node) *goredis.Client {
	i := slices.IndexFunc((*engine.Node)(n).Servers(), func(d driver.Driver) bool {
		return d.Name() == name || d.Name() == installed{valkey: true}.Name()
	})
	if i < 0 {
		panic("Protocol.Servers has no redis server")
	}
	var client *goredis.Client
	if deployed(n, i).topology == sentinelTopology {
		client = goredis.NewFailoverClient(UniversalOptions(n, i).Failover())
	} else {
		client = goredis.NewClient(Options(n, i))
	}
	n.Cleanup(client.Close)
	return client
}

// deployed returns the driver of Protocol.Servers[i], or the zero one if that is not ours.
func deployed(n *sim.Node, i int) installed {
	n.Addr(i) // which says what is wrong with i
	d, _ := (*engine.Node)(n).Servers()[i].(installed)
	return d
}

// Options returns go-redis's default options for Protocol.Servers[i]. Change them as your
// program does, and give the client's Close to n.Cleanup. A topology needs [UniversalOptions].
func Options(n *sim.Node, i int) *goredis.Options {
	topology := deployed(n, i).topology
	if topology != "" {
		panic(fmt.Sprintf("a client of one address cannot use the topology %s: make it from redis.UniversalOptions", topology))
	}
	return options(n, n.Addr(i))
}

// UniversalOptions is Options for any topology. go-redis's NewUniversalClient makes the right kind of client from
// them, and their Failover and Cluster methods give the options of those kinds. Such a client needs the patched runtime.
func UniversalOptions(n *sim.Node, i int) *goredis.UniversalOptions {
	o := &goredis.UniversalOptions{Addrs: n.Addrs(i), PoolSize: poolSize}
	o.Dialer = dialer(n, &o.DialTimeout)
	d := deployed(n, i)
	if d.topology == sentinelTopology {
		o.MasterName = d.settings.masterName()
	}
	return o
}

func options(n *sim.Node, addr string) *goredis.Options {
	o := &goredis.Options{Addr: addr, PoolSize: poolSize}
	o.Dialer = dialer(n, &o.DialTimeout)
	if !goruntime.InCase() {
		askForNotificationsUnlocked(o)
	}
	return o
}

// defaultDialTimeout is what go-redis takes a DialTimeout of zero to mean.
const defaultDialTimeout = 5 * time.Second

// dialer keeps to the value that a DialTimeout option has at the time of the dial. go-redis
// leaves that to the dialer: older releases always, and newer ones for pub/sub.
func dialer(n *sim.Node, option *time.Duration) func(ctx context.Context, network, addr string) (net.Conn, error) {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		timeout := cmp.Or(*option, defaultDialTimeout)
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
