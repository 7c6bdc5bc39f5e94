package driver

import (
	"net"
	"time"
)

// A Layout is the members of a server in a topology, each of which has an address of its own.
type Layout struct {
	// Members has their names. Their order is that of Env.Connect and of Inspect.
	Members []string
	// Roles are the names that stand for whichever members have that role at the time. The first is the primary's.
	Roles []string
	// Seeds are the members that a client is told of, and from which it finds the rest.
	Seeds []int
}

// MemberAddress is where every node and every other member reaches a member of the server in a slot.
// Members tell clients of one another, so this cannot differ between nodes or cases, as other addresses do.
func MemberAddress(slot, member int) *net.TCPAddr {
	return &net.TCPAddr{IP: net.IPv4(127, 1, byte(slot), byte(member+1)), Port: 1}
}

// A Topology is a Server whose Traits have a Layout. Its Accept is never called.
type Topology interface {
	// AcceptAt is Accept for one member.
	AcceptAt(member int, client End) (End, error)
	// Select returns the members that some names or roles stand for now, or with none the primary.
	// Where there are several primaries, it is that of the lock with the given name.
	Select(names []string, lock string) Selection
	// AwaitWhole returns when the members are up, and agree on their roles. It runs on a goroutine of its own.
	AwaitWhole() error
}

// A Selection is some members of a Topology, as the target of a fault. Its methods are called as a Server's are.
type Selection interface {
	Restarter
	Staller
	Cluster
	Evicter
	// Members returns their places in the Layout, in order.
	Members() []int
	// Jump steps their wall clocks. The scheduler calls it.
	Jump(by time.Duration) error
}

// An Evicter is a Server whose Traits have Evict.
type Evicter interface {
	// Evict fills the server's memory, as other tenants would, and lets its own policy make room. The scheduler calls it.
	Evict() error
}
