package oracle

import (
	"math/rand/v2"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/history"
)

// Dice makes small histories whose stamps often tie. Each first picks a few
// features, so that plain histories come up as well as crowded ones.
type Dice struct {
	// Intn returns a number from 0 to n-1.
	Intn func(n int) int
	// Grants is the most grants in a history.
	Grants int
	// Overlapping lets the calls of one grant overlap.
	Overlapping bool

	ops []history.Op
}

// Drawn makes histories that rapid can shrink.
func Drawn(t *rapid.T, grants int, overlapping bool) *Dice {
	return &Dice{Intn: func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "n") }, Grants: grants, Overlapping: overlapping}
}

// Seeded makes histories quickly.
func Seeded(seed uint64, grants int, overlapping bool) *Dice {
	return &Dice{Intn: rand.New(rand.NewPCG(seed, 1)).IntN, Grants: grants, Overlapping: overlapping}
}

func (d *Dice) oneIn(n int) bool { return d.Intn(n) == n-1 }

func (d *Dice) span(n int) time.Duration { return time.Duration(d.Intn(n)) }

func pick[T any](d *Dice, from ...T) T { return from[d.Intn(len(from))] }

// call stamps op after now, adds it, and moves now on.
func (d *Dice) call(op history.Op, now *time.Duration, length int) {
	op.Call = *now + 1 + d.span(2)
	if d.Overlapping && d.oneIn(4) {
		op.Call = *now - d.span(3)
	}
	// Two acquires with one stamp would leave open which is the re-entry.
	for _, other := range d.ops {
		if op.Kind == history.Acquire && other.Kind == op.Kind && other.Grant == op.Grant {
			op.Call = max(op.Call, other.Call+1)
		}
	}
	op.Return = op.Call + d.span(length)
	*now = max(*now, op.Return)
	if op.Kind == history.Stop {
		op.Return = op.Call
	}
	if op.Outcome == history.Unknown && d.oneIn(3) {
		op.Return = history.Never
	}
	d.ops = append(d.ops, op)
}

type features struct{ timed, sessions, shared, nested, tokens, twoLocks bool }

// Locks makes a valid history of lock calls.
func (d *Dice) Locks() history.History {
	for {
		d.ops = nil
		f := features{!d.oneIn(3), d.oneIn(2), d.oneIn(3), d.oneIn(3), d.oneIn(2), d.oneIn(8)}
		clients := []string{"A", "B", "C"}[:1+d.Intn(3)]
		grants, gap := 1+d.Intn(d.Grants), 1+d.span(8)
		for g := range grants {
			d.grant(f, g, pick(d, clients...), time.Duration(g)*gap+d.span(5))
		}
		for n := d.Intn(grants + 1); f.sessions && n > 0; n-- {
			now := d.span(grants*int(gap) + 6)
			op := history.Op{Client: pick(d, clients...), Kind: history.Expire, Outcome: history.OK, Session: pick(d, "", "", "s", "t")}
			d.call(op, &now, pick(d, 1, 4, 20))
		}
		h := history.History{Ops: d.ops}
		if h.Validate() == nil {
			return h
		}
	}
}

func (d *Dice) grant(f features, g int, client string, now time.Duration) {
	base := history.Op{Client: client, Grant: strconv.Itoa(g)}
	if f.twoLocks && d.oneIn(2) {
		base.Lock = "other"
	}
	first := d.claim(f, base, now)
	first.Kind, first.Shared = history.Acquire, f.shared && d.oneIn(2)
	first.Outcome = pick(d, history.OK, history.OK, history.OK, history.OK, history.OK, history.OK, history.Unknown, history.No)
	if f.sessions {
		first.Session = pick(d, "", "s", "t")
	}
	if f.tokens && !d.oneIn(8) {
		first.Token = int64(10*g + 21 - pick(d, 0, 0, 0, 0, 11, 22, 10))
		first.Token = max(first.Token, 1)
	}
	d.call(first, &now, pick(d, 2, 3, 10))
	kinds := []history.Kind{history.Release, history.Release, history.Release, history.Renew, history.Stop}
	steps := d.Intn(3)
	if f.nested && first.Outcome == history.OK && d.oneIn(2) {
		op := d.claim(f, base, now)
		op.Kind, op.Outcome = history.Acquire, pick(d, history.OK, history.OK, history.Unknown)
		d.call(op, &now, 2)
		kinds, steps = append(kinds, history.Acquire), steps+1
	}
	for range steps {
		op := base
		op.Kind = pick(d, kinds...)
		switch op.Kind {
		case history.Release:
			op.Outcome = pick(d, history.Done, history.OK, history.Unknown, history.OK, history.Done, history.Unknown, history.No)
		case history.Stop:
			op.Outcome = history.OK
		default:
			op = d.claim(f, op, now)
			op.Outcome = pick(d, history.OK, history.OK, history.OK, history.Unknown, history.No)
		}
		d.call(op, &now, pick(d, 2, 2, 5))
	}
}

func (d *Dice) claim(f features, op history.Op, now time.Duration) history.Op {
	switch {
	case !f.timed:
	case d.oneIn(3):
		op.Until = now + 1 + d.span(10)
	default:
		op.TTL = 1 + d.span(7)
	}
	return op
}

// Accesses makes a valid history of reads and writes. Most reads see one of the
// last values written, and now and then a value is written twice. In some
// histories clients come back for more, and leave out some or all of the grants.
func (d *Dice) Accesses() history.History {
	d.ops = nil
	repeats, gap := d.oneIn(5), 1+d.span(9)
	var written int64
	unnamed, clients := pick(d, 0, 0, 1, 2), 1+d.Intn(3)
	busyUntil := make([]time.Duration, clients)
	for g := range 1 + d.Intn(d.Grants) {
		now := time.Duration(g)*gap + d.span(4)
		client := g
		if unnamed > 0 {
			client = g % clients
			now = max(now, busyUntil[client])
		}
		for step := range 1 + d.Intn(4) {
			op := history.Op{Client: strconv.Itoa(client), Grant: strconv.Itoa(g), Kind: history.Read, Outcome: history.OK}
			if unnamed > 0 && d.oneIn(unnamed) {
				op.Grant = ""
			}
			op.Value = max(written-pick[int64](d, 0, 0, 0, 0, 0, 0, 1, 1, 2, -1), 0)
			followsARead := step > 0 && !d.oneIn(4)
			if followsARead || d.oneIn(6) {
				written++
				op.Kind, op.Value = history.Write, written
				op.Outcome = pick(d, history.OK, history.OK, history.OK, history.OK, history.Unknown, history.Unknown, history.No)
				if repeats && d.oneIn(2) {
					written = int64(d.Intn(int(written)))
					op.Value = written
				}
			}
			d.call(op, &now, pick(d, 1, 2, 2, 8))
		}
		busyUntil[client%clients] = now
	}
	return history.History{Ops: d.ops}
}

// Semaphore makes the locks of h into semaphores.
func Semaphore(h history.History, permits int) history.History {
	for i, op := range h.Ops {
		if op.Kind == history.Acquire {
			h.Ops[i].Permits, h.Ops[i].Shared = permits, false
		}
	}
	return h
}
