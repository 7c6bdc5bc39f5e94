package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

const (
	// pollInterval is how often a group that is not whole is looked at.
	pollInterval = time.Second
	// formingLimit and healingLimit bound the wait for a group to be whole at its start, and after a
	// fault. Sentinels whose election has failed wait for six minutes by default.
	formingLimit, healingLimit = 30 * time.Second, 9 * time.Minute
)

// A group is a user's deployment on simulated time: new processes for each case, which
// find one another, replicate and fail over as they would in production.
//
// Its methods that run beside the scheduler wake only by sleep, and so never at once with anything else.
type group struct {
	release
	settings settings
	shape    shape
	slot     int
	durable  bool

	env   driver.Env
	nodes []*node
	// primaries has, for each shard, the node that last became its primary, or to which that has yielded.
	primaries []*node
	// written is the node that a client last wrote to, or nil.
	written *node
}

// A shape is a way to lay a group out.
type shape interface {
	// members returns the name of each, and its shard, which is -1 for a sentinel. The first of a shard starts as its primary.
	members() (names []string, shards []int)
	// files returns those that a node starts with. Its configName is only what the shape adds.
	files(n *node) map[string]string
	// doubt says what a node has yet to agree to, beyond replication. It is empty if there is nothing.
	doubt(n *node, c *control) (string, error)
}

func (d installed) prepareGroup(ctx context.Context, r release, spec driver.Spec) (driver.Server, error) {
	g := &group{release: r, settings: d.settings, shape: managed{replicated: spec.Cluster}, slot: spec.Slot, durable: spec.Durable}
	if d.topology != "" {
		g.shape = topologies[d.topology]
	}
	names, shards := g.shape.members()
	for i, name := range names {
		entry, err := hosts.Get(ctx, hostKey{spec.Slot, i}, newHost)
		if err != nil {
			return nil, err
		}
		n := &node{host: entry.Process, entry: entry, group: g, index: i, name: name, shard: shards[i]}
		g.nodes = append(g.nodes, n)
		if n.shard == len(g.primaries) {
			g.primaries, n.primary = append(g.primaries, n), true
		}
	}
	if d.topology != "" {
		return exposed{g}, nil
	}
	return behindOneAddress{g}, nil
}

// Begin implements driver.Server.
func (g *group) Begin(env driver.Env) error {
	g.env = env
	for _, n := range g.nodes {
		n.entry.Hold()
	}
	for _, n := range g.nodes {
		files := g.shape.files(n)
		files[configName] = g.config(n) + files[configName]
		if err := n.install(files); err != nil {
			return err
		}
	}
	if err := g.start(g.nodes); err != nil {
		return err
	}
	if len(g.nodes) == 1 {
		return nil
	}
	return g.awaitWhole(formingLimit, "did not form")
}

// config returns the settings that a node has in any shape.
func (g *group) config(n *node) string {
	config := fmt.Sprintf("bind 127.0.0.1\nport %d\nprotected-mode no\njemalloc-bg-thread no\n", port)
	if n.isSentinel() {
		return config
	}
	// A sync with no disk first waits five seconds for more replicas.
	config += fmt.Sprintf("replica-announce-ip %s\nrepl-diskless-sync no\n", n.ip())
	return config + g.settings.persistence(g.durable) + g.settings.ofServers().String()
}

// start starts those of some nodes that are down.
func (g *group) start(nodes []*node) error {
	nodes = slices.DeleteFunc(slices.Clone(nodes), (*node).up)
	for _, n := range nodes {
		if err := n.launch(); err != nil {
			return err
		}
	}
	for _, n := range nodes {
		if err := n.awaitStart(); err != nil {
			return err
		}
	}
	return nil
}

// Finish implements driver.Server.
func (g *group) Finish() error {
	for _, n := range g.nodes {
		if n.up() {
			_ = n.running.SignalGroup(syscall.SIGKILL) // so that they all end at once
		}
	}
	for _, n := range g.nodes {
		n.kill()
		n.entry.Release()
	}
	return nil
}

var errAbandoned = errors.New("the case has failed")

// sleep returns in a turn of the scheduler's, d from now.
func (g *group) sleep(d time.Duration) error {
	turn := make(chan struct{})
	g.env.After(d, func() error {
		close(turn)
		return nil
	})
	select {
	case <-turn:
		return nil
	case <-time.After(d + time.Millisecond):
		return errAbandoned
	}
}

// awaitWhole waits for at most limit. failure says what it means if that is not enough.
func (g *group) awaitWhole(limit time.Duration, failure string) error {
	for waited := time.Duration(0); ; {
		n, doubt, err := g.doubt()
		switch {
		case doubt == "" || err != nil:
			return err
		case !n.up() || n.stalled(): // another fault is in force
		case waited >= limit:
			return n.explain(fmt.Errorf("its group %s in %v of simulated time: %s", failure, limit, doubt))
		default:
			waited += pollInterval
		}
		if err := g.sleep(pollInterval); err != nil {
			return err
		}
	}
}

// doubt returns a node by which the group is not whole, and why not. That is empty if the group is whole.
func (g *group) doubt() (n *node, doubt string, err error) {
	i := slices.IndexFunc(g.nodes, func(n *node) bool { return !n.up() || n.stalled() })
	if i >= 0 {
		return g.nodes[i], "it is not running", nil
	}
	for _, n := range g.nodes {
		err := n.visit(func(c *control) (err error) {
			doubt, err = n.replicationDoubt(c)
			if doubt == "" && err == nil {
				doubt, err = g.shape.doubt(n, c)
			}
			return err
		})
		if doubt != "" || err != nil {
			return n, doubt, err
		}
	}
	return nil, "", nil
}

// replicationDoubt says how a node falls short of its part in its shard, if it does.
func (n *node) replicationDoubt(c *control) (string, error) {
	if n.isSentinel() {
		return "", nil
	}
	status, err := readInfo(c, "replication")
	primary := n.group.primaries[n.shard]
	online := strings.Count(string(status), "state=online")
	follows := status.field("master_host") == primary.ip() && status.field("master_link_status") == "up"
	switch {
	case n == primary && online < len(n.group.replicasOf(n.shard)):
		return fmt.Sprintf("it has %d replicas online", online), err
	case n != primary && !follows:
		return "it does not follow " + primary.name, err
	}
	return "", err
}

// replicasOf returns the nodes of a shard but its primary.
func (g *group) replicasOf(shard int) []*node {
	return slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.shard != shard || n == g.primaries[shard] })
}

// followPrimary is the setting by which a node that starts as a replica finds its primary.
func (n *node) followPrimary() string {
	if n.primary {
		return ""
	}
	return fmt.Sprintf("replicaof %s %d\n", n.group.primaries[n.shard].ip(), port)
}

// id is a node's name in Sentinel and in Cluster: forty hexadecimal digits.
func (n *node) id() string { return strings.Repeat(fmt.Sprintf("%x", n.index+1), 40) }
