// Package driver is the interface between the engine and a server. The engine owns
// time and the network; a Driver owns one kind of real server and nothing else.
package driver

import (
	"context"
	"time"
)

// Epoch is the wall-clock time at which every simulated case's servers begin.
// It is fixed so that histories do not depend on the date, later than the real
// clock because mariadbd spins when its clock is behind, and before 2038
// because MariaDB refuses later dates.
var Epoch = time.Date(2036, time.January, 1, 0, 0, 0, 0, time.UTC)

// A Driver finds and starts one kind of server.
type Driver interface {
	// Name is the server's name in messages, such as "redis".
	Name() string
	// Find returns the installed server's name and release, such as
	// "redis 7.0.15", without starting it. The error is a *MissingError if the
	// server, or something that it needs on this clock, is not there.
	Find(wall bool) (string, error)
	// Traits says which server faults apply.
	Traits() Traits
	// Prepare runs outside the bubble before each case. A driver starts its
	// child process on the first call for a Spec, and reuses it afterwards
	// unless it has died.
	Prepare(ctx context.Context, spec Spec) (Server, error)
}

// Traits are what is known of a server before it runs. A stall applies to every server.
type Traits struct {
	Jump     bool // its leases follow its wall clock; the Server is a Jumper
	Restart  bool // the Server is a Restarter
	Failover bool // it has a clustered form, whose Server is a Cluster
	Compact  bool // it keeps a history for its watches, and can discard that; the Server is a Compacter
	Evict    bool // its settings let it evict keys when its memory is full; the Server is an Evicter
	// OwnPersistence says that its settings decide what outlasts a restart, so that to forget is to lose power.
	OwnPersistence bool
	// Topologies are those that it can be deployed in, and Layout is that of the one that it is in, if any.
	Topologies []string
	Layout     Layout
	// Rejections has the modes of a reject that it has an error for, the most general first. See Rejecter.
	Rejections []string
	// ShortestLease is how long the server may keep a lease however short its TTL:
	// the least TTL that it grants, and the time between its scans for expired ones.
	ShortestLease time.Duration
	// Durability says what the server does before it answers a write, which
	// decides how it ranks in a benchmark.
	Durability string
	// SessionAdvice and TransactionAdvice name, in whole sentences, the settings that end the session,
	// or the open transaction, of a client that has gone without a word. They are empty for a server
	// whose locks need no setting for that.
	SessionAdvice, TransactionAdvice string
}

// A Spec says which form of a server a case needs.
type Spec struct {
	Slot     int  // the server's index in its protocol; each slot is a separate server
	Wall     bool // real time: a stock server with its own socket layer, and no bubble
	Cluster  bool // the clustered form
	Durable  bool // the case restarts this server and expects what it had persisted
	Sessions bool // the lock lives on sessions, so report each one that ends
	Inspect  bool // the case reads the server's state: see Inspector
}

// A Server is one server, or one cluster behind one address, for one case.
//
// Accept, the Ends that it returns and the functions given to Env.After are
// called one at a time by the scheduler. They must not wait for simulated time
// to pass, and on simulated time a child process must be quiet, with all its
// output sent, when they return. Every other method runs on a goroutine of its
// own and may sleep. Any error ends the case with no verdict.
type Server interface {
	// Begin makes the server empty and ready. On simulated time it is called
	// inside the bubble, and must end at the same instant in every case.
	Begin(env Env) error
	// Accept takes a new connection from the named node. What the server sends
	// to client travels back through the simulated network. It returns
	// ErrRefused to turn the connection away.
	Accept(node string, client End) (End, error)
	// Finish closes every connection and ends every goroutine that Begin
	// started. It is called even if Begin failed.
	Finish() error
}

// An End is one end of a connection, as seen by whoever sends to it.
type End interface {
	// Send hands over bytes. It does not keep the slice.
	Send(b []byte) error
	// Close says that the sender has gone.
	Close() error
}

// An Env is the simulated world as one server sees it. Its methods are safe to
// call from any goroutine, and never block.
type Env interface {
	// Now is the server's wall clock, with any jumps.
	Now() time.Time
	// Elapsed is the server's monotonic clock: the time since Begin was called.
	Elapsed() time.Duration
	// After has the scheduler call f once, d from now, or when the server's
	// stall ends. It is how a child process gets to run its own timers.
	After(d time.Duration, f func() error)
	// SessionEnded reports that a session opened by the named node has ended,
	// for whatever reason. The id is the one that a Grant would name, and
	// lastAlive is the Elapsed time at which it was last seen alive.
	SessionEnded(node string, id int64, lastAlive time.Duration)
	// Connect opens a connection between two members of a cluster through the
	// simulated network, and returns the End that member from sends to. Replies
	// arrive at near. The scheduler calls accept when the connection reaches
	// member to.
	Connect(from, to int, near End, accept func(back End) (End, error)) End
	// Cut silences both directions between two members for d.
	Cut(a, b int, d time.Duration)
	// Fail ends the case with no verdict, for a server that has died or that
	// was asked for something that cannot be simulated.
	Fail(err error)
}

// A Jumper is told when its wall clock has stepped. The scheduler calls it.
type Jumper interface {
	Jumped() error
}

// A SessionPoller sees sessions end from outside, and so a little late. The engine
// calls Poll before it closes the history, and by its return every session
// that has ended must have been reported.
type SessionPoller interface {
	Poll() error
}

// A Restarter can be killed and started again. The engine breaks the clients'
// connections before Kill, and refuses new ones until Start returns.
type Restarter interface {
	// Kill stops the server at once. With forget it comes back empty, which
	// only a server whose persistence is optional honours.
	Kill(forget bool) error
	Start() error
}

// A Staller stalls in its own way, such as a cluster that stalls its leader
// alone. For any other server the engine holds all its traffic and timers.
type Staller interface {
	// Stall returns when the stall, of length d, is over.
	Stall(d time.Duration) error
}

// A Cluster can lose its leader or primary.
type Cluster interface {
	// Failover takes the leader from its peers for d, by killing it or, with
	// isolate, by cutting it off while it still serves its clients. It returns
	// when the cluster is whole again.
	Failover(isolate bool, d time.Duration) error
}
