package decide

import (
	"context"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// Leases decides the lease model for one lock, alone or joined with the tokens.
type Leases struct {
	*holds.Lock
	// constraining has the holds that constrain anything. A hold's id is its index in Holds.
	constraining []hold
	// expires has, by id, the expires that can touch a hold.
	expires map[int][]int
	// overApproximate has the ids of the holds whose endings allow more than the model does.
	overApproximate map[int]bool
}

// NewLeases works out each hold's endings. It stops early if ctx ends, and a
// decision under that ctx is then Undecided.
func NewLeases(ctx context.Context, l *holds.Lock) *Leases {
	ls := &Leases{
		Lock:            l,
		constraining:    make([]hold, 0, len(l.Holds)),
		expires:         map[int][]int{},
		overApproximate: map[int]bool{},
	}
	// Most holds have one ending, so they all take theirs from one buffer.
	buffer := make([]ending, 0, len(l.Holds)+8)
	longestShared := map[int]sharedHold{}
	for id := range l.Holds {
		if canceled(ctx, id) {
			break
		}
		h := &l.Holds[id]
		bounds, constrains := newHoldBounds(l, h, buffer)
		if !constrains {
			continue
		}
		buffer = bounds.endings[len(bounds.endings):]
		if cap(buffer) < 4 {
			buffer = make([]ending, 0, 256)
		}
		ls.constraining = append(ls.constraining, hold{
			id:          id,
			shared:      l.Shared(h),
			token:       l.Token(h),
			latestStart: bounds.latestStart.at,
			endings:     bounds.endings,
		})
		if len(bounds.expires) > 0 {
			ls.expires[id] = bounds.expires
		}
		if bounds.releases.overApproximate {
			ls.overApproximate[id] = true
		}
		if l.Shared(h) || l.IsSemaphore() {
			ls.markSharedExpires(longestShared, id, &bounds)
		}
	}
	return ls
}

// A sharedHold is the id of a shared hold, and how long it may have to stay in place.
type sharedHold struct {
	id    int
	until time.Duration
}

// markSharedExpires marks as overApproximate the shared holds, or permits, of one session that can
// be in place together when the session ends. One expire then ends them all, which
// endings cannot say:
//
//	A1 acquire at 0 shared   A2 acquire at 1 shared   A expire at 2   B acquire at 3
//	=> lease ok
//
// longest has, for each expire, the longest of the shared holds so far that it can touch.
func (ls *Leases) markSharedExpires(longest map[int]sharedHold, id int, bounds *holdBounds) {
	until := max(bounds.freeFrom, bounds.latestStart.at)
	for _, x := range bounds.expires {
		other, seen := longest[x]
		if seen && other.until >= ls.Ops[bounds.hold.Acquire].Call {
			ls.overApproximate[id] = true
			ls.overApproximate[other.id] = true
		}
		if !seen || until > other.until {
			longest[x] = sharedHold{id, until}
		}
	}
}

// Alone decides the lease model.
func (ls *Leases) Alone(ctx context.Context, b *Budget) Answer {
	return ls.decide(ctx, b, false)
}

// Joint decides the lease model with the holds in the order of their tokens. It
// is for a lock with one permit, whose leases and tokens each hold alone.
func (ls *Leases) Joint(ctx context.Context, b *Budget) Answer {
	a := ls.decide(ctx, b, true)
	a.Joint = a.Status == Broken
	return a
}

func leaseModel(ordered bool) modelFunc {
	if ordered {
		return model.Joint
	}
	return model.Lease
}

func (ls *Leases) decide(ctx context.Context, b *Budget, ordered bool) Answer {
	if ctx.Err() != nil {
		return Answer{Status: Undecided}
	}
	if len(ls.constraining) == 0 {
		return Answer{}
	}
	s := newSweep(ls.constraining, ordered, ls.Permits)
	status, failed := s.run(ctx)
	switch status {
	case Broken:
		evidence, _ := ls.reduce(s.evidence(failed))
		return confirm(ctx, ls.blamePlacement(s, failed), leaseModel(ordered), evidence)
	case Undecided:
		return Answer{Status: Undecided}
	}
	exact := len(ls.overApproximate) == 0 && len(contestedExpires(ls.constraining)) == 0
	if exact {
		return Answer{Status: Holds}
	}
	// The sweep allowed too much somewhere, so its pass does not count yet.
	for _, piece := range ls.cut(ordered) {
		a := ls.decidePiece(ctx, b, piece, ordered)
		if a.Status >= Broken {
			return a
		}
		status = max(status, a.Status)
	}
	return Answer{Status: status}
}

// blamePlacement names the holds that made placement n fail.
func (ls *Leases) blamePlacement(s *sweep, n int) Answer {
	p := &s.placements[n]
	failed, rival := &ls.Holds[p.id], s.rival(n)
	switch {
	case len(p.endings) == 0:
		bounds, _ := newHoldBounds(ls.Lock, failed, nil)
		return bounds.contradiction()
	case p.deadlineFrom != nil:
		return conflict(p.latestStart, &ls.Holds[p.deadlineFrom.id], failed)
	case rival != nil && ls.IsSemaphore():
		return ls.blameHolders(s, n)
	case rival != nil:
		return conflict(p.latestStart, &ls.Holds[rival.id], failed)
	}
	return conflict(p.latestStart, failed, nil)
}

// decidePiece decides a piece that the sweep has passed: by backtracking if its
// endings are exact and that finishes, and otherwise by porcupine.
func (ls *Leases) decidePiece(ctx context.Context, b *Budget, piece []hold, ordered bool) Answer {
	if slices.ContainsFunc(piece, func(h hold) bool { return ls.overApproximate[h.id] }) {
		return ls.searchPiece(ctx, b, piece, ordered)
	}
	contested := contestedExpires(piece)
	if len(contested) == 0 {
		return Answer{Status: Holds}
	}
	s := newSweep(piece, ordered, ls.Permits)
	status, furthest := s.runExactly(ctx, contested)
	switch status {
	case Holds:
		return Answer{Status: Holds}
	case Broken:
		evidence, _ := ls.reduce(pointers(piece))
		return confirm(ctx, ls.blameNeighbours(piece, s.placements[furthest].hold), leaseModel(ordered), evidence)
	}
	return ls.searchPiece(ctx, b, piece, ordered)
}

func pointers(piece []hold) []*hold {
	all := make([]*hold, len(piece))
	for n := range piece {
		all[n] = &piece[n]
	}
	return all
}
