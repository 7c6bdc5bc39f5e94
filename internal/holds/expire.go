package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// expiries holds one client's expires, sorted by call.
type expiries struct {
	ops []int
	// reach[n] is the latest end among ops[:n+1], for a binary search.
	reach []time.Duration
}

func (l *Index) addExpire(i int) {
	op := &l.Ops[i]
	if op.Outcome == history.No {
		return
	}
	e := l.expires[op.Client]
	if e == nil {
		e = &expiries{}
		l.expires[op.Client] = e
	}
	reach := End(op)
	if n := len(e.reach); n > 0 {
		reach = max(reach, e.reach[n-1])
	}
	e.ops, e.reach = append(e.ops, i), append(e.reach, reach)
}

// Expires returns the endings of a client's sessions, sorted by call.
func (l *Index) Expires(client string) []int {
	if e := l.expires[client]; e != nil {
		return e.ops
	}
	return nil
}

// Endings yields, by call, the expires that can end the hold that acquire made:
// those of its session that were not over before its call, and began by limit.
func (l *Index) Endings(acquire *history.Op, limit time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		e := l.expires[acquire.Client]
		if e == nil {
			return
		}
		first, _ := slices.BinarySearch(e.reach, acquire.Call)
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

// Expiry returns the expire that ended h, which has an acquire, if it began by
// limit. Otherwise it returns None. Stories and timelines both go by it.
//
// It is the first that can have ended h. The exception is one that h outlived,
// if it may be of a session that the client had before the grant:
//
//	A acquire [0, 10]   A expire at 5   A renew at 12, ok   A expire at 20
func (l *Lock) Expiry(h *Hold, limit time.Duration) int {
	acquire := &l.Ops[h.Acquire]
	for i := range l.Endings(acquire, limit) {
		x := &l.Ops[i]
		named := x.Session != "" && acquire.Session != ""
		certain := x.Outcome != history.Unknown && (named || x.Call > End(acquire))
		if certain || !l.outlived(h, x) {
			return i
		}
	}
	return None
}

// outlived reports whether one of h's later calls succeeded after x.
func (l *Lock) outlived(h *Hold, x *history.Op) bool {
	return slices.ContainsFunc(h.Later, func(i int) bool { return Proves(&l.Ops[i]) && l.Ops[i].Call > x.Return })
}

// SameSession reports whether two session names may mean the same session.
func SameSession(a, b string) bool { return a == b || a == "" || b == "" }
