package decide

import (
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// Settle is how long a release, or a message that a fault held up, may take to reach the server.
const Settle = 250 * time.Millisecond

// A handover decides that property for one lock.
type handover struct {
	*holds.Lock
	// acquires has every acquire but the re-entries, and releases every release. Both are sorted by call.
	acquires, releases []int
	// ttl is the longest that any acquire asks for. sessions says that the lock lives on sessions.
	ttl      time.Duration
	sessions bool
	// busy has the times in which the lock may be held, or a fault is in force, or something is left behind.
	busy []holds.Span
	// troubles is sorted by time.
	troubles []trouble
}

// Handover finds the first call that a free lock refused, or kept waiting. That is the
// answer's Op, and Other is any earlier call that may have left something in the way.
//
// A refusal is wrong only if nothing outside the history explains it. So a lock is
// checked only if it has a probe, by which a history says that it has every call and
// every fault, and only if it gives a TTL, from which the bounds are worked out:
//
//	A acquire at 0 ttl 30   A release at 1 done   B acquire at 2 no ttl 30   P probe at 40
//	=> handover broken
//
//	A acquire at 0 ttl 30   A release at 1 done   B acquire at 2 no ttl 30
//	=> handover n/a
//
// Nothing is checked if nobody asked for the lock while it was free:
//
//	A partition [0, 50]   B acquire at 1 ttl 30   B release at 2 done   P probe at 40
//	=> handover n/a
func Handover(l *holds.Lock) Answer {
	if len(l.Probes) == 0 {
		return Answer{}
	}
	h := &handover{Lock: l}
	h.gatherCalls()
	if h.ttl == 0 {
		return Answer{}
	}
	h.gatherHolds()
	h.gatherFaults()
	h.gatherAbandoned()
	h.sortTroubles()
	var answer Answer
	idle := gaps(h.busy, h.End)
	askedWhileIdle := newOverlaps(idle)
	if slices.ContainsFunc(h.acquires, func(i int) bool { return askedWhileIdle.count(h.out(i)) > 0 }) {
		answer.Status = Holds
	}
	answer.keepEarliestBreak(h.newcomers())
	answer.keepEarliestBreak(h.waiters(idle))
	if answer.Status == Broken {
		answer.Other = h.suspect(answer.At)
	}
	return answer
}

func (h *handover) gatherCalls() {
	for n := range h.Holds {
		hold := &h.Holds[n]
		if hold.Acquire != holds.None {
			h.acquires = append(h.acquires, hold.Acquire)
		}
		for _, i := range hold.Later {
			if h.Ops[i].Kind == history.Release {
				h.releases = append(h.releases, i)
			}
		}
	}
	for _, i := range h.Refusals {
		hold := h.HoldOf(i)
		reenters := hold != nil && h.Granted(hold) && h.Compare(hold.Acquire, i) < 0
		if !reenters {
			h.acquires = append(h.acquires, i)
		}
	}
	slices.SortFunc(h.acquires, h.Compare)
	slices.SortFunc(h.releases, h.Compare)
	for _, i := range h.acquires {
		h.ttl = max(h.ttl, holds.TTL(&h.Ops[i]))
		h.sessions = h.sessions || h.Ops[i].SessionTTL != 0
	}
}

// out is the time for which a call was out. A crash ends it.
func (h *handover) out(i int) holds.Span {
	op := &h.Ops[i]
	return holds.Span{From: op.Call, To: min(op.Return, h.CrashDuring(op))}
}

// later is d after t, or history.Never if t is.
func later(t, d time.Duration) time.Duration { return min(t, history.Never-d) + d }

// patience is how long a waiter may take to find a free lock: it may poll.
func (h *handover) patience() time.Duration { return max(10*time.Second, h.ttl/2) }

// prompt is how long a newcomer's first try may take.
func (h *handover) prompt() time.Duration { return max(2*time.Second, h.ttl/4) }

// waiters finds the first acquire or release that was out for too long while the lock
// was not busy. It is enough that somebody gets the lock, whoever has waited longest.
//
//	A acquire at 0 ttl 30   B acquire [0, 17] ttl 30   A release at 1 done   P probe at 20
//	=> handover broken
//
//	A acquire at 0 ttl 30   B acquire [0, 17] ttl 30   A release at 1 done   C acquire at 8 ttl 30   C release at 9 done   P probe at 20
//	=> handover ok
//
//	A acquire at 0 ttl 30   A release [1, never]   P probe at 20
//	=> handover broken
func (h *handover) waiters(all []holds.Span) (answer Answer) {
	// With only the gaps that are too long, a call that spans a million of the others costs nothing.
	idle := slices.DeleteFunc(h.forgetCleaned(h.allowances(all)), func(g gap) bool { return g.To <= later(g.From, g.allowed) })
	for _, i := range slices.Concat(h.acquires, h.releases) {
		out := h.out(i)
		if min(out.To, h.End)-out.From <= h.patience() {
			continue
		}
		n := sort.Search(len(idle), func(n int) bool { return idle[n].To > out.From })
		for ; n < len(idle) && idle[n].From < out.To; n++ {
			wait := holds.Span{From: max(out.From, idle[n].From), To: min(out.To, idle[n].To)}
			if wait.To-wait.From > idle[n].allowed {
				a := tooLong(i, wait, idle[n].allowed)
				a.Troubled = a.Allowed > h.patience()
				answer.keepEarliestBreak(a)
				break
			}
		}
	}
	return answer
}

func tooLong(op int, wait holds.Span, allowed time.Duration) Answer {
	a := impossible(wait.From, op, holds.None)
	a.Wait, a.Allowed = wait, allowed
	return a
}

// gaps returns, in order, the times up to end that no span covers.
func gaps(spans []holds.Span, end time.Duration) []holds.Span {
	var found []holds.Span
	from := -history.Never
	for _, s := range slices.SortedFunc(slices.Values(spans), holds.Span.Compare) {
		if s.From > from {
			found = append(found, holds.Span{From: from, To: min(s.From, end)})
		}
		from = max(from, s.To)
	}
	if from < end {
		found = append(found, holds.Span{From: from, To: end})
	}
	return found
}

// newcomers finds the first acquire that had a clean lock to itself, on a node that no
// fault had disrupted, and was refused or was not granted promptly.
//
//	A acquire at 0 ttl 30   A release at 1 done   B acquire [2, 12] ttl 30   P probe at 20
//	=> handover broken
//
// A hold on another name is no excuse:
//
//	A acquire at 0 ttl 30 lock a   B acquire at 2 no ttl 30 lock b   P probe at 20 lock b
//	=> handover broken
func (h *handover) newcomers() Answer {
	claims, unclean := newOverlaps(slices.Concat(h.busy, h.claims())), newOverlaps(h.unclean())
	for _, i := range h.acquires {
		op, out := &h.Ops[i], h.out(i)
		out.To = min(out.To, h.End)
		slow := out.To-out.From > h.prompt()
		if !slow && !refused(op) {
			continue
		}
		try := holds.Span{From: op.Call, To: min(out.To, op.Call+h.prompt())}
		const itself = 1
		if claims.count(try) > itself || unclean.count(try) > 0 || h.Disrupted(op) {
			continue
		}
		a := tooLong(i, out, 0)
		a.FirstTry = true
		if slow {
			a.Allowed = h.prompt()
		}
		return a
	}
	return Answer{}
}

// refused reports whether the lock said no to an acquire whose caller was still waiting.
func refused(acquire *history.Op) bool {
	gaveUp := acquire.Deadline != 0 && acquire.Deadline <= acquire.Return
	return acquire.Outcome == history.No && !gaveUp
}

// claims returns the time for which each acquire and release may have stood in another's
// way. A fair lock may keep the place of a client that it has refused, and so refuse the next:
//
//	A acquire at 0 ttl 30   B acquire at 1 no ttl 30   A release at 2 done   C acquire at 3 no ttl 30   P probe at 20
//	=> handover ok
func (h *handover) claims() []holds.Span {
	var spans []holds.Span
	next := map[string]time.Duration{} // the call of each client's next acquire
	for _, i := range slices.Backward(h.acquires) {
		op, out := &h.Ops[i], h.out(i)
		if op.Outcome != history.OK {
			place := later(out.To, h.patience())
			again, returns := next[op.Client]
			if returns {
				place = min(place, again-1)
			}
			out.To = max(out.To, place)
		}
		next[op.Client] = op.Call
		spans = append(spans, out)
	}
	for _, i := range h.releases {
		out := h.out(i)
		spans = append(spans, holds.Span{From: out.From, To: later(out.To, Settle)})
	}
	return spans
}

// overlaps counts the spans that meet a given one.
type overlaps struct{ starts, ends []time.Duration }

func newOverlaps(spans []holds.Span) overlaps {
	var o overlaps
	for _, s := range spans {
		o.starts, o.ends = append(o.starts, s.From), append(o.ends, s.To)
	}
	slices.Sort(o.starts)
	slices.Sort(o.ends)
	return o
}

func (o overlaps) count(s holds.Span) int {
	begun := sort.Search(len(o.starts), func(n int) bool { return o.starts[n] > s.To })
	over, _ := slices.BinarySearch(o.ends, s.From)
	return begun - over
}
