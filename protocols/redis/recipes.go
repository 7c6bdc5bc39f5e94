// Package redis holds the locks that are built on Redis, sound and flawed.
package redis

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/redis"
)

func init() { recipe.Register(recipes...) }

// All returns the Redis protocols.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

const folder = "protocols/redis/"

var recipes = []recipe.Recipe{
	{
		Protocol: plain("redis-nx", newNX), Class: recipe.Sound, Source: folder + "nx.go",
		Summary: "SET NX PX with a random value, compared in a script before each renewal and release.",
	},
	{
		Protocol: fenced("redis-nx-fenced", newFenced), Class: recipe.Sound, Source: folder + "nx_fenced.go",
		Summary: "redis-nx with a fencing token from an INCR in the script that takes the key.",
	},
	{
		Protocol: plain("redis-reentrant", newReentrant), Class: recipe.Sound, Source: folder + "reentrant.go",
		Summary: "Redisson's design: a hash of hold counts, a watchdog that renews, and pub/sub to wake waiters.",
	},
	{
		Protocol: quorum("redlock"), Class: recipe.Sound, Source: folder + "redlock.go",
		Summary: "The key on a majority of five independent servers, valid for the TTL less elapsed time and drift.",
	},
	{
		Protocol: versioned(quorum("redlock-versioned")), Class: recipe.Sound, Source: folder + "redlock.go",
		Summary: "redlock, which can give no token, with a resource that rejects a write if the value has changed since it was read.",
	},
	{
		Protocol: plain("redis-clock-owner", newClockOwner), Class: recipe.Flawed, Source: folder + "clock_owner.go",
		Summary: "The owner's value is a thread name and the wall clock's millisecond, which two nodes can share.",
		Breaks:  checker.Lease, Under: []sim.FaultKind{sim.Pause, sim.Skew},
	},
	{
		Protocol: plain("redis-get-del", newGetDel), Class: recipe.Flawed, Source: folder + "get_del.go",
		Summary: "Release is a GET and then a DEL, and the key can change hands between them.",
		Breaks:  checker.Lease, Under: []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: plain("redis-setnx-expire", newSetNXExpire), Class: recipe.Flawed, Source: folder + "setnx_expire.go",
		Summary: "The key and its expiry are two commands, so a crash between them leaves the key for ever.",
		Breaks:  checker.Progress, Under: []sim.FaultKind{sim.Crash},
	},
	{
		Protocol: fenced("redis-late-token", newLateToken), Class: recipe.Flawed, Source: folder + "late_token.go",
		Summary: "The token comes from an INCR after the SET, so a stale holder can draw the highest.",
		Breaks:  checker.Token, Under: []sim.FaultKind{sim.Pause},
	},
}

var everyFault = sim.ClientFaults(sim.Jump, sim.Stall, sim.Restart, sim.Failover)

// plain is a lock on one server. Its key is lost early when that server's clock
// jumps, when it restarts without persistence, and when a replica that lags takes over.
func plain[L sim.Lock](name string, open func(*sim.Node) L) sim.Protocol {
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server.Server()},
		Open:            func(n *sim.Node) (sim.Lock, error) { return open(n), nil },
		ReliableRelease: true,
		Promises:        sim.Promises{checker.Lease: sim.ClientFaults(sim.Stall), checker.Progress: everyFault},
	}
}

// fenced adds a token. Its counter has no expiry, so it survives a jump, but it
// is lost along with the key in a restart or a failover.
func fenced(name string, open func(*sim.Node) *nx) sim.Protocol {
	p := plain(name, open)
	p.Fence = sim.FenceTokens
	p.Promises[checker.Token] = sim.ClientFaults(sim.Stall, sim.Jump)
	p.Promises[checker.Data] = sim.ClientFaults(sim.Stall, sim.Jump)
	return p
}

func quorum(name string) sim.Protocol {
	p := plain(name, newRedlock)
	p.Servers = slices.Repeat(p.Servers, redlockServers)
	p.ReliableRelease = false // a majority of answers does not say who held
	return p
}

// versioned protects the data without any help from the lock.
func versioned(p sim.Protocol) sim.Protocol {
	p.Fence = sim.FenceVersions
	p.Promises[checker.Data] = everyFault
	return p
}
