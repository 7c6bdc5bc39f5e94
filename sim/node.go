package sim

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"time"

	"github.com/locksim/locksim/internal/engine"
)

// A Node is one client process, as seen by one of its workers for one lock
// name. Its methods are safe to call from any goroutine that the case started.
type Node engine.Node

func (n *Node) node() *engine.Node { return (*engine.Node)(n) }

// Addr is the address of Protocol.Servers[i], as host:port. It is unique to the
// node and the case, since libraries cache by address. It is all that a client
// needs: on the patched runtime Go's own dialer reaches it, and on the wall clock
// it is a real loopback port. On the stock runtime only Dial can reach it.
func (n *Node) Addr(i int) string { return n.node().Addr(i) }

// Addrs has the addresses from which a client finds Protocol.Servers[i] in a topology: those of the
// sentinels, or of a cluster's nodes. Addr is the first. They are the same for every node and case, and
// so are the addresses that those members tell of. Outside a topology it has Addr alone.
func (n *Node) Addrs(i int) []string { return n.node().Addrs(i) }

// Dial connects to an address from Addr through the simulated network. Give it
// to the client library as its dialer if the test must also run on the stock runtime.
func (n *Node) Dial(ctx context.Context, _, addr string) (net.Conn, error) {
	return n.node().Dial(ctx, addr)
}

// Name is the node's name, which no other node of the case has. On the patched runtime it is also its hostname.
func (n *Node) Name() string { return n.node().Name() }

// Worker is the worker's index within its node, from zero.
func (n *Node) Worker() int { return n.node().Worker() }

// LockName is the name of the lock to open.
func (n *Node) LockName() string { return n.node().LockName() }

// TTL is the lease, or session timeout, that the lock should ask for. Nodes may have different ones.
func (n *Node) TTL() time.Duration { return n.node().TTL() }

// Now is the node's wall clock, which skew moves, with no monotonic reading. On the
// patched runtime time.Now reads the same clock. A monotonic reading is always true.
func (n *Node) Now() time.Time { return n.node().Now() }

// Context ends when the node crashes or the case ends. Tie background work to it.
func (n *Node) Context() context.Context { return n.node().Context() }

// Logger returns a logger whose records are shown with a minimal failure, and
// dropped otherwise.
func (n *Node) Logger() *slog.Logger { return n.node().Logger() }

// Rand is a source of randomness seeded from the schedule, for owner values and
// jitter that replay.
func (n *Node) Rand() *rand.Rand { return n.node().Rand() }

// Cleanup has f called when the case ends, last in first out, after the node's
// connections have been broken. Its error is ignored.
func (n *Node) Cleanup(f func() error) { n.node().Cleanup(f) }

// PerNode returns the value that the node's workers share under key, such as a
// client or a session. The first to ask runs create while the others wait; if
// it fails, the next to ask tries again.
func PerNode[T any](n *Node, key string, create func() (T, error)) (T, error) {
	var value T
	return engine.PerNode(n.node(), fmt.Sprintf("%T/%s", &value, key), create)
}
