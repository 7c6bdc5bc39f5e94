package driver

import (
	"time"

	"github.com/locksim/locksim/internal/trace"
)

// A Decoding is a Driver that can read its own wire protocol.
type Decoding interface {
	// NewDecoder returns the decoder for one connection.
	NewDecoder() trace.Decoder
}

// An Inspector is a Server whose state can be read on simulated time, if its Spec has Inspect.
// The scheduler calls both methods, when every goroutine of the case is blocked. They must not
// wait for simulated time to pass, and may be called in the middle of a restart, a stall or a failover.
type Inspector interface {
	// Inspect returns what each member holds now. It is called after each step of the server.
	// The lock must not notice: a case gives the same history with it and without.
	Inspect() ([]Member, error)
	// Remove removes an entry as an operator would, so that its watchers hear of it. It may return
	// before that is done. It is not called for an entry that has a Conn: the engine ends that connection.
	Remove(trace.Entry) error
}

// A Member is one process of a server.
type Member struct {
	// Role is that of a trace.Role.
	Role string
	// Decides marks the one member whose entries are the server's: the only one, the primary or
	// the leader. None does while there is no such member.
	Decides bool
	// Shard is the part of the entries that it has, in a server that has several. Each has a member that Decides.
	Shard int
	// Entries has what clients have made, in any order, and none that has expired.
	// It is ignored if the member is down.
	Entries []Entry
	// Revision is the number of its latest write, if the server numbers them: see trace.Line.
	Revision int64
	// Working says that it has a request in hand, which may yet change its entries with no answer sent.
	Working bool
}

// An Entry is a trace.Entry as its server knows it. The engine sets Expires and Conn.
type Entry struct {
	trace.Entry
	// Expiring says that the server means to remove the entry after Left, which may be negative.
	Expiring bool
	Left     time.Duration
	// Client is set for an entry that ends with a connection. It is the End that Accept was given.
	// The engine then sets Session and Node too.
	Client End
}
