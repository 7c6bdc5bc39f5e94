// Package schedule describes a case: who runs, with what client options, and what goes
// wrong. It generates, checks and simplifies schedules.
package schedule

import (
	"slices"
	"time"
)

// A Schedule is one case. A field that is left at zero has its default, which
// its comment gives after the semicolon.
//
// sim exports this type and Fault by alias, so they have no methods, and a
// field once added stays.
type Schedule struct {
	Seed     uint64          // seeds latencies, randomness and the order of goroutines
	Clients  int             // the number of nodes; 2, or as many as there are Names
	Names    []string        // the nodes' names; A, B, C and so on
	Workers  int             // workers on each node; 1
	Locks    []string        // the lock names, which the rounds take in turn; "lock", or two accounts for a transfer
	Workload string          // what the protected resource stands for; "counter"
	Cluster  bool            // run the servers' clustered form, which a failover implies
	TTL      time.Duration   // 30s
	TTLs     []time.Duration // each node's own TTL, where they differ; TTL for all
	Rounds   int             // how many times each worker takes the lock; 1
	Work     time.Duration   // between a worker's read and its write; 200ms, or a tenth of a shorter TTL
	Think    time.Duration   // between a worker's rounds; 100ms
	Patience time.Duration   // the acquire timeout, that of Acquire's context; five TTLs
	Vary     bool            // jitter: each work and think lasts a random part of its length
	Together bool            // simultaneous start: the workers make their first call at the same instant
	NoRenew  bool            // the workers do not renew
	Recheck  bool            // the workers renew just before they write, and write only if that succeeds
	Reenter  bool            // the workers take a re-entrant lock twice
	Shared   bool            // two rounds in three only read, under a shared lock if there is one
	Linger   bool            // a worker that has lost the lock finishes its work before it releases
	OnWake   WakePolicy      // what a holder does first when it wakes from a pause; "check"
	OnError  ErrorPolicy     // what a worker does after a call with an unknown outcome; "retry"
	Faults   []Fault
	Runtime  Runtime // the Go runtime that the case needs; the patched one where there is one

	// These two are the deployment. A protocol whose servers have their own overrides them.
	Topology     string   // how the servers are laid out, such as "sentinel"; one address each
	ServerConfig []string // the servers' settings, each in its own format: one for all, or one for each; locksim's
}

// Topologies lists the topologies that some server has.
var Topologies = []string{"sentinel", "cluster"}

// A Runtime is a build of Go's runtime.
type Runtime string

// The runtimes.
const (
	Patched Runtime = "patched" // a node's goroutines have its clock, stop with it, and run in the seed's order
	Stock   Runtime = "stock"
)

// NeedsPatch reports whether only the patched runtime can play f.
func NeedsPatch(f Fault) bool { return f.Point != 0 || f.Zone != 0 }

// A Fault is one thing that goes wrong. It is armed when Client reaches At for the
// Visit-th time in Round or any later round, waits for After, then for the Message-th request of
// that call or the Point-th point of its node, and strikes once.
type Fault struct {
	Kind    Kind
	Client  string        // the node; a server's fault needs one only for At
	At      Anchor        // its default depends on Kind
	Round   int           // from 1
	After   time.Duration // a wait between At and the strike
	Message int           // from 1; a delay or a reset always waits for a request
	For     time.Duration // how long it lasts; one and a half TTLs
	By      time.Duration // the step of a skew or a jump; one and a half TTLs
	Drift   float64       // a skew's rate: 0.5 gains half a second each second
	Mode    Mode          // the kind's variant; the first in its list
	Servers []int         // the servers struck, or whose links are; all for a link's fault, the first for a server's
	Link    Link          // the link struck; the resource's at a read or a write, and otherwise the lock's
	Point   int           // from 1: a pause begins at that clock read or wait in the node's own code
	Zone    time.Duration // a skew's time zone, east of UTC
	Visit   int           // from 1: which of the times that Client reaches At, counted from the start of Round
	Members []string      // in a topology, the members or roles struck; all for a link's fault, the primary for a server's
}

// An ErrorPolicy is what a worker does after an error.
type ErrorPolicy string

// The error policies. Each exposes different bugs: a retry can heal a leak, and an idle
// worker leaves it for the probe to find.
const (
	Retry ErrorPolicy = "retry" // make the same call again
	Reuse ErrorPolicy = "reuse" // go on to the next round with the same handle
	Idle  ErrorPolicy = "idle"  // do nothing more, and stay connected
)

// ErrorPolicies lists the error policies.
var ErrorPolicies = []ErrorPolicy{Retry, Reuse, Idle}

// A WakePolicy is what a holder does first when it wakes from a pause. A program does
// not know that it was paused, so it goes on with whatever came next.
type WakePolicy string

// The wake policies. A lock that lacks the call is only checked.
const (
	Check   WakePolicy = "check"   // look at Until, Lost and Valid
	Renew   WakePolicy = "renew"   // call Renew, whatever they say
	Reenter WakePolicy = "reenter" // call Reenter, whatever they say, and give the inner hold up
)

// WakePolicies lists the wake policies.
var WakePolicies = []WakePolicy{Check, Renew, Reenter}

// An Anchor is a point in a worker's round.
type Anchor string

// The anchors, in the order in which a worker passes them.
const (
	AtStart       Anchor = "start" // of the case
	AtOpen        Anchor = "open"
	AtAcquire     Anchor = "acquire"
	AtWaiting     Anchor = "waiting" // an Acquire has been blocked for a while, or was refused
	AtGrant       Anchor = "after-grant"
	AtRead        Anchor = "read"
	AtWork        Anchor = "work"
	AtRenew       Anchor = "renew"
	AtBeforeWrite Anchor = "before-write" // after the worker's last look at Until and Lost
	AtWrite       Anchor = "write"
	AtRelease     Anchor = "release"
)

// Anchors lists the anchors.
var Anchors = []Anchor{AtStart, AtOpen, AtAcquire, AtWaiting, AtGrant, AtRead, AtWork, AtRenew, AtBeforeWrite, AtWrite, AtRelease}

// IsCall reports whether a is in a call, whose messages can be counted.
func IsCall(a Anchor) bool {
	return slices.Contains([]Anchor{AtOpen, AtAcquire, AtWaiting, AtRead, AtRenew, AtWrite, AtRelease}, a)
}

// CallsResource reports whether a is in a call to the resource, and not to the lock.
func CallsResource(a Anchor) bool { return a == AtRead || a == AtWrite }

// A Link says which of a node's links a fault strikes.
type Link string

// The links.
const (
	LockLink     Link = "lock"
	ResourceLink Link = "resource"
)

// Clone returns a copy of s that shares no memory with it.
func Clone(s Schedule) Schedule {
	s.Names, s.Locks, s.Faults = slices.Clone(s.Names), slices.Clone(s.Locks), slices.Clone(s.Faults)
	s.TTLs, s.ServerConfig = slices.Clone(s.TTLs), slices.Clone(s.ServerConfig)
	for i := range s.Faults {
		s.Faults[i].Servers = slices.Clone(s.Faults[i].Servers)
		s.Faults[i].Members = slices.Clone(s.Faults[i].Members)
	}
	return s
}
