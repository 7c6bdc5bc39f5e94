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

// cut splits the jobs into pieces that can be decided one by one. It cuts at an
// anchor: an exclusive hold with one fixed place, which every other hold must
// come wholly before or wholly after. The anchor goes into both pieces.
func (ls *Leases) cut(ordered bool) [][]job {
	jobs := ls.byDue()
	// soonest[n] is the earliest that any of jobs[n:] can be over.
	soonest := make([]time.Duration, len(jobs)+1)
	soonest[len(jobs)] = history.Never
	lastUser := map[int]int{}
	for n := len(jobs) - 1; n >= 0; n-- {
		soonest[n] = min(soonest[n+1], jobs[n].earliest())
		for _, x := range ls.enders(&jobs[n]) {
			lastUser[x] = max(lastUser[x], n)
		}
	}
	var pieces [][]job
	start, tied := 0, 0 // no cut may part jobs[tied] from the jobs before it
	for n := range jobs {
		j := &jobs[n]
		if n > start && n > tied && soonest[n+1] > j.due && ls.isAnchor(j, ordered) {
			pieces, start = append(pieces, jobs[start:n+1]), n
		}
		for _, x := range ls.enders(j) {
			tied = max(tied, lastUser[x])
		}
	}
	return append(pieces, jobs[start:])
}

func (ls *Leases) byDue() []job {
	jobs := slices.Clone(ls.jobs)
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.id, b.id)) })
	return jobs
}

func (ls *Leases) isAnchor(j *job, ordered bool) bool {
	return !j.shared && !ls.rough[j.id] && (!ordered || j.token != 0) &&
		len(j.ways) == 1 && j.ways[0].ready > j.due && j.ways[0].expire == holds.None
}

// enders returns the expires that j may need in order to end.
func (ls *Leases) enders(j *job) []int {
	if ls.rough[j.id] {
		return ls.expires[j.id]
	}
	var expires []int
	for _, w := range j.ways {
		if w.expire != holds.None {
			expires = append(expires, w.expire)
		}
	}
	return expires
}

// reduce copies the operations of jobs for porcupine, and says which job each
// came from. Busy replies, and unknown acquires that led nowhere, are in no job.
func (ls *Leases) reduce(jobs []*job) ([]history.Op, []*job) {
	var ops []history.Op
	var from []*job
	seen := map[int]bool{}
	for _, j := range jobs {
		ops = append(ops, bound(opsOf(ls.Lock, &ls.Holds[j.id]))...)
		for _, x := range ls.expires[j.id] {
			if !seen[x] {
				seen[x] = true
				ops = append(ops, ls.Ops[x])
			}
		}
		for len(from) < len(ops) {
			from = append(from, j)
		}
	}
	return ops, from
}

// bound gives an end to the unknown operations of one hold, since each one left
// open doubles porcupine's search. An unknown acquire took effect by the first
// success. An unknown release does the most good straight after the last one,
// but not in a re-entered hold, where it may have to wait for other releases.
func bound(ops []history.Op) []history.Op {
	first, last, entries := history.Never, -history.Never, 0
	for i := range ops {
		if holds.Proves(&ops[i]) {
			first, last = min(first, ops[i].Return), max(last, ops[i].Return)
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
			op.Outcome, op.Return, op.Token = history.OK, max(op.Call, first), 0
		case op.Kind == history.Release:
			op.Outcome, op.Return = history.Done, max(op.Call, last)
		}
		kept = append(kept, op)
	}
	return kept
}

func (ls *Leases) searchPiece(ctx context.Context, b *Budget, piece []job, jobs []*job, ordered bool) Answer {
	if b.Steps <= 0 || int64(len(jobs))*stateBytes*4 > b.Memory {
		return Answer{Status: Undecided}
	}
	ops, from := ls.reduce(jobs)
	m, steps := leaseModel(ordered)(history.History{Ops: ops})
	status := b.Search(ctx, m, steps)
	if status != Broken {
		return Answer{Status: status}
	}
	// The hold may be impossible by itself.
	j := from[stuckAt(m, steps)]
	ops, _ = ls.reduce([]*job{j})
	m, steps = leaseModel(ordered)(history.History{Ops: ops})
	if secondOpinion().Search(ctx, m, steps) == Broken {
		return clash(j.due, &ls.Holds[j.id], nil)
	}
	return ls.neighbours(piece, j)
}

// around blames the holds at which a search of the whole lock stuck: that of
// operation stuck or, if it has none, the last that had to start by its return.
func (ls *Leases) around(stuck int) Answer {
	jobs, hold := ls.byDue(), ls.HoldOf(stuck)
	n := slices.IndexFunc(jobs, func(j job) bool { return &ls.Holds[j.id] == hold })
	if n < 0 {
		n = max(0, sort.Search(len(jobs), func(n int) bool { return jobs[n].due > ls.Ops[stuck].Return })-1)
	}
	return ls.neighbours(jobs, &jobs[n])
}

// neighbours blames j and the hold next to it, for a search that got no further
// than j. piece is sorted by due.
func (ls *Leases) neighbours(piece []job, j *job) Answer {
	n := slices.IndexFunc(piece, func(other job) bool { return other.id == j.id })
	conflicts := func(other job) bool { return !other.shared || !j.shared }
	for _, other := range slices.Backward(piece[:n]) {
		if conflicts(other) {
			return clash(j.due, &ls.Holds[other.id], &ls.Holds[j.id])
		}
	}
	if m := slices.IndexFunc(piece[n+1:], conflicts); m >= 0 {
		other := &piece[n+1+m]
		return clash(other.due, &ls.Holds[j.id], &ls.Holds[other.id])
	}
	return clash(j.due, &ls.Holds[j.id], nil)
}
