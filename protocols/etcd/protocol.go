package etcd

import (
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

// casProtocol is casLock, with the given steps.
func casProtocol(name string, fence sim.Fence, steps casSteps) sim.Protocol {
	fenced := fence != sim.Unfenced
	survives := sim.ClientFaults(sim.Reject, sim.Compact, sim.Stall, sim.Restart, sim.Failover)
	promises := sim.Promises{
		checker.Lease: survives, checker.Token: survives, checker.Progress: survives,
		checker.Handover: sim.ClientFaults(sim.Reject, sim.Compact),
	}
	if fenced {
		promises[checker.Data] = survives
	}
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{etcd.Server()},
		ReliableRelease: true,
		Fence:           fence,
		Promises:        promises,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := etcd.Client(n)
			if err != nil {
				return nil, err
			}
			return &casLock{node: n, client: client, key: key(n), fenced: fenced, casSteps: steps}, nil
		},
	}
}

// mutexProtocol is the library's Mutex. It promises deadline, since Lock takes a context.
func mutexProtocol(name string, fence sim.Fence) sim.Protocol {
	p := sessionProtocol(name, func(k sessionKeeper) sim.Lock {
		return &mutexLock{sessionKeeper: k, fenced: fence != sim.Unfenced}
	})
	p.Fence = fence
	p.Promises = sim.Promises{checker.Deadline: sim.ClientFaults()}
	return p
}

// electionProtocol is the library's Election.
func electionProtocol(name string) sim.Protocol {
	return sessionProtocol(name, func(k sessionKeeper) sim.Lock { return &electionLock{sessionKeeper: k} })
}

// sessionProtocol is a lock that is held for as long as its concurrency.Session lives.
func sessionProtocol(name string, newLock func(sessionKeeper) sim.Lock) sim.Protocol {
	return sim.Protocol{
		Name:    name,
		Servers: []sim.Server{etcd.Server()},
		Lease:   sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := etcd.Client(n)
			if err != nil {
				return nil, err
			}
			return newLock(sessionKeeper{node: n, client: client}), nil
		},
	}
}

// key is the lock's key, or the prefix of its waiters' keys.
func key(n *sim.Node) string { return "/locks/" + n.LockName() }

// seconds rounds up, since etcd's leases are in whole seconds.
func seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
