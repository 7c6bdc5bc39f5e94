// Package zookeeper holds the built-in locks that run on ZooKeeper.
package zookeeper

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

const folder = "protocols/zookeeper/"

var recipes = []recipe.Recipe{
	{
		Protocol: variant("zk-queue", plain),
		Summary:  "Each try creates an ephemeral sequential node, and watches the one ahead of it until it is first.",
		Source:   folder + "queue.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: variant("zk-queue-fenced", fenced, withFence),
		Summary:  "zk-queue, with the zxid that created the node as its fencing token.",
		Source:   folder + "queue.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: variant("zk-reentrant", newReentrant, func(p *sim.Protocol) { p.ReliableRelease = false }),
		Summary:  "zk-queue, with a count of the holder's re-entries, after Curator's mutex.",
		Source:   folder + "reentrant.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: variant("zk-rw", newReadWrite),
		Summary:  "Readers and writers share one line, and a reader waits only for the writers ahead of it, after Curator's read-write lock.",
		Source:   folder + "rw.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: variant("zk-two-level", newTwoLevel, func(p *sim.Protocol) { p.Workers = 3 }),
		Summary:  "A process's workers take turns at a local mutex in front of zk-queue.",
		Source:   folder + "twolevel.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: variant("zk-requeue", newRequeue),
		Summary:  "A woken waiter starts over with a new node, and queues behind its own old one.",
		Source:   folder + "requeue.go",
		Class:    recipe.Flawed,
		Breaks:   checker.Progress,
	},
	{
		Protocol: variant("zk-abandon", newAbandon),
		Summary:  "A try-lock that finds it is not first says no and leaves its node in line.",
		Source:   folder + "abandon.go",
		Class:    recipe.Flawed,
		Breaks:   checker.Progress,
	},
	{
		Protocol: variant("zk-private-path", privatePath),
		Summary:  "Each client adds its own name to the lock's path, so nobody ever waits.",
		Source:   folder + "privatepath.go",
		Class:    recipe.Flawed,
		Breaks:   checker.Exclusion,
	},
	{
		Protocol: sim.Protocol{Name: "go-zookeeper", Servers: []sim.Server{server.Server()}, Lease: sim.Session, Open: openLibraryLock},
		Summary:  "The Lock of github.com/go-zookeeper/zk, unmodified.",
		Source:   folder + "library.go",
		Class:    recipe.Library,
	},
}

func init() { recipe.Register(recipes...) }

// All returns the family's protocols: sound, flawed, and go-zookeeper's own lock.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

// survived is every fault but a jump, which does not apply.
func survived() []sim.FaultKind { return sim.ClientFaults(sim.Stall, sim.Restart, sim.Failover) }

// variant returns the protocol whose lock is build's variation on a queue.
func variant(name string, build func(*queue) sim.Lock, changes ...func(*sim.Protocol)) sim.Protocol {
	p := sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server.Server()},
		Lease:           sim.Session,
		ReliableRelease: true,
		Promises:        sim.Promises{checker.Lease: survived(), checker.Token: survived(), checker.Progress: survived()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			q, err := newQueue(n)
			if err != nil {
				return nil, err
			}
			return build(q), nil
		},
	}
	for _, change := range changes {
		change(&p)
	}
	return p
}

func withFence(p *sim.Protocol) {
	p.Fence = sim.FenceTokens
	p.Promises[checker.Data] = survived()
}
