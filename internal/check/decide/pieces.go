package decide

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// cut splits the holds into pieces that can be decided one by one. It cuts at an
// exclusive hold with one fixed place, which every other hold must come wholly before
// or wholly after. That hold goes into both pieces.
//
// It does not cut between two holds that may need the same expire, which each piece
// would then spend. So B is no place to cut in
//
//	A1 acquire at 0   B acquire at 3   B release at 4   A2 acquire at 5   A expire [1, 9]   C acquire at 10
//	=> lease broken
func (ls *Leases) cut(ordered bool) [][]hold {
	all := ls.byLatestStart()
	// earliestEnd[n] is the earliest that any of all[n:] can be over.
	earliestEnd := make([]time.Duration, len(all)+1)
	earliestEnd[len(all)] = history.Never
	lastUser := map[int]int{}
	for n := len(all) - 1; n >= 0; n-- {
		earliestEnd[n] = min(earliestEnd[n+1], all[n].earliestEnd())
		for _, x := range ls.expiresNeeded(&all[n]) {
			lastUser[x] = max(lastUser[x], n)
		}
	}
	var pieces [][]hold
	start, tied := 0, 0 // no cut may part all[tied] from the holds before it
	for n := range all {
		h := &all[n]
		precedesTheRest := earliestEnd[n+1] > h.latestStart
		if n > start && n > tied && precedesTheRest && ls.hasFixedPlace(h, ordered) {
			pieces = append(pieces, all[start:n+1])
			start = n
		}
		for _, x := range ls.expiresNeeded(h) {
			tied = max(tied, lastUser[x])
		}
	}
	return append(pieces, all[start:])
}

func (ls *Leases) byLatestStart() []hold {
	all := slices.Clone(ls.constraining)
	slices.SortFunc(all, func(a, b hold) int {
		return cmp.Or(cmp.Compare(a.latestStart, b.latestStart), cmp.Compare(a.id, b.id))
	})
	return all
}

// hasFixedPlace reports whether h is exclusive and must cover one known span. In an
// ordered sweep it must also have a token, to carry the order from piece to piece.
func (ls *Leases) hasFixedPlace(h *hold, ordered bool) bool {
	lacksToken := ordered && h.token == 0
	if h.shared || ls.IsSemaphore() || lacksToken || ls.overApproximate[h.id] || len(h.endings) != 1 {
		return false
	}
	return h.endings[0].earliestEnd > h.latestStart && h.endings[0].expire == holds.None
}

// expiresNeeded returns the expires that h may need in order to end.
func (ls *Leases) expiresNeeded(h *hold) []int {
	if ls.overApproximate[h.id] {
		return ls.expires[h.id]
	}
	var expires []int
	for _, e := range h.endings {
		if e.expire != holds.None {
			expires = append(expires, e.expire)
		}
	}
	return expires
}

// reduce copies the operations of some holds for porcupine, and says which hold each
// came from. Busy replies, and unknown acquires that led nowhere, are in no hold.
func (ls *Leases) reduce(chosen []*hold) (ops []history.Op, from []*hold) {
	seen := map[int]bool{}
	for _, h := range chosen {
		ops = append(ops, closeUnknowns(opsOf(ls.Lock, &ls.Holds[h.id]))...)
		for _, x := range ls.expires[h.id] {
			if !seen[x] {
				seen[x] = true
				ops = append(ops, ls.Ops[x])
			}
		}
		for len(from) < len(ops) {
			from = append(from, h)
		}
	}
	return ops, from
}

// closeUnknowns gives an end to the unknown operations of one hold, since each one
// left open doubles porcupine's search. An unknown acquire took effect by the hold's
// first success, and an unknown release does the most good straight after its last.
//
// The calls of a re-entered hold stay open, since no success shows that an unknown
// re-entry took effect. Here it did not:
//
//	A acquire at 0   A acquire [1, 2] unknown   A acquire [3, 4]   A release [4, 5]   A release at 6   B acquire at 7
//	=> lease ok
func closeUnknowns(ops []history.Op) []history.Op {
	firstSuccess, lastSuccess, entries := history.Never, -history.Never, 0
	for i := range ops {
		if holds.ProvesHeld(&ops[i]) {
			firstSuccess = min(firstSuccess, ops[i].Return)
			lastSuccess = max(lastSuccess, ops[i].Return)
		}
		if ops[i].Kind == history.Acquire {
			entries++
		}
	}
	kept := ops[:0]
	for _, op := range ops {
		switch {
		case op.Outcome != history.Unknown:
		case op.Kind == history.Renew:
			continue
		case entries > 1:
		case op.Kind == history.Acquire:
			op.Outcome, op.Return, op.Token = history.OK, max(op.Call, firstSuccess), 0
		case op.Kind == history.Release:
			op.Outcome, op.Return = history.Done, max(op.Call, lastSuccess)
		}
		kept = append(kept, op)
	}
	return kept
}

// searchPiece has porcupine decide a piece.
func (ls *Leases) searchPiece(ctx context.Context, b *Budget, piece []hold, ordered bool) Answer {
	if b.Steps <= 0 || int64(len(piece))*stateBytes*4 > b.Memory {
		return Answer{Status: Undecided}
	}
	ops, from := ls.reduce(pointers(piece))
	m, steps := leaseModel(ordered)(history.History{Ops: ops})
	status := b.Search(ctx, m, steps)
	if status != Broken {
		return Answer{Status: status}
	}
	// The hold may be impossible by itself.
	stuck := from[stuckAt(m, steps)]
	ops, _ = ls.reduce([]*hold{stuck})
	m, steps = leaseModel(ordered)(history.History{Ops: ops})
	if secondOpinion().Search(ctx, m, steps) == Broken {
		return conflict(stuck.latestStart, &ls.Holds[stuck.id], nil)
	}
	return ls.blameNeighbours(piece, stuck)
}

// blameAround names the holds at which a search of the whole lock stuck: that of
// operation stuck or, if it has none, the last that had to start by its return.
func (ls *Leases) blameAround(stuck int) Answer {
	all, owner := ls.byLatestStart(), ls.HoldOf(stuck)
	n := slices.IndexFunc(all, func(h hold) bool { return &ls.Holds[h.id] == owner })
	if n < 0 {
		next := sort.Search(len(all), func(n int) bool { return all[n].latestStart > ls.Ops[stuck].Return })
		n = max(0, next-1)
	}
	return ls.blameNeighbours(all, &all[n])
}

// blameNeighbours names h and the conflicting hold next to it, for a search that got
// no further than h. piece is sorted by latestStart.
func (ls *Leases) blameNeighbours(piece []hold, h *hold) Answer {
	n := slices.IndexFunc(piece, func(other hold) bool { return other.id == h.id })
	for _, before := range slices.Backward(piece[:n]) {
		if h.conflicts(&before) {
			return conflict(h.latestStart, &ls.Holds[before.id], &ls.Holds[h.id])
		}
	}
	for _, after := range piece[n+1:] {
		if h.conflicts(&after) {
			return conflict(after.latestStart, &ls.Holds[h.id], &ls.Holds[after.id])
		}
	}
	return conflict(h.latestStart, &ls.Holds[h.id], nil)
}
