package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Lease lets nobody in, and puts no holder out, while a lease is certainly live.
//
// A server need not drop a hold as soon as its lease has run out, so a late renewal
// may succeed:
//
//	A acquire at 0 until 10   A renew at 15 until 25
//	=> lease ok
//
// Once the lock has gone to somebody else, no call of the old holder may succeed:
//
//	A acquire at 0 until 10   B acquire at 12 until 40   A release at 15
//	=> lease broken
//
// A release that is only "done" does not claim that it found the lock held:
//
//	A acquire at 0 until 10   B acquire at 12 until 40   A release at 15 done
//	=> lease ok
//
// A semaphore lets a client in beside its holders while it has a permit left.
func Lease(h history.History) (porcupine.Model, []porcupine.Operation) {
	return build(leases{now: -history.Never}, describeCall), leaseOperations(h)
}

func leaseOperations(h history.History) []porcupine.Operation {
	var ops operations
	for _, l := range holds.New(h.Ops).Locks {
		add := func(i int, in input) {
			in.Op, in.lock = &h.Ops[i], l.Name
			ops.add(i, in, in.Call, holds.End(in.Op))
		}
		seen := map[string]bool{}
		for _, hold := range l.Holds {
			if hold.Acquire != holds.None {
				add(hold.Acquire, input{successes: successes(h, hold)})
				client := h.Ops[hold.Acquire].Client
				if !seen[client] {
					seen[client] = true
					for _, i := range l.Expires(client) {
						add(i, input{})
					}
				}
			}
			for _, i := range hold.Later {
				if h.Ops[i].Kind != history.Stop {
					add(i, input{later: true})
				}
			}
		}
	}
	return ops.numbered()
}

// leases is the lock as its server must have seen it.
//
// It needs now because an unknown acquire may take effect at any time. Without now,
// C could evict A "at 150" and B evict C, and B's early grant would pass:
//
//	C acquire [0, never] until 100   A acquire [50, 52] until 150   B acquire [110, 112]
//	=> lease broken
type leases struct {
	now time.Duration
	// holders is sorted by grant.
	holders []holder
}

type holder struct {
	acquire *history.Op
	depth   int
	expiry  time.Duration
	// successes counts its calls that have yet to succeed.
	successes int
}

func (s leases) step(in *input) (leases, bool) {
	s = leases{max(s.now, in.Call), slices.Clone(s.holders)}
	ok := true
	switch {
	case in.Kind == history.Expire:
		s.holders = slices.DeleteFunc(s.holders, func(h holder) bool {
			return h.acquire.Client == in.Client && holds.SameSession(h.acquire.Session, in.Session)
		})
	case in.later:
		ok = s.use(in.Op)
	case permits(in.Op) > 1:
		ok = s.freePermit(in.Permits)
		s.enter(in)
	default:
		s.evictConflicting(in.Op)
		s.enter(in)
	}
	return s, ok && s.now <= holds.End(in.Op)
}

func (s *leases) find(grant string) (int, bool) {
	return slices.BinarySearchFunc(s.holders, grant, func(h holder, grant string) int { return cmp.Compare(h.acquire.Grant, grant) })
}

// evictConflicting waits out the leases of the holders that conflict with an acquire.
func (s *leases) evictConflicting(op *history.Op) {
	s.holders = slices.DeleteFunc(s.holders, func(h holder) bool {
		if h.acquire.Shared && op.Shared {
			return false
		}
		s.now = max(s.now, h.expiry)
		return true
	})
}

// enter makes a holder of a first acquire.
func (s *leases) enter(in *input) {
	at, _ := s.find(in.Grant)
	s.holders = slices.Insert(s.holders, at, holder{in.Op, 1, holds.Claim(in.Op), in.successes})
}

// use applies a re-entry, a renewal or a release.
//
// A refusal shows that the holder was put out, which has to wait for its lease:
//
//	A acquire at 0 until 30   A renew at 10 no
//	=> lease broken
//
// A renewal never shortens a lease that was promised:
//
//	A acquire at 0 until 30   A renew at 1 until 10   B acquire at 15 until 45
//	=> lease broken
//
// A re-entry of unknown outcome may have added to the depth:
//
//	A acquire at 0   A acquire [1, 2] unknown   A release at 3   A release at 4
//	=> lease ok
func (s *leases) use(op *history.Op) bool {
	at, found := s.find(op.Grant)
	if !found {
		return op.Outcome != history.OK
	}
	h := &s.holders[at]
	switch {
	case op.Outcome == history.No:
		s.now = max(s.now, h.expiry)
		h.depth = 0
	case op.Kind == history.Release:
		h.depth--
	case op.Kind == history.Acquire:
		h.depth++
	}
	if op.Outcome == history.OK {
		h.successes--
	}
	if op.Outcome == history.OK && op.Kind != history.Release {
		h.expiry = max(h.expiry, holds.Claim(op))
	}
	if h.depth == 0 {
		s.holders = slices.Delete(s.holders, at, at+1)
	}
	return true
}

func (s leases) equal(other leases) bool {
	return s.now == other.now && slices.Equal(s.holders, other.holders)
}

func (s leases) String() string {
	names := make([]string, len(s.holders))
	for i, h := range s.holders {
		names[i] = h.acquire.Client
		if h.depth > 1 {
			names[i] += fmt.Sprintf(" (%d times)", h.depth)
		}
		if h.expiry != history.Never {
			names[i] += fmt.Sprintf(" until %v", h.expiry)
		}
	}
	return "held by " + cmp.Or(strings.Join(names, ", "), "nobody")
}
