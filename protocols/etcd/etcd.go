// Package etcd holds the lock recipes for etcd, and adapters for the two locks
// in etcd's own client library.
package etcd

import (
	"context"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

// All returns this family's protocols: sound, flawed and library alike.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

func init() { recipe.Register(recipes...) }

var recipes = []recipe.Recipe{
	{
		Protocol: cas("etcd-cas", sim.Unfenced, (*casLock).deleteIfOurs),
		Summary:  "Puts a key on a lease if it is absent, and deletes it only if its value is still ours.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: cas("etcd-cas-fenced", sim.FenceTokens, (*casLock).deleteIfOurs),
		Summary:  "etcd-cas, with the key's revision as a fencing token.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: cas("etcd-blind-delete", sim.Unfenced, (*casLock).deleteBlindly),
		Summary:  "Release deletes the key without checking whose it is.",
		Source:   "protocols/etcd/blinddelete.go",
		Class:    recipe.Flawed,
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: cas("etcd-write-fence", sim.FenceWrites, (*casLock).deleteIfOurs),
		Summary:  "The resource checks tokens, but only writes raise its mark.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Flawed,
		Breaks:   checker.Data,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: mutex("etcd-concurrency", sim.Unfenced),
		Summary:  "The Mutex of etcd's own client: a queue of keys, each on its client's session.",
		Source:   "protocols/etcd/concurrency.go",
		Class:    recipe.Library,
	},
	{
		Protocol: mutex("etcd-concurrency-fenced", sim.FenceTokens),
		Summary:  "etcd-concurrency, with the revision at which it was granted as a fencing token.",
		Source:   "protocols/etcd/concurrency.go",
		Class:    recipe.Library,
	},
	{
		Protocol: onSession("etcd-election", func(k sessionKeeper) sim.Lock { return &electionLock{sessionKeeper: k} }),
		Summary:  "The Election of etcd's own client, whose leader holds the lock.",
		Source:   "protocols/etcd/election.go",
		Class:    recipe.Library,
	},
}

func cas(name string, fence sim.Fence, remove func(*casLock, context.Context) (bool, error)) sim.Protocol {
	fenced := fence != sim.Unfenced
	survives := sim.ClientFaults(sim.Stall, sim.Restart, sim.Failover)
	promises := sim.Promises{checker.Lease: survives, checker.Token: survives, checker.Progress: survives}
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
			return &casLock{node: n, client: client, key: key(n), fenced: fenced, remove: remove}, nil
		},
	}
}

func mutex(name string, fence sim.Fence) sim.Protocol {
	p := onSession(name, func(k sessionKeeper) sim.Lock { return &mutexLock{sessionKeeper: k, fenced: fence != sim.Unfenced} })
	p.Fence = fence
	p.Promises = sim.Promises{checker.Deadline: sim.ClientFaults()}
	return p
}

func onSession(name string, adapt func(sessionKeeper) sim.Lock) sim.Protocol {
	return sim.Protocol{
		Name:    name,
		Servers: []sim.Server{etcd.Server()},
		Lease:   sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := etcd.Client(n)
			if err != nil {
				return nil, err
			}
			return adapt(sessionKeeper{node: n, client: client}), nil
		},
	}
}

func key(n *sim.Node) string { return "/locks/" + n.LockName() }

// seconds rounds up, since etcd's leases are in whole seconds.
func seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
