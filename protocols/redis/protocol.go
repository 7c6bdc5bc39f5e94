package redis

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/redis"
)

var everyFault = sim.ClientFaults(sim.Reject, sim.Evict, sim.Jump, sim.Stall, sim.Restart, sim.Failover)

// singleServer is a lock on one server. Its key is lost early when that server's clock
// jumps, when it restarts without persistence, and when a replica that lags takes over.
// It needs a server that evicts nothing, so it claims to survive a full memory, and fails on one whose settings let that take a key.
func singleServer[L sim.Lock](name string, open func(*sim.Node) L) sim.Protocol {
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server.Server()},
		Open:            func(n *sim.Node) (sim.Lock, error) { return open(n), nil },
		ReliableRelease: true,
		Promises: sim.Promises{
			checker.Lease: sim.ClientFaults(sim.Reject, sim.Evict, sim.Stall), checker.Notice: sim.ClientFaults(sim.Reject),
			checker.Progress: everyFault, checker.Handover: sim.ClientFaults(sim.Reject),
		},
	}
}

// withToken is singleServer with a fencing token. The counter has no expiry, so it
// survives a jump, but it is lost along with the key in a restart or a failover.
func withToken[L sim.Lock](name string, open func(*sim.Node) L) sim.Protocol {
	p := singleServer(name, open)
	p.Fence = sim.FenceTokens
	p.Promises[checker.Token] = sim.ClientFaults(sim.Reject, sim.Evict, sim.Stall, sim.Jump)
	p.Promises[checker.Data] = sim.ClientFaults(sim.Reject, sim.Evict, sim.Stall, sim.Jump)
	return p
}

// renewed declares that a lock on one server has a watchdog. The holder's deadline needs
// no server, so it is told of a loss under every fault: within a TTL, if the server lost the key.
func renewed(p sim.Protocol) sim.Protocol {
	p.Lease = sim.Renewed
	p.FineTTL = true
	p.Promises[checker.Notice] = everyFault
	p.Promises[checker.Retention] = sim.ClientFaults(sim.Reject, sim.Stall)
	p.Promises[checker.Handover] = sim.ClientFaults(sim.Reject, sim.Stall)
	return p
}

// threadOwnerProtocol has Redisson's lease, which its timeouts are made to fit. A second release would count as another.
func threadOwnerProtocol(name string) sim.Protocol {
	p := renewed(singleServer(name, newThreadOwner))
	p.TTL, p.FineTTL = watchdogTimeout, false
	p.ReleaseOnce = true
	return p
}

// redlockProtocol is a lock on five independent servers.
func redlockProtocol(name string) sim.Protocol {
	p := singleServer(name, newRedlock)
	p.Servers = slices.Repeat(p.Servers, redlockServers)
	p.ReliableRelease = false // a majority of answers does not say who held
	return p
}

// withVersions has the resource reject a write if the value has changed since it was
// read. That protects the data whatever the lock does.
func withVersions(p sim.Protocol) sim.Protocol {
	p.Fence = sim.FenceVersions
	p.Promises[checker.Data] = everyFault
	return p
}
