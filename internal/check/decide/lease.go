package decide

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// Leases decides the lease model for one lock, alone or joined with the tokens.
type Leases struct {
	*holds.Lock
	// jobs has the holds that constrain anything. A job's id is its index in Holds.
	jobs []job
	// expires holds, by id, the expires that can touch a hold.
	expires map[int][]int
	// rough holds the ids of the jobs whose ways allow more than the model does.
	rough map[int]bool
}

// NewLeases works out each hold's ways. It stops early if ctx ends, and a
// decision under that ctx is then Undecided.
func NewLeases(ctx context.Context, l *holds.Lock) *Leases {
	ls := &Leases{Lock: l, jobs: make([]job, 0, len(l.Holds)), expires: map[int][]int{}, rough: map[int]bool{}}
	pool := make([]way, 0, len(l.Holds)+8)
	readers := map[int]reader{}
	for n := range l.Holds {
		if canceled(ctx, n) {
			break
		}
		t, matters := newTenure(l, &l.Holds[n], pool)
		if !matters {
			continue
		}
		j := job{id: n, token: l.Token(t.hold), due: t.due, ways: t.ways}
		if pool = t.ways[len(t.ways):]; cap(pool) < 4 {
			pool = make([]way, 0, 256)
		}
		j.shared = t.hold.Acquire != holds.None && l.Ops[t.hold.Acquire].Shared
		ls.jobs = append(ls.jobs, j)
		if len(t.expires) > 0 {
			ls.expires[n] = t.expires
		}
		if t.rough {
			ls.rough[n] = true
		}
		if j.shared {
			ls.noteReader(readers, n, &t)
		}
	}
	return ls
}

// A reader is the shared hold that lasts longest of those that an expire touches.
type reader struct {
	id      int
	horizon time.Duration
}

// noteReader marks as rough the shared holds of one session that can be in place
// together when it ends. The expire ends all of them at once, and ways cannot say so.
func (ls *Leases) noteReader(readers map[int]reader, id int, t *tenure) {
	horizon := max(t.horizon, t.due)
	for _, x := range t.expires {
		r, seen := readers[x]
		if seen && r.horizon >= ls.Ops[t.hold.Acquire].Call {
			ls.rough[id], ls.rough[r.id] = true, true
		}
		if !seen || horizon > r.horizon {
			readers[x] = reader{id, horizon}
		}
	}
}

// Alone decides the lease model.
func (ls *Leases) Alone(ctx context.Context, b *Budget) Answer {
	return ls.decide(ctx, b, false)
}

// Joint decides the lease model with the holds in the order of their tokens. It
// is for a lock whose leases and tokens each hold alone.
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
	if len(ls.jobs) == 0 {
		return Answer{}
	}
	s := newSweep(ls.jobs, ordered)
	status, n := s.run(ctx)
	if status == Broken {
		evidence, _ := ls.reduce(s.evidence(n))
		return confirm(ctx, ls.explain(s, n), leaseModel(ordered), evidence)
	}
	if status == Undecided || len(ls.rough) == 0 && len(contested(ls.jobs)) == 0 {
		return Answer{Status: status}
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

// explain names the holds that made turn n fail.
func (ls *Leases) explain(s *sweep, n int) Answer {
	t := &s.turns[n]
	hold := &ls.Holds[t.id]
	switch rival := s.rival(n); {
	case len(t.ways) == 0:
		tenure, _ := newTenure(ls.Lock, hold, nil)
		return tenure.contradiction()
	case t.hurry != nil:
		return clash(t.due, &ls.Holds[t.hurry.id], hold)
	case rival != nil:
		return clash(t.due, &ls.Holds[rival.id], hold)
	}
	return clash(t.due, hold, nil)
}

func (ls *Leases) decidePiece(ctx context.Context, b *Budget, piece []job, ordered bool) Answer {
	rough := false
	jobs := make([]*job, len(piece))
	for n := range piece {
		jobs[n] = &piece[n]
		rough = rough || ls.rough[piece[n].id]
	}
	if !rough {
		scarce := contested(piece)
		if len(scarce) == 0 {
			return Answer{Status: Holds}
		}
		s := newSweep(piece, ordered)
		switch status, n := s.runExactly(ctx, scarce); status {
		case Holds:
			return Answer{Status: Holds}
		case Broken:
			evidence, _ := ls.reduce(jobs)
			return confirm(ctx, ls.neighbours(piece, s.turns[n].job), leaseModel(ordered), evidence)
		}
	}
	return ls.searchPiece(ctx, b, piece, jobs, ordered)
}
