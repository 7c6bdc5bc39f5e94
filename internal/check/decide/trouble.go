package decide

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// A trouble is something that may have left a key, a row or a place in a queue on the
// server, or a client backing off. A lock that is only slow to recover from it keeps handover.
type trouble struct {
	at time.Duration
	// call is the acquire or the release, or holds.None for a fault.
	call int
	// node is empty for a server.
	node string
	// outage is how long a link or a server was out. A client's back-off grows with that.
	outage time.Duration
}

func (h *handover) addTrouble(t trouble) {
	h.troubles = append(h.troubles, t)
	h.busy = append(h.busy, holds.Span{From: t.at, To: t.at})
}

func (h *handover) sortTroubles() {
	slices.SortStableFunc(h.troubles, func(a, b trouble) int { return cmp.Compare(a.at, b.at) })
}

// gatherHolds makes the lock busy from each grant until its holder lets go or crashes.
// A release is clean, whatever it answers, unless something had gone wrong for its hold:
//
//	A acquire at 0 ttl 30   A release at 1 unknown   B acquire at 2 no ttl 30   P probe at 40
//	=> handover broken
//
//	A acquire at 0 ttl 30   A reset at 1   A release at 2 unknown   B acquire at 3 no ttl 30   P probe at 40
//	=> handover ok
//
// A release that the server rejected leaves the lock held until it expires:
//
//	A acquire at 0 ttl 30   A release [1, 2] unknown   A reject at 1   B acquire [3, 31] ttl 30   P probe at 40
//	=> handover ok
//
// A semaphore is busy only while every permit is held:
//
//	A acquire at 0 ttl 30 permits 2   B acquire at 1 no ttl 30   A release at 2 done   P probe at 40
//	=> handover broken
//
//	A acquire at 0 ttl 30 permits 2   B acquire at 1 ttl 30   C acquire at 2 no ttl 30   A release at 3 done   P probe at 40
//	=> handover ok
func (h *handover) gatherHolds() {
	held := make([]holds.Span, 0, len(h.Holds))
	for n := range h.Holds {
		hold := &h.Holds[n]
		if !h.Granted(hold) {
			continue
		}
		acquire := &h.Ops[hold.Acquire]
		end, last := h.CrashDuring(acquire), h.LetGo(hold)
		if last != holds.None {
			end = min(end, h.Ops[last].Call)
		}
		held = append(held, holds.Span{From: acquire.Return, To: max(end, acquire.Return)})
		troubled := last != holds.None && h.Ops[last].Kind == history.Stop
		for _, i := range hold.Later {
			troubled = troubled || h.inDoubt(&h.Ops[i], acquire)
			if h.Ops[i].Kind == history.Release {
				end = max(end, h.out(i).To)
				h.gatherCancelled(i)
			}
		}
		if troubled && end != history.Never {
			h.addTrouble(trouble{at: end, call: last, node: holds.Node(acquire)})
		}
	}
	if h.IsSemaphore() {
		held = holds.Crowded(held, h.Permits)
	}
	h.busy = append(h.busy, held...)
}

// gatherCancelled makes a release trouble as it returns, if it was cancelled. The lock may
// be held until the release is tried again, and no fault that disrupts accounts for that:
//
//	A acquire at 0 ttl 30   A release [1, 2] unknown   A cancel at 1   B acquire at 4 no ttl 30   A release at 5 done   P probe at 40
//	=> handover ok
func (h *handover) gatherCancelled(release int) {
	op, ended := &h.Ops[release], h.out(release).To
	if h.Cancelled(op) && ended != history.Never {
		h.addTrouble(trouble{at: ended, call: release, node: holds.Node(op)})
	}
}

// inDoubt reports whether one of a hold's later calls may have been kept from its work. A fault may have broken
// a connection long before, so it is only an ok that clears a release, and only of the faults before its hold:
//
//	A reset at 0   A acquire at 1 ttl 30   A release at 2 ok   B acquire at 3 no ttl 30   P probe at 40
//	=> handover broken
//
//	A reset at 0   A acquire at 1 ttl 30   A release at 2 done   B acquire at 3 no ttl 30   P probe at 40
//	=> handover ok
func (h *handover) inDoubt(op, acquire *history.Op) bool {
	switch {
	case op.Kind != history.Release:
		return op.Outcome == history.Unknown
	case op.Outcome == history.OK:
		return h.DisruptedSince(op, acquire.Call-Settle) || h.Cancelled(op)
	}
	return h.Disrupted(op) || h.Cancelled(op)
}

// gatherAbandoned adds the acquires that ended with no answer, or because their callers gave up.
//
//	A acquire [0, 1] unknown ttl 30   B acquire at 20 no ttl 30   P probe at 40
//	=> handover ok
func (h *handover) gatherAbandoned() {
	for _, i := range h.acquires {
		op := &h.Ops[i]
		if op.Outcome != history.OK && !refused(op) && h.out(i).To != history.Never {
			h.addTrouble(trouble{at: h.out(i).To, call: i, node: holds.Node(op)})
		}
	}
}

// gatherFaults makes the lock busy while any fault disrupts. A crash or a partition can
// leave a session open for as long as the server likes, so there it lasts until the node's
// last session has ended:
//
//	A acquire at 0 session_ttl 30   A crash at 1   B acquire [2, 200] session_ttl 30   A expire at 199   P probe at 201
//	=> handover ok
//
//	A acquire at 0 session_ttl 30   A crash at 1   B acquire [2, 200] session_ttl 30   A expire at 31   P probe at 201
//	=> handover broken
//
// A compact leaves nothing behind, so it is no excuse for a waiter that sleeps:
//
//	A acquire at 0 ttl 30   B acquire [1, 40] ttl 30   S compact at 2   A release at 3 done   P probe at 50
//	=> handover broken
func (h *handover) gatherFaults() {
	for _, i := range h.Faults {
		f := &h.Ops[i]
		if !holds.Disrupts(f) {
			continue
		}
		end := faultEnd(f)
		t := trouble{at: later(end, Settle), call: holds.None, node: holds.Node(f)}
		if f.Fault != history.FaultPause {
			t.outage = min(end, h.End) - f.Call
		}
		strandsSession := f.Fault == history.FaultCrash || f.Fault == history.FaultPartition
		if h.sessions && strandsSession {
			ended := h.LastExpire(t.node)
			if ended < f.Call {
				ended = history.Never
			}
			t.at = max(t.at, ended)
		}
		h.busy = append(h.busy, holds.Span{From: f.Call, To: t.at})
		h.addTrouble(t)
	}
}

// faultEnd is a fault's return. A node that is gone for good does not keep the lock busy for good:
//
//	A acquire at 0 ttl 30   A crash [1, never]   B acquire [2, 100] ttl 30   P probe at 101
//	=> handover broken
func faultEnd(f *history.Op) time.Duration {
	if f.Fault == history.FaultCrash && f.Return == history.Never && holds.Node(f) != "" {
		return f.Call
	}
	return f.Return
}

// A gap is a time in which the lock is not busy, and how long a call may be out in it.
type gap struct {
	holds.Span
	allowed time.Duration
}

// allowances returns how long a call may be out in each of idle. That is patience, and
// a TTL for each node or server that has had trouble, and the length of every outage.
// What was left behind may expire by a wrong clock, so with trouble and a changed clock there is no bound.
//
//	A acquire at 0 ttl 30   A crash at 1   B acquire [0, 46] ttl 30   P probe at 60
//	=> handover ok
//
//	A acquire at 0 ttl 30   A crash at 1   B acquire [0, 47] ttl 30   P probe at 60
//	=> handover broken
func (h *handover) allowances(idle []holds.Span) []gap {
	clockChanged := history.Never
	for _, i := range slices.Backward(h.Faults) {
		if h.Ops[i].Fault == history.FaultSkew || h.Ops[i].Fault == history.FaultJump {
			clockChanged = h.Ops[i].Call
		}
	}
	allowances := make([]gap, len(idle))
	allowed, troubled, rest := h.patience(), map[string]bool{}, h.troubles
	for n, s := range idle {
		for ; len(rest) > 0 && rest[0].at <= s.From; rest = rest[1:] {
			allowed = later(allowed, rest[0].outage)
			if !troubled[rest[0].node] {
				allowed, troubled[rest[0].node] = later(allowed, h.ttl), true
			}
		}
		allowances[n] = gap{s, allowed}
		if len(troubled) > 0 && clockChanged <= s.To {
			allowances[n].allowed = history.Never
		}
	}
	return allowances
}

// forgetCleaned allows only patience in a gap in which the lock is clean, and no node that a fault has disrupted asks for it:
//
//	A crash at 0   B acquire at 40 ttl 30   B release at 41 done   C acquire [41, 71] ttl 30   P probe at 80
//	=> handover broken
//
// A node that was disrupted may still be backing off, and a queue then holds up those behind it:
//
//	A reset at 0   B acquire at 40 ttl 30   A acquire [40, 70] ttl 30   B release at 41 done   C acquire [41, 71] ttl 30   A release at 70 done   P probe at 80
//	=> handover ok
func (h *handover) forgetCleaned(idle []gap) []gap {
	doubts := h.unclean()
	for _, i := range h.acquires {
		if h.Disrupted(&h.Ops[i]) {
			doubts = append(doubts, h.out(i))
		}
	}
	inDoubt := newOverlaps(doubts)
	for n, g := range idle {
		if inDoubt.count(g.Span) == 0 {
			idle[n].allowed = h.patience()
		}
	}
	return idle
}

// suspect returns the first call whose trouble had not been cleaned at a given time, or holds.None.
func (h *handover) suspect(at time.Duration) int {
	for k, s := range h.unclean() {
		if s.From <= at && at < s.To && h.troubles[k].call != holds.None {
			return h.troubles[k].call
		}
	}
	return holds.None
}

// unclean returns the time from each trouble until an exclusive grant shows that it left
// nothing in the way. That grant must have been asked for after the trouble, since a
// queue lets in whoever is ahead. A lease that has run out may need a newcomer to wait
// a TTL, so time alone cleans nothing:
//
//	A acquire at 0 ttl 30   A crash at 1   B acquire at 100 no ttl 30   P probe at 200
//	=> handover ok
//
//	A crash at 1   B acquire at 40 ttl 30   B release at 41 done   C acquire at 42 no ttl 30   P probe at 200
//	=> handover broken
//
// Nothing cleans a semaphore, since a grant says nothing of its other permits:
//
//	A acquire at 0 ttl 30 permits 2   A crash at 1   B acquire at 2 ttl 30   C acquire at 4 no ttl 30   B release at 5 done   P probe at 40
//	=> handover ok
func (h *handover) unclean() []holds.Span {
	// cleaned[n] is the first grant among acquires[n:].
	cleaned := make([]time.Duration, len(h.acquires)+1)
	cleaned[len(h.acquires)] = history.Never
	for n, i := range slices.Backward(h.acquires) {
		cleaned[n] = cleaned[n+1]
		if h.Ops[i].Outcome == history.OK && !h.Ops[i].Shared && !h.IsSemaphore() {
			cleaned[n] = min(cleaned[n], h.Ops[i].Return)
		}
	}
	spans := make([]holds.Span, len(h.troubles))
	for k, t := range h.troubles {
		next := sort.Search(len(h.acquires), func(n int) bool { return h.Ops[h.acquires[n]].Call > t.at })
		spans[k] = holds.Span{From: t.at, To: cleaned[next]}
	}
	return spans
}
