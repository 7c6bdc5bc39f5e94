package redis

import (
	"fmt"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// managed is the shape of a group behind one address: a lone server or, for a failover, a primary and its replica.
type managed struct{ replicated bool }

func (m managed) members() (names []string, shards []int) {
	if m.replicated {
		return []string{"member-0", "member-1"}, []int{0, 0}
	}
	return []string{"server"}, []int{0}
}

func (managed) files(n *node) map[string]string {
	return map[string]string{configName: n.followPrimary()}
}

func (managed) doubt(*node, *control) (string, error) { return "", nil }

// behindOneAddress is a group whose clients always reach the primary, as those of a managed service do. Its faults are a server's.
type behindOneAddress struct{ *group }

func (b behindOneAddress) primary() selection { return selection{b.group, []*node{b.primaries[0]}} }

func (b behindOneAddress) Accept(_ string, client driver.End) (driver.End, error) {
	return b.primaries[0].accept(client)
}

func (b behindOneAddress) Jumped() error { return selection{b.group, b.nodes}.Jump(0) }

func (b behindOneAddress) Evict() error { return b.primary().Evict() }

func (b behindOneAddress) Kill(forget bool) error { return b.primary().Kill(forget) }

func (b behindOneAddress) Start() error { return b.primary().Start() }

// Failover promotes the replica after d, as the service would, and has the old primary follow it.
func (b behindOneAddress) Failover(isolate bool, d time.Duration) error {
	former := b.primary()
	old, next := former.nodes[0], b.replicasOf(0)[0]
	former.cut(d + time.Millisecond)
	if !isolate {
		if err := former.Kill(false); err != nil {
			return err
		}
	}
	if err := b.sleep(d); err != nil {
		return err
	}
	next.follow("NO", "ONE")
	for _, c := range old.clients {
		c.Break(syscall.ECONNRESET)
	}
	if err := b.start(former.nodes); err != nil {
		return err
	}
	old.follow(next.ip(), fmt.Sprint(port))
	return b.awaitWhole(healingLimit, "did not heal")
}

// follow gives a node REPLICAOF, which is to outlast a restart.
func (n *node) follow(host, port string) {
	n.command(func(c *control) error {
		_, err := c.do("REPLICAOF", host, port)
		if err == nil {
			_, err = c.do("CONFIG", "REWRITE")
		}
		return err
	})
}
