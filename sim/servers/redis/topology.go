package redis

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
)

// The topologies.
const (
	sentinelTopology = "sentinel"
	clusterTopology  = "cluster"
)

// The roles by which a fault can name members.
const (
	thePrimary   = "primary"
	theReplicas  = "replicas"
	theSentinels = "sentinels"
)

// A topology is a shape whose members clients reach one by one.
type topology interface {
	shape
	layout() driver.Layout
}

var topologies = map[string]topology{sentinelTopology: sentinel{}, clusterTopology: cluster{}}

// exposed is a group in a topology. It implements driver.Topology.
type exposed struct{ *group }

func (exposed) Accept(string, driver.End) (driver.End, error) { return nil, driver.ErrRefused }

func (e exposed) AcceptAt(member int, client driver.End) (driver.End, error) {
	return e.nodes[member].accept(client)
}

func (e exposed) AwaitWhole() error {
	if err := e.sleep(0); err != nil {
		return err
	}
	return e.awaitWhole(healingLimit, "did not heal")
}

// Select takes the lock's shard to be the one that a client last wrote to. Before any has, it is that of the lock's name.
func (e exposed) Select(names []string, lock string) driver.Selection {
	shard := shardOf(lock) % len(e.primaries)
	if e.written != nil {
		shard = e.written.shard
	}
	if names == nil {
		names = []string{thePrimary}
	}
	s := selection{group: e.group}
	for _, n := range e.nodes {
		role := ""
		switch {
		case n.isSentinel():
			role = theSentinels
		case n == e.primaries[shard]:
			role = thePrimary
		case n.shard == shard:
			role = theReplicas
		}
		if slices.Contains(names, n.name) || slices.Contains(names, role) {
			s.nodes = append(s.nodes, n)
		}
	}
	return s
}
