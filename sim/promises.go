package sim

import (
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// A FaultKind is a kind of fault. Its value is its name in files and flags.
type FaultKind = schedule.Kind

// The kinds of fault.
const (
	Pause     FaultKind = schedule.Pause     // a GC pause: the node does nothing, and its traffic waits
	Overrun   FaultKind = schedule.Overrun   // the work takes longer than the TTL
	Crash     FaultKind = schedule.Crash     // the node stops for good
	Skew      FaultKind = schedule.Skew      // the node's wall clock steps or drifts
	Jump      FaultKind = schedule.Jump      // a server's wall clock steps
	Delay     FaultKind = schedule.Delay     // one request or reply is held, then delivered
	Reset     FaultKind = schedule.Reset     // a connection breaks
	Partition FaultKind = schedule.Partition // a link is silent, or refuses connections, for a while
	Cancel    FaultKind = schedule.Cancel    // a context is cancelled during a call, or during the work
	Reject    FaultKind = schedule.Reject    // a server answers a node's requests with an error, such as busy or read-only
	Compact   FaultKind = schedule.Compact   // etcd discards the history that a watch starts from
	Evict     FaultKind = schedule.Evict     // other tenants fill the memory of a Redis whose settings let it evict keys
	Stall     FaultKind = schedule.Stall     // a server stops for a while
	Restart   FaultKind = schedule.Restart   // a server is killed and started again
	Failover  FaultKind = schedule.Failover  // a cluster loses its leader or primary
)

// ClientFaults returns Pause, Overrun, Crash, Skew, Delay, Reset, Partition and Cancel, followed
// by any that are given. The list never grows, so neither does a promise that is written with it.
func ClientFaults(and ...FaultKind) []FaultKind { return slices.Concat(schedule.ClientKinds(), and) }

// Promises say, for each property, which kinds of fault a protocol claims to
// survive. A case is inside a promise when every kind that fired is listed, so
// an empty list promises the property when nothing goes wrong, and a nil list
// does not promise it at all. A broken promise fails the test. Any other break
// is a pitfall, which is explained and is never a failure.
//
// A property that is left out has its default:
//
//	exclusion                 no faults
//	data                      no faults; ClientFaults(Reject, Compact, Evict) if the resource is fenced
//	lease, token, progress    ClientFaults(Reject, Compact, Evict)
//	notice                    the same as lease; if that is given, the ClientFaults in it
//	retention                 Overrun, if lease is promised under that
//	handover                  the same as progress; if that is given, the ClientFaults in it
//	deadline                  not promised
type Promises map[checker.Property][]FaultKind
