package redis

import (
	"errors"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
)

// Inspect implements driver.Inspector.
func (g *group) Inspect() (members []driver.Member, err error) {
	for _, n := range g.nodes {
		m := driver.Member{Role: n.role(), Shard: n.shard}
		if n.up() && !n.isSentinel() {
			if err := n.readKeys(); err != nil {
				return nil, err
			}
			m.Decides, m.Entries = n == g.primaries[n.shard], entriesOf(n.keys, n.now())
		}
		members = append(members, m)
	}
	return members, nil
}

func (n *node) role() string {
	switch {
	case !n.up():
		return trace.Down
	case n.isSentinel():
		return sentinelTopology
	case len(n.group.nodes) == 1:
		return ""
	case n.primary:
		return trace.Primary
	}
	return replicaRole
}

// readKeys brings n.keys up to date. It leaves them as they were if the node serves no reads, as while its cluster is down.
func (n *node) readKeys() error {
	if !n.changed || n.failed {
		return nil
	}
	n.changed = false
	return n.visit(func(c *control) error {
		if len(n.group.primaries) > 1 {
			if _, err := c.do("READONLY"); err != nil {
				return err
			}
		}
		now, elapsed := n.machine.Clock()
		keys, err := n.group.readKeys(c, n.earliest, now, func(wall time.Time) { n.machine.SetClock(wall, elapsed) })
		if err == nil {
			n.keys = keys
		}
		if errors.As(err, new(errorReply)) {
			return nil
		}
		return err
	})
}

// Remove implements driver.Inspector. It deletes the key on the primary that has it, if that can be done.
func (g *group) Remove(e trace.Entry) error {
	for _, n := range g.primaries {
		i := slices.IndexFunc(n.keys, func(k storedKey) bool { return entryName(k.db, k.key) == e.Name })
		if i < 0 || !n.up() {
			continue
		}
		n.command(func(c *control) error {
			_ = deleteKey(c, n.keys[i].db, n.keys[i].key) // the replay shows a key that has stayed
			return nil
		})
	}
	return nil
}
