package sim

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
)

// A Protocol is a lock, the servers that it needs and what it claims to survive.
// Only Servers and Open are required. For a lock in another language, see [Exec].
type Protocol struct {
	// Name names the lock in reports and saved seeds. [Check] defaults it to the
	// test's name.
	Name string
	// Servers are the real servers that the lock talks to. Node.Addr(i) is the
	// address of Servers[i].
	Servers []Server
	// Setup runs once before each case, with no faults, to create a schema or
	// the like.
	Setup func(n *Node) error
	// Open makes a handle. It runs once for each worker and lock name, at
	// staggered times. It may block, and other workers' calls then overlap it.
	// It is tried again if it fails.
	Open func(n *Node) (Lock, error)

	// TTL pins a TTL that is fixed in the lock's code. Otherwise each case has
	// its own, in whole seconds, which Open reads from Node.TTL. In some cases
	// the nodes have different ones.
	TTL time.Duration
	// FineTTL declares that the lock takes a TTL in milliseconds, so that some
	// cases have one that is not whole seconds, or is less than a second.
	FineTTL bool
	// Lease says how a hold ends when its holder does not end it.
	Lease Lease
	// ReliableRelease declares that Release returns nil only if the lock was
	// still held, and ErrNotHeld only if it was not, so both can be checked.
	ReliableRelease bool
	// ReleaseOnce declares that Release must not be called again after an error.
	ReleaseOnce bool
	// Workers is the most workers that a node may run. The default is one.
	Workers int
	// ShareHandle gives a node's workers one handle for each lock name, so that
	// their calls on it overlap.
	ShareHandle bool
	// Permits makes the lock a semaphore, which that many may hold at once: up to 16.
	// Its workers read the resource and do not write, so it can have no Fence,
	// Resource or AcquireAll.
	Permits int
	// AcquireAll is your routine for taking several locks. With it each round is
	// a transfer between two accounts, and locks has theirs: the payer's, and then
	// the payee's. It may acquire and release them in any order, and returns nil
	// once it holds them all. The worker releases whatever it holds afterwards.
	// An error that wraps ErrBusy has the worker try again.
	//
	// Clients that wait for one another's locks in a cycle, for more than half a
	// TTL, break progress.
	AcquireAll func(ctx context.Context, n *Node, locks []NamedLock) error

	// Fence is how the protected resource defends itself.
	Fence Fence
	// Resource opens your own protected resource, on one of Servers, in place
	// of the built-in one. It runs after each Open, and counts as fenced.
	Resource func(n *Node) (Resource, error)

	// Promises replaces the default promise of each property that it names.
	Promises Promises

	adapter *adapter // set by Exec
}

// A Server is a real server that locksim can run. The packages under
// sim/servers provide them.
type Server driver.Handle

// Configure returns a server that runs with your own settings, given as the text of its configuration file. They are
// saved with each failure. A setting that would break the simulation, or reach outside the
// server's folder, fails whatever is given the protocol. docs/deployments.md lists them.
func Configure(server Server, config string) Server {
	return Server(driver.Handle(server).Deploy(driver.Deployment{Config: config}))
}

// A Lease says how a hold ends when its holder does not end it.
type Lease int

// The kinds of lease.
const (
	Timed   Lease = iota // after a TTL
	Session              // when the server ends the holder's session
	// Renewed is Timed, for a lock that renews each hold by itself until it is
	// released. Grant.Until is then only the end of the first lease, and workers
	// go on past it. A Timed or a Session lock whose holders are seen to renew in the
	// background is held to the same promise, retention.
	Renewed
)

// A Fence is the built-in resource's defence against a stale holder.
type Fence int

// The fences.
const (
	// Unfenced accepts everything.
	Unfenced = Fence(engine.Unfenced)
	// FenceTokens rejects a token below the highest that it has seen, in a read or a write.
	FenceTokens = Fence(engine.FenceTokens)
	// FenceWrites is as FenceTokens, but counts only the tokens of writes, which is not enough.
	FenceWrites = Fence(engine.FenceWrites)
	// FenceVersions needs no token, and rejects a write if the value has changed since the writer read it.
	FenceVersions = Fence(engine.FenceVersions)
)
