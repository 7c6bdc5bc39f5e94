package zookeeper

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

// survived is every fault that applies.
func survived() []sim.FaultKind {
	return sim.ClientFaults(sim.Reject, sim.Stall, sim.Restart, sim.Failover)
}

// queueProtocol is the lock that newLock builds on a queue.
func queueProtocol(name string, newLock func(*queue) sim.Lock) sim.Protocol {
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server.Server()},
		Lease:           sim.Session,
		ReliableRelease: true,
		Promises: sim.Promises{
			checker.Lease: survived(), checker.Token: survived(), checker.Progress: survived(),
			checker.Notice: sim.ClientFaults(sim.Reject), checker.Handover: sim.ClientFaults(sim.Reject),
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			q, err := newQueue(n)
			if err != nil {
				return nil, err
			}
			return newLock(q), nil
		},
	}
}

func fencedProtocol(name string) sim.Protocol {
	p := queueProtocol(name, newFenced)
	p.Fence = sim.FenceTokens
	p.Promises[checker.Data] = survived()
	return p
}

func reentrantProtocol(name string) sim.Protocol {
	p := queueProtocol(name, newReentrant)
	p.ReliableRelease = false // the release of a re-entry does not ask the server
	return p
}

func twoLevelProtocol(name string) sim.Protocol {
	p := queueProtocol(name, newTwoLevel)
	p.Workers = 3
	return p
}

func libraryProtocol(name string) sim.Protocol {
	return sim.Protocol{Name: name, Servers: []sim.Server{server.Server()}, Lease: sim.Session, Open: openLibraryLock}
}
