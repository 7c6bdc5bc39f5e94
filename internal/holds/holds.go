// Package holds sorts a history by lock and by hold, and works out each hold's
// life: its re-entry depth, when its client believed in it, when its lease was
// live, and what ended it. The models, the checker, its explanations and the
// timelines all take those from here.
//
// # The histories in comments
//
// A subtle rule, here or in the models or the checker, comes with a small history
// that needs it, and after "=>" the verdict on that history. Times are in seconds:
// "[2, 5]" is a call and its return, "at 2" is both, and operations with no time
// come one after another. The outcome is ok unless another is given, or the call
// never returned. A1 and A2 are two grants of the client A, and a read or a write by
// a plain A names no grant. S is a server. "permits 2" on one acquire stands for all.
// Words after a colon are from the story of the break.
// The tests of package checker run every one of these histories.
package holds

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/history"
)

// None stands where an index into the operations has nothing to name.
const None = -1

// An Index is a history in order. Its ints are indices into Ops.
type Index struct {
	Ops []history.Op
	// Order has every operation, in the order of Compare.
	Order []int
	// Locks is sorted by name.
	Locks []*Lock
	// Faults is sorted by call.
	Faults []int
	// End is the last stamp in the history.
	End time.Duration

	expires    map[string]*expireList   // by client
	lastExpire map[string]time.Duration // by node
	nodes      map[string]*nodeFaults   // by node, with the servers' faults under ""
}

// A Lock is the part of a history that concerns one lock name.
type Lock struct {
	*Index
	Name string
	// Permits is how many exclusive holds may overlap: one, unless the lock is a semaphore.
	Permits int
	// Holds has one entry for each grant, sorted by first call. An attempt that
	// was refused, and did nothing else, has none.
	Holds []Hold
	// Accesses holds the reads and writes that may have taken effect, sorted by call.
	Accesses []Access
	// Turns is the highest Turn among Accesses.
	Turns int
	// Probes is sorted by call.
	Probes []int
	// Refusals holds the acquires that were refused, sorted by call.
	Refusals []int

	checks map[string][]int // by grant, sorted by call
	grants map[string]int
	calls  []grantOp
	// grantedInOrder is sortGranted, done once and only if it is needed.
	grantedInOrder func() []*Hold
	// permitsLost is findPermitsLost, likewise.
	permitsLost func() map[*Hold]time.Duration
}

// A grantOp is an operation, and the position in Holds of the hold that it belongs to.
type grantOp struct{ hold, op int }

// New sorts ops, which it keeps and does not change.
func New(ops []history.Op) *Index {
	l := &Index{
		Ops: ops, End: -history.Never,
		expires: map[string]*expireList{}, lastExpire: map[string]time.Duration{}, nodes: map[string]*nodeFaults{},
	}
	byName := l.makeLocks()
	l.Order = l.byCall()
	var lock *Lock
	for _, i := range l.Order {
		op := &ops[i]
		l.End = max(l.End, op.Call)
		if op.Return != history.Never {
			l.End = max(l.End, op.Return)
		}
		switch op.Kind {
		case history.Fault:
			l.addFault(i)
		case history.Expire:
			l.addExpire(i)
		default:
			if lock == nil || lock.Name != op.Lock {
				lock = byName[op.Lock]
			}
			lock.add(i)
		}
	}
	for _, lock := range l.Locks {
		lock.gatherHolds()
		lock.findBases()
		lock.grantedInOrder = sync.OnceValue(lock.sortGranted)
		lock.permitsLost = sync.OnceValue(lock.findPermitsLost)
	}
	return l
}

// makeLocks makes a Lock for each name, with room for its operations: in a long
// history, growing by appends would leave more garbage than there is data.
func (l *Index) makeLocks() map[string]*Lock {
	type size struct{ grants, calls, accesses int }
	sizes := map[string]*size{}
	for i := range l.Ops {
		op := &l.Ops[i]
		if op.Kind == history.Fault || op.Kind == history.Expire {
			continue
		}
		s := sizes[op.Lock]
		if s == nil {
			s = &size{}
			sizes[op.Lock] = s
		}
		switch {
		case IsAccess(op):
			s.accesses++
		case op.Kind != history.Acquire:
			s.calls++
		case op.Outcome != history.No:
			s.grants++
		}
	}
	byName := make(map[string]*Lock, len(sizes))
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		s := sizes[name]
		byName[name] = &Lock{
			Index: l, Name: name, Permits: 1, Accesses: make([]Access, 0, s.accesses), checks: map[string][]int{},
			grants: make(map[string]int, s.grants), calls: make([]grantOp, 0, s.grants+s.calls),
		}
		l.Locks = append(l.Locks, byName[name])
	}
	return byName
}

// byCall returns every index, in the order of Compare.
func (l *Index) byCall() []int {
	// The stamp is copied out because sorting a million wide Ops through their
	// indices spends its time on cache misses.
	type stamped struct {
		call time.Duration
		op   int
	}
	keys := make([]stamped, len(l.Ops))
	for i := range keys {
		keys[i] = stamped{l.Ops[i].Call, i}
	}
	slices.SortFunc(keys, func(a, b stamped) int {
		if a.call != b.call {
			return cmp.Compare(a.call, b.call)
		}
		return l.Compare(a.op, b.op)
	})
	order := make([]int, len(keys))
	for i, k := range keys {
		order[i] = k.op
	}
	return order
}

// Compare orders two operations by call. It breaks ties by what they say, so
// that the order of a file's lines changes no verdict.
//
// Between reads and writes the grant decides last, so that one turn's accesses keep
// their order whichever of them name the grant:
//
//	B write 1 at 0   A1 read 1 at 1   A1 write 2 at 2   A write 3 at 2   A read 3 at 3
//	=> data ok
func (l *Index) Compare(i, j int) int {
	a, b := &l.Ops[i], &l.Ops[j]
	if a.Call != b.Call {
		return cmp.Compare(a.Call, b.Call)
	}
	byEndAndKind := cmp.Or(cmp.Compare(End(a), End(b)), cmp.Compare(a.Kind, b.Kind))
	if byEndAndKind != 0 {
		return byEndAndKind
	}
	byContent := cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(b.Token, a.Token), cmp.Compare(a.Value, b.Value))
	if byContent != 0 && IsAccess(a) {
		return byContent
	}
	return cmp.Or(
		cmp.Compare(a.Grant, b.Grant),
		byContent,
		cmp.Compare(Claim(a), Claim(b)),
		cmp.Compare(a.Session, b.Session),
		cmp.Compare(i, j),
	)
}

func (l *Lock) add(i int) {
	op := &l.Ops[i]
	l.Permits = max(l.Permits, op.Permits)
	switch {
	case op.Kind == history.Probe:
		l.Probes = append(l.Probes, i)
	case IsAccess(op):
		l.addAccess(i)
	case op.Kind == history.Check:
		l.checks[op.Grant] = append(l.checks[op.Grant], i)
	case op.Kind == history.Acquire && op.Outcome == history.No:
		l.Refusals = append(l.Refusals, i)
	default:
		n, seen := l.grants[op.Grant]
		if !seen {
			n = len(l.grants)
			l.grants[op.Grant] = n
		}
		l.calls = append(l.calls, grantOp{n, i})
	}
}

// End is the latest time at which op can have taken effect. A call of unknown
// outcome may take effect long after its client gave up on it:
//
//	A acquire at 0   A release [1, 2] unknown   A renew at 3   B acquire at 4
//	=> lease ok
func End(op *history.Op) time.Duration {
	if op.Outcome == history.Unknown {
		return history.Never
	}
	return op.Return
}

// Claim is when the lease that an acquire or a renewal claims runs out. A TTL
// counts from the call, the earliest time at which the server can have started it:
//
//	A acquire [0, 5] ttl 10   B acquire at 11 ttl 10
//	=> lease ok
func Claim(op *history.Op) time.Duration {
	switch {
	case op.Until != 0:
		return op.Until
	case op.TTL != 0 && op.Call+op.TTL > op.Call:
		return op.Call + op.TTL
	}
	return history.Never
}

// TTL is the length of the lease or of the session that an acquire asks for, or zero if it does not say.
func TTL(op *history.Op) time.Duration {
	untilClaim := time.Duration(0)
	if op.Until != 0 && op.Until != history.Never {
		untilClaim = max(op.Until-op.Call, 0)
	}
	const longest = 365 * 24 * time.Hour // so that sums of TTLs cannot overflow
	return min(cmp.Or(op.SessionTTL, op.TTL, untilClaim), longest)
}

// Node is the process that made op, or that it struck.
func Node(op *history.Op) string { return cmp.Or(op.Node, op.Client) }
