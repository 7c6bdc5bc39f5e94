package decide

import (
	"context"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/model"
)

// A history with more than maxWhole calls that may have had an effect is left to
// the sweeps: porcupine's memory grows with the square of the length.
const maxWhole = 10_000

// A search of a whole lock may take wholeSteps, and wholeStepsEach for each
// operation. An unknown outcome can double the steps that it takes to prove a
// break, so some searches would never end.
const (
	wholeSteps     = 100_000
	wholeStepsEach = 20
)

// A Whole gives porcupine all of one lock's operations, with the public models
// and no reduction, and so shares no reasoning with the sweeps. The zero Whole
// leaves every answer to them.
type Whole struct {
	lock    *holds.Lock
	history history.History
	// index has the index in lock.Ops of each of history's operations.
	index []int
	limit Budget
}

// Wholes returns a Whole for each of l's locks. No search exceeds limit.
func Wholes(l *holds.Index, limit Budget) []Whole {
	wholes := make([]Whole, len(l.Locks))
	size := 0
	for n, lock := range l.Locks {
		index := operationsOf(lock, maxWhole-size)
		size += len(index)
		if size > maxWhole {
			return make([]Whole, len(l.Locks))
		}
		ops := make([]history.Op, len(index))
		for k, i := range index {
			ops[k] = l.Ops[i]
		}
		wholes[n] = Whole{lock, history.History{Ops: ops}, index, limit}
	}
	return wholes
}

// operationsOf returns, in the history's order, all that the models read about
// l. It stops soon after it has found more than limit.
func operationsOf(l *holds.Lock, limit int) []int {
	var index []int
	clients := map[string]bool{}
	for n := 0; n < len(l.Holds) && len(index) <= limit; n++ {
		h := &l.Holds[n]
		index = append(index, h.Later...)
		if h.Acquire == holds.None {
			continue
		}
		index = append(index, h.Acquire)
		client := l.Ops[h.Acquire].Client
		if !clients[client] {
			clients[client] = true
			index = append(index, l.Expires(client)...)
		}
	}
	for n := 0; n < len(l.Accesses) && len(index) <= limit; n++ {
		index = append(index, l.Accesses[n].Op)
	}
	if l.HasTenures() {
		index = append(index, l.Faults...)
		for n := range l.Holds {
			if l.Granted(&l.Holds[n]) {
				index = append(index, l.Checks(&l.Holds[n])...)
			}
		}
	}
	slices.Sort(index)
	return index
}

// Exclusion decides the exclusion model, given the sweep's answer.
func (w Whole) Exclusion(ctx context.Context, swept Answer) Answer {
	return w.decide(ctx, model.Exclusion, swept, nil)
}

// Token decides the token model, given the sweep's answer.
func (w Whole) Token(ctx context.Context, swept Answer) Answer {
	return w.decide(ctx, model.Token, swept, nil)
}

// Notice decides the notice model, given the sweep's answer.
func (w Whole) Notice(ctx context.Context, swept Answer) Answer {
	return w.decide(ctx, model.Notice, swept, nil)
}

// Retention decides the retention model, given the sweep's answer.
func (w Whole) Retention(ctx context.Context, swept Answer) Answer {
	return w.decide(ctx, model.Retention, swept, nil)
}

// Lease decides the lease model, given the answer of leases.Alone.
func (w Whole) Lease(ctx context.Context, leases *Leases, swept Answer) Answer {
	return w.decide(ctx, model.Lease, swept, leases.blameAround)
}

// Joint decides the joint model, given the answer of leases.Joint.
func (w Whole) Joint(ctx context.Context, leases *Leases, swept Answer) Answer {
	a := w.decide(ctx, model.Joint, swept, leases.blameAround)
	a.Joint = a.Status == Broken
	return a
}

// Data decides the data model, given the sweep's answer.
func (w Whole) Data(ctx context.Context, swept Answer) Answer {
	return w.decide(ctx, model.Data, swept, func(stuck int) Answer {
		return impossible(w.lock.Ops[stuck].Return, stuck, holds.None)
	})
}

// decide returns porcupine's answer with the sweep's witness, or the sweep's
// answer if porcupine runs out of budget. Where the sweep gave up, witness makes
// one from the operation at which porcupine stuck. It is nil for a sweep that
// never gives up.
func (w Whole) decide(ctx context.Context, m modelFunc, swept Answer, witness func(stuck int) Answer) Answer {
	if w.lock == nil || swept.Status == Disputed {
		return swept
	}
	definition, ops := m(w.history)
	if len(ops) == 0 {
		return swept
	}
	budget := Budget{Steps: min(w.limit.Steps, wholeSteps+wholeStepsEach*int64(len(ops))), Memory: w.limit.Memory}
	status := budget.Search(ctx, definition, ops)
	answer := swept
	switch {
	case status == Undecided:
		return swept
	case swept.Status == Undecided && status == Broken:
		answer = witness(w.index[stuckAt(definition, ops)])
	case swept.Status == Undecided:
		answer = Answer{Status: Holds}
	case (status == Broken) != (swept.Status == Broken):
		return Answer{Status: Disputed}
	}
	answer.Porcupine = true
	return answer
}
