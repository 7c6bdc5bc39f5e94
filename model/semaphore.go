package model

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// permits is how many may hold the lock that an acquire asks for.
func permits(acquire *history.Op) int { return max(acquire.Permits, 1) }

// freePermit evicts one holder of a semaphore that is full, by waiting its lease out, and reports whether there is then room:
//
//	A acquire at 0 until 30 permits 2   B acquire at 1 until 10   C acquire at 5 until 35
//	=> lease broken
//
//	A acquire at 0 until 30 permits 2   B acquire at 1 until 10   C acquire at 12 until 42
//	=> lease ok
//
// The server may choose any, and the history does not say which. It was not one with a call that has yet to succeed:
//
//	A acquire at 0 until 5 permits 2   B acquire at 1 until 10   C acquire at 12 until 42   A renew at 13 until 43
//	=> lease ok
//
//	A acquire at 0 until 5 permits 2   B acquire at 1 until 10   C acquire at 12 until 42   A renew at 13 until 43   B release at 14
//	=> lease broken
//
// Among the rest, the lease that ends first is the best choice: after any other, that one could be evicted with no further wait.
func (s *leases) freePermit(permits int) bool {
	if len(s.holders) < permits {
		return true
	}
	first := -1
	for n, h := range s.holders {
		endsSooner := first < 0 || h.expiry < s.holders[first].expiry
		if h.successes == 0 && endsSooner {
			first = n
		}
	}
	if first < 0 {
		return false
	}
	s.now = max(s.now, s.holders[first].expiry)
	s.holders = slices.Delete(s.holders, first, first+1)
	return true
}

// successes counts the later calls of a hold that could succeed only while it lasted.
func successes(h history.History, hold holds.Hold) (count int) {
	for _, i := range hold.Later {
		if holds.ProvesHeld(&h.Ops[i]) {
			count++
		}
	}
	return count
}
