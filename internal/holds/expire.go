package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// expireList holds one client's expires, sorted by call.
type expireList struct {
	ops []int
	// latestEnd[n] is the latest End among ops[:n+1], for a binary search.
	latestEnd []time.Duration
}

func (l *Index) addExpire(i int) {
	op := &l.Ops[i]
	if op.Outcome == history.No {
		return
	}
	e := l.expires[op.Client]
	if e == nil {
		e = &expireList{}
		l.expires[op.Client] = e
	}
	end := End(op)
	l.lastExpire[Node(op)] = max(l.LastExpire(Node(op)), end)
	if len(e.latestEnd) > 0 {
		end = max(end, e.latestEnd[len(e.latestEnd)-1])
	}
	e.ops = append(e.ops, i)
	e.latestEnd = append(e.latestEnd, end)
}

// Expires returns the endings of a client's sessions, sorted by call.
func (l *Index) Expires(client string) []int {
	if e, ok := l.expires[client]; ok {
		return e.ops
	}
	return nil
}

// LastExpire is the latest time by which one of a node's sessions had ended, or -history.Never.
func (l *Index) LastExpire(node string) time.Duration {
	last, ok := l.lastExpire[node]
	if !ok {
		return -history.Never
	}
	return last
}

// PossibleExpires yields, by call, the expires that can end the hold that acquire
// made, and that began by limit. An expire cannot if it was over before the acquire
// was called, or if it names another session:
//
//	A expire at 1   A acquire at 2   B acquire at 3
//	=> lease broken
//
//	A acquire at 0 session s   A expire at 1 session t   B acquire at 2
//	=> lease broken
func (l *Index) PossibleExpires(acquire *history.Op, limit time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		e := l.expires[acquire.Client]
		if e == nil {
			return
		}
		first, _ := slices.BinarySearch(e.latestEnd, acquire.Call)
		for _, i := range e.ops[first:] {
			op := &l.Ops[i]
			if op.Call > limit {
				return
			}
			if End(op) >= acquire.Call && SameSession(op.Session, acquire.Session) && !yield(i) {
				return
			}
		}
	}
}

// expiry returns the expire that ended the session of h, which has an acquire, if
// that expire began by limit. Otherwise it returns None.
//
// It is the first that can have ended h, since a later one finds nothing left to end:
//
//	A acquire at 0   A expire at 10   A expire at 20   B acquire at 25   A release at 30 done
//	=> exclusion broken: Its session ended at 10.0s
//
// The exception is an expire that h outlived, if it may be of a session that the
// client had before the grant:
//
//	A acquire [0, 11]   A expire at 10   A renew at 12   A expire at 20   B acquire at 25
//	=> exclusion broken: Its session ended at 20.0s
func (l *Lock) expiry(h *Hold, limit time.Duration) int {
	acquire := &l.Ops[h.Acquire]
	for i := range l.PossibleExpires(acquire, limit) {
		x := &l.Ops[i]
		named := x.Session != "" && acquire.Session != ""
		ownSession := named || x.Call > End(acquire)
		certain := ownSession && x.Outcome != history.Unknown
		if certain || !l.outlived(h, x) {
			return i
		}
	}
	return None
}

// ExpireBeforeGrant returns the expire that ended h's session before h's client
// was told that it had the lock, or None.
func (l *Lock) ExpireBeforeGrant(h *Hold) int {
	if !l.Granted(h) {
		return None
	}
	acquire := &l.Ops[h.Acquire]
	for _, i := range l.Expires(acquire.Client) {
		x := &l.Ops[i]
		if x.Session != "" && x.Session == acquire.Session && End(x) < acquire.Call {
			return i
		}
	}
	i := l.expiry(h, acquire.Return)
	if i != None && End(&l.Ops[i]) < acquire.Return {
		return i
	}
	return None
}

// outlived reports whether one of h's later calls succeeded after x.
func (l *Lock) outlived(h *Hold, x *history.Op) bool {
	return slices.ContainsFunc(h.Later, func(i int) bool { return ProvesHeld(&l.Ops[i]) && l.Ops[i].Call > x.Return })
}

// SameSession reports whether two session names may mean the same session.
func SameSession(a, b string) bool { return a == b || a == "" || b == "" }
