package holds

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
)

// A Tenure is a granted hold, and how long it has to have lasted: no conflicting
// grant may take effect after the hold's own and before Until. The properties
// notice and retention differ only in how they work out Until.
type Tenure struct {
	Hold *Hold
	// Until is NoTenure if nothing is asked of the hold.
	Until time.Duration
	// Op is the operation on which Until rests, or None.
	Op int
	// Loss is an operation that by itself shows the hold to have ended before Until, or None.
	Loss int
	// Tested says that a tenure which is kept shows something about the lock.
	Tested bool
}

// NoTenure is the Until of a hold of which nothing is asked.
const NoTenure = -history.Never

// Checks returns the checks of h, which has an acquire, sorted by call.
func (l *Lock) Checks(h *Hold) []int { return l.checks[l.Ops[h.Acquire].Grant] }

// NoticeTenures returns a tenure for each granted hold: what the lock told its holder must have been true, but for the grace.
func (l *Lock) NoticeTenures() []Tenure { return l.tenures(l.noticeTenure) }

// RetentionTenures returns a tenure for each granted hold: one that is renewed must last while its holder is healthy.
func (l *Lock) RetentionTenures() []Tenure {
	ends := sessionEnds{Index: l.Index, byClient: map[string][]int{}}
	return l.tenures(func(h *Hold) Tenure { return l.retentionTenure(h, ends) })
}

// HasTenures reports whether the lock has a check or a renewed hold. If not, it has no tenures at all.
func (l *Lock) HasTenures() bool {
	renewed := func(h Hold) bool { return h.Acquire != None && l.Ops[h.Acquire].Renewed }
	return len(l.checks) > 0 || slices.ContainsFunc(l.Holds, renewed)
}

func (l *Lock) tenures(of func(*Hold) Tenure) []Tenure {
	if !l.HasTenures() {
		return nil
	}
	all := make([]Tenure, 0, len(l.Holds))
	for n := range l.Holds {
		if l.Granted(&l.Holds[n]) {
			all = append(all, of(&l.Holds[n]))
		}
	}
	return all
}

// NoticeGrace is the running time that a lock has in which to tell the holder that an acquire made.
// A library may look at its own deadline only once a second.
func NoticeGrace(acquire *history.Op) time.Duration {
	const longest = 2 * time.Second
	return min(cmp.Or(TTL(acquire)/2, longest), longest)
}

// noticeTenure goes back from h's last assurance by the grace. Time for which the
// holder was paused does not count:
//
//	A acquire at 0 ttl 30   A pause [1, 45]   B acquire at 31 ttl 30   B check at 31   A check at 45
//	=> notice ok
//
//	A acquire at 0 ttl 30   A pause [1, 45]   B acquire at 31 ttl 30   B check at 31   A check at 48
//	=> notice broken
func (l *Lock) noticeTenure(h *Hold) Tenure {
	t := Tenure{Hold: h, Until: NoTenure, Op: l.lastAssurance(h), Loss: None, Tested: len(l.Checks(h)) > 0}
	if t.Op != None {
		acquire := &l.Ops[h.Acquire]
		due := l.rewind(Node(acquire), AssuredAt(&l.Ops[t.Op]), NoticeGrace(acquire))
		t.Until = min(due, l.unseenSince(acquire, due))
	}
	return t
}

// AssuredAt is when an assurance was given: the call of a check, and the return of any other.
func AssuredAt(op *history.Op) time.Duration {
	if op.Kind == history.Check {
		return op.Call
	}
	return op.Return
}

// lastAssurance returns the last operation, up to h's release, by which the lock told
// h's holder that it held the lock. It returns None if there is none.
//
// A hold that has checks is assured by them alone, since a lock may grant a hold and
// call it lost in the same breath. A renewed hold that has none is assured by each of its
// successes, unless that came with a lease that was openly over:
//
//	A acquire [0, 45] ttl 30 renewed   B acquire at 31 ttl 30 renewed   B renew at 40 ttl 30   B renew at 50 ttl 30
//	=> notice broken
//
//	A acquire [0, 45] until 30 renewed   B acquire at 31 ttl 30 renewed   B renew at 50 ttl 30
//	=> notice n/a
func (l *Lock) lastAssurance(h *Hold) int {
	candidates := l.Checks(h)
	if len(candidates) == 0 && l.Ops[h.Acquire].Renewed {
		candidates = append([]int{h.Acquire}, h.Later...)
	}
	last, released := None, l.ReleasedAt(h)
	for _, i := range candidates {
		op := &l.Ops[i]
		openlyOver := op.Until != 0 && op.Until <= op.Return
		if !ProvesHeld(op) || op.Kind == history.Release || openlyOver || AssuredAt(op) > released {
			continue
		}
		if last == None || AssuredAt(op) > AssuredAt(&l.Ops[last]) {
			last = i
		}
	}
	return last
}

// ReleasedAt is the call of h's outermost release, or history.Never.
func (l *Lock) ReleasedAt(h *Hold) time.Duration {
	release := l.outermostRelease(h)
	if release == None {
		return history.Never
	}
	return l.Ops[release].Call
}

// unseenSince returns the start of the first fault whose effect a lock need not have
// seen by a given time, or history.Never. A server's fault can end any hold before its
// time, and a link's can end a session. Only a heartbeat that fails shows that, so
// the lock has one TTL:
//
//	A acquire at 0 session_ttl 30   A reset at 5   A expire at 5   B acquire at 6   B check at 6   A check at 30
//	=> notice ok
//
//	A acquire at 0 session_ttl 30   A reset at 5   A expire at 5   B acquire at 6   B check at 6   A check at 40
//	=> notice broken
//
// The TTL counts from the last moment at which the holder can have heard good news:
// the start of a reset or a partition, and the end of a delay or of a server's fault.
// The grant is such news too. A client that waited cannot tell how long a fault held
// its answer up, and so how old its session's last heartbeat is:
//
//	A acquire [0, 39] session_ttl 30   A pause [1, 39]   A expire at 42   B acquire at 42   B check at 42   A check at 46
//	=> notice ok
//
// A reset ends a session at once or not at all, so one that came before the acquire hides nothing:
//
//	A reset at 0   A acquire at 2 session_ttl 30   A pause [3, 45]   A expire at 33   B acquire at 34   B check at 34   A check at 49
//	=> notice broken
//
// A reject ends no session, and hides nothing, since the holder gets each error:
//
//	A acquire at 0 session_ttl 30   A reject [4, 6]   A expire at 5   B acquire at 6   B check at 6   A check at 30
//	=> notice broken
func (l *Lock) unseenSince(acquire *history.Op, at time.Duration) time.Duration {
	node := Node(acquire)
	ttlAgo := l.rewind(node, at, TTL(acquire))
	first := l.firstOnServer(max(ttlAgo, acquire.Call))
	if Claim(acquire) != history.Never {
		return first
	}
	delayed := l.firstEnding(node, max(ttlAgo, acquire.Call), history.FaultDelay, otherFault)
	reset := l.firstBeginning(node, max(ttlAgo, acquire.Call), history.FaultReset)
	cut := l.firstBeginning(node, ttlAgo, history.FaultPartition)
	heldUp := l.firstEnding(node, acquire.Call, history.FaultPause, history.FaultPartition)
	if heldUp > acquire.Return || acquire.Return < ttlAgo {
		heldUp = history.Never
	}
	return min(first, delayed, reset, cut, heldUp)
}

// MayLoseUnseen reports whether, by a given time, a fault had begun that gives the lock a
// further TTL in which to tell the holder that acquire made.
func (l *Lock) MayLoseUnseen(acquire *history.Op, by time.Duration) bool {
	return l.unseenSince(acquire, acquire.Call) <= by
}

// retentionTenure asks a renewed hold to last until its release, or its stop if it has
// no release, or until its holder is no longer healthy. The end of its session is no excuse:
//
//	A acquire at 0 session_ttl 30 renewed   A expire at 30   B acquire at 31   A release at 45 done
//	=> retention broken, lease ok
//
//	A acquire at 0 session_ttl 30 renewed   A partition [5, 45]   A expire at 35   B acquire at 36   A release at 45 done
//	=> retention n/a
func (l *Lock) retentionTenure(h *Hold, ends sessionEnds) Tenure {
	acquire := &l.Ops[h.Acquire]
	if !acquire.Renewed {
		return Tenure{Hold: h, Until: NoTenure, Op: None, Loss: None}
	}
	t := Tenure{Hold: h, Until: history.Never, Op: l.LetGo(h)}
	if t.Op != None {
		t.Until = l.Ops[t.Op].Call
	}
	healthy := l.healthyUntil(acquire)
	t.Until = min(t.Until, healthy)
	t.Loss = l.firstLoss(h, t, healthy, ends.of(acquire))
	t.Tested = min(t.Until, l.End) > acquire.Return+TTL(acquire)
	return t
}

// LetGo returns h's outermost release or, if it has none, its first stop. It may be None.
func (l *Lock) LetGo(h *Hold) int {
	release := l.outermostRelease(h)
	if release != None {
		return release
	}
	b, _ := l.Belief(h)
	return b.End
}

// healthyUntil is the start of the first fault that can keep a lock from renewing the
// hold that acquire made. A fault that ended up to a TTL before the acquire counts, since
// it may have left a session about to end. Work that runs long and a wrong clock are no
// excuse, and a reset is one only for a session, which it may end. A reject can strike the renewals:
//
//	A acquire at 0 ttl 30 renewed   A reject [5, 45]   A check at 31 no   A release at 46 done
//	=> retention n/a
func (l *Lock) healthyUntil(acquire *history.Op) time.Duration {
	kinds := []string{
		history.FaultPause, history.FaultCrash, history.FaultDelay, history.FaultPartition, history.FaultCancel,
		history.FaultReject, otherFault,
	}
	if Claim(acquire) == history.Never {
		kinds = append(kinds, history.FaultReset)
	}
	from := acquire.Call - TTL(acquire)
	return min(l.firstEnding(Node(acquire), from, kinds...), l.firstOnServer(from))
}

// firstLoss returns the first operation that shows, with no rival, that h ended within
// its tenure: a check or a call that was refused, or expire, which may be None.
//
//	A acquire at 0 ttl 30 renewed   A check at 31 no   A release at 45 done
//	=> retention broken
func (l *Lock) firstLoss(h *Hold, t Tenure, healthy time.Duration, expire int) int {
	first := None
	consider := func(i int, before time.Duration) {
		earliest := first == None || l.Ops[i].Return < l.Ops[first].Return
		if l.Ops[i].Return < before && earliest {
			first = i
		}
	}
	for _, i := range slices.Concat(l.Checks(h), h.Later) {
		switch {
		case l.Ops[i].Outcome != history.No || l.Ops[i].Kind == history.Stop:
		case i == t.Op:
			consider(i, healthy)
		default:
			consider(i, t.Until)
		}
	}
	if expire != None {
		consider(expire, t.Until)
	}
	return first
}

// sessionEnds finds the end of a session by its name.
type sessionEnds struct {
	*Index
	// byClient has the certain expires of each client asked about so far, by session and then by return.
	byClient map[string][]int
}

// of returns the first certain expire of the session that acquire names, among those
// that were not over before its call. It returns None if there is none.
func (s sessionEnds) of(acquire *history.Op) int {
	if acquire.Session == "" {
		return None
	}
	compare := func(i int, session string, at time.Duration) int {
		return cmp.Or(cmp.Compare(s.Ops[i].Session, session), cmp.Compare(s.Ops[i].Return, at))
	}
	ends, sorted := s.byClient[acquire.Client]
	if !sorted {
		ends = slices.DeleteFunc(slices.Clone(s.Expires(acquire.Client)), func(i int) bool { return s.Ops[i].Outcome == history.Unknown })
		slices.SortStableFunc(ends, func(i, j int) int { return compare(i, s.Ops[j].Session, s.Ops[j].Return) })
		s.byClient[acquire.Client] = ends
	}
	n := sort.Search(len(ends), func(n int) bool { return compare(ends[n], acquire.Session, acquire.Call) >= 0 })
	if n == len(ends) || s.Ops[ends[n]].Session != acquire.Session {
		return None
	}
	return ends[n]
}
