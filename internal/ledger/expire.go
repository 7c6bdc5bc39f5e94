package ledger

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

func (l *Ledger) addExpire(i int) {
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
func (l *Ledger) Expires(client string) []int {
	if e := l.expires[client]; e != nil {
		return e.ops
	}
	return nil
}

// Endings yields, by call, the expires that can end the hold that acquire made:
// those of its session that were not over before its call, and began by limit.
func (l *Ledger) Endings(acquire *history.Op, limit time.Duration) iter.Seq[int] {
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

// SameSession reports whether two session names may mean the same session.
func SameSession(a, b string) bool { return a == b || a == "" || b == "" }
