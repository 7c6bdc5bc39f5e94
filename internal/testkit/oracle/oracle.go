// Package oracle is for tests. It decides small histories by brute force, with
// none of the code of the models or their shortcuts, and makes histories to try
// them on.
package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
)

// A world is a lock, or a resource, at one instant.
type world[W any] interface {
	// apply returns the world after op happens at now, if it can.
	apply(op history.Op, now time.Duration) (W, bool)
	// key is the same for equal worlds.
	key() string
}

// A play tries operations on a clock that ticks one nanosecond at a time.
type play[W world[W]] struct {
	ops   []history.Op
	tried map[position]bool
}

type position struct {
	world string
	done  uint64
	now   time.Duration
}

func possible[W world[W]](w W, ops []history.Op) bool {
	return play[W]{ops, map[position]bool{}}.from(w, 0, firstTick)
}

// from tries every operation that is under way at now, in every order, and then
// the next tick. An unknown operation may also never happen.
func (p play[W]) from(w W, done uint64, now time.Duration) bool {
	at := position{w.key(), done, now}
	if p.tried[at] {
		return false
	}
	p.tried[at] = true
	finished, due := true, false
	for i, op := range p.ops {
		if done&(1<<i) != 0 {
			continue
		}
		if op.Outcome != history.Unknown {
			finished, due = false, due || op.Return <= now
		}
		if op.Call <= now {
			next, ok := w.apply(op, now)
			if ok && p.from(next, done|1<<i, now) {
				return true
			}
		}
	}
	if finished {
		return true
	}
	return !due && p.from(w, done, now+1)
}

// each reports whether ok holds for the operations of every lock.
func each(h history.History, ok func([]history.Op) bool, kinds ...history.Kind) bool {
	names := map[string]bool{}
	for _, op := range h.Ops {
		names[op.Lock] = true
	}
	for name := range names {
		ops := slices.DeleteFunc(slices.Clone(h.Ops), func(op history.Op) bool {
			elsewhere := op.Lock != name && op.Kind != history.Expire
			return elsewhere || !slices.Contains(kinds, op.Kind)
		})
		if !ok(ops) {
			return false
		}
	}
	return true
}

// Generated stamps stay between these.
const firstTick, lastTick = -3, 128

// reenters reports whether op follows a successful acquire of its grant.
func reenters(op history.Op, ops []history.Op) bool {
	return op.Kind == history.Acquire && slices.ContainsFunc(ops, func(o history.Op) bool {
		return o.Kind == history.Acquire && o.Grant == op.Grant && o.Outcome == history.OK && o.Call < op.Call
	})
}

// Exclusion looks for one more belief than there are permits, of which every pair overlaps.
func Exclusion(h history.History) bool {
	return each(h, func(ops []history.Op) bool {
		overlap := func(a, b history.Op) bool {
			endA, endB := beliefEnd(a, ops), beliefEnd(b, ops)
			return conflict(a, b) && endA >= a.Return && endB >= b.Return && a.Return < endB && b.Return < endA
		}
		granted := slices.DeleteFunc(slices.Clone(ops), func(op history.Op) bool { return !grants(op, ops) })
		return !hasClique(granted, permits(ops)+1, overlap)
	}, history.Acquire, history.Release, history.Stop)
}

// hasClique reports whether there are so many of ops that each pair of them is related.
func hasClique(ops []history.Op, size int, related func(a, b history.Op) bool) bool {
	for i, a := range ops {
		rest := slices.DeleteFunc(slices.Clone(ops[:i]), func(b history.Op) bool { return !related(a, b) })
		if size == 1 || hasClique(rest, size-1, related) {
			return true
		}
	}
	return false
}

// permits is how many may hold the lock of ops.
func permits(ops []history.Op) int {
	most := 1
	for _, op := range ops {
		most = max(most, op.Permits)
	}
	return most
}

func conflict(a, b history.Op) bool { return !a.Shared || !b.Shared }

func grants(op history.Op, ops []history.Op) bool {
	return op.Kind == history.Acquire && op.Outcome == history.OK && !reenters(op, ops)
}

func beliefEnd(acquire history.Op, ops []history.Op) time.Duration {
	depth := 0
	for now := acquire.Call; now < lastTick; now++ {
		for _, op := range ops {
			switch {
			case op.Grant != acquire.Grant || op.Call != now:
			case op.Kind == history.Stop:
				return now
			case op.Kind == history.Release:
				depth--
			case op.Outcome == history.OK:
				depth++
			}
		}
		if depth <= 0 {
			return now
		}
	}
	return history.Never
}

// Token compares every pair of tokens.
func Token(h history.History) bool {
	return each(h, func(ops []history.Op) bool {
		for i, a := range ops {
			for k, b := range ops {
				fell := a.Token > b.Token && a.Return < b.Call
				wrong := a.Token == b.Token || fell
				if i != k && wrong && fenced(a, ops) && fenced(b, ops) {
					return false
				}
			}
		}
		return true
	}, history.Acquire)
}

func fenced(op history.Op, ops []history.Op) bool {
	return grants(op, ops) && !op.Shared && op.Token != 0
}

// Lease plays a lock server that may drop a hold at any time after it runs out.
func Lease(h history.History) bool { return serves(h, false) }

// Joint is Lease with a server whose tokens rise.
func Joint(h history.History) bool { return serves(h, true) }

func serves(h history.History, fenced bool) bool {
	return each(h, func(ops []history.Op) bool {
		ops = slices.DeleteFunc(ops, func(op history.Op) bool { return op.Kind == history.Acquire && op.Outcome == history.No })
		s := server{all: ops, fenced: fenced && permits(ops) == 1, holds: map[string]hold{}}
		for _, op := range s.all {
			if op.Permits > 1 && !reenters(op, s.all) {
				ops = append(ops, history.Op{Kind: drop, Grant: op.Grant, Call: op.Call, Outcome: history.Unknown})
			}
		}
		return possible(s, ops)
	}, history.Acquire, history.Renew, history.Release, history.Expire)
}

// drop is a semaphore's own step, which it may take at any time or never: it takes back a permit that has run out.
const drop history.Kind = "drop"

type server struct {
	all    []history.Op
	fenced bool
	token  int64
	holds  map[string]hold
}

type hold struct {
	history.Op
	depth int
	until time.Duration
}

func until(op history.Op) time.Duration {
	switch {
	case op.Until != 0:
		return op.Until
	case op.TTL != 0:
		return op.Call + op.TTL
	}
	return history.Never
}

func (s server) apply(op history.Op, now time.Duration) (server, bool) {
	s.holds = maps.Clone(s.holds)
	h, held := s.holds[op.Grant]
	ok := true
	switch {
	case op.Kind == history.Expire:
		maps.DeleteFunc(s.holds, func(_ string, h hold) bool {
			sameSession := h.Session == "" || op.Session == "" || h.Session == op.Session
			return h.Client == op.Client && sameSession
		})
	case op.Kind == drop:
		ok = held && h.until <= now
		delete(s.holds, op.Grant)
	case op.Permits > 1 && !reenters(op, s.all):
		ok = len(s.holds) < op.Permits
		s.holds[op.Grant] = hold{op, 1, until(op)}
	case op.Kind == history.Acquire && !reenters(op, s.all):
		maps.DeleteFunc(s.holds, func(_ string, h hold) bool { return h.until <= now && conflict(h.Op, op) })
		for _, other := range s.holds {
			ok = ok && other.Shared && op.Shared
		}
		s.holds[op.Grant] = hold{op, 1, until(op)}
		if s.fenced && fenced(op, s.all) {
			ok, s.token = ok && op.Token > s.token, op.Token
		}
	case !held:
		ok = op.Outcome != history.OK
	case op.Outcome == history.No:
		ok = h.until <= now
		delete(s.holds, op.Grant)
	default:
		h.depth += map[history.Kind]int{history.Acquire: 1, history.Release: -1}[op.Kind]
		if op.Kind != history.Release && op.Outcome == history.OK {
			h.until = max(h.until, until(op))
		}
		s.holds[op.Grant] = h
		if h.depth == 0 {
			delete(s.holds, op.Grant)
		}
	}
	return s, ok
}

func (s server) key() string {
	key := strconv.AppendInt(nil, s.token, 10)
	for _, grant := range slices.Sorted(maps.Keys(s.holds)) {
		key = fmt.Append(key, " ", grant, " ", s.holds[grant].depth, int64(s.holds[grant].until))
	}
	return string(key)
}

// Data plays a resource that takes a write only from a grant that has seen its
// value. It needs each client's accesses to come one by one.
func Data(h history.History) bool {
	return each(h, func(ops []history.Op) bool {
		ops = slices.DeleteFunc(ops, func(op history.Op) bool {
			unansweredRead := op.Kind == history.Read && op.Outcome == history.Unknown
			return op.Outcome == history.No || unansweredRead
		})
		ops = withGrants(ops)
		return possible(resource{all: ops}, ops)
	}, history.Read, history.Write)
}

// withGrants makes up a grant for each access that has none, as a client would
// that knew only what it had read and written.
func withGrants(ops []history.Op) []history.Op {
	slices.SortFunc(ops, func(a, b history.Op) int { return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.Call, b.Call)) })
	named := slices.Clone(ops)
	for i, op := range ops {
		follows := i > 0 && ops[i-1].Client == op.Client
		if op.Grant != "" {
			if follows && op.Kind == history.Write && ops[i-1].Kind == history.Read && ops[i-1].Grant == "" {
				named[i-1].Grant = op.Grant
			}
			continue
		}
		named[i].Grant = fmt.Sprint(op.Kind, " ", i)
		if !follows || strings.HasPrefix(named[i-1].Grant, "write ") {
			continue
		}
		known := slices.ContainsFunc(named[:i], func(o history.Op) bool { return o.Grant == named[i-1].Grant && o.Value == op.Value })
		if op.Kind == history.Write || known {
			named[i].Grant = named[i-1].Grant
		}
	}
	return named
}

type resource struct {
	all  []history.Op
	last history.Op
}

func (r resource) apply(op history.Op, _ time.Duration) (resource, bool) {
	if op.Kind == history.Read {
		return r, op.Value == r.last.Value
	}
	var seen *history.Op
	for _, o := range r.all {
		latest := seen == nil || o.Call > seen.Call
		if o.Grant == op.Grant && o.Outcome == history.OK && o.Return < op.Call && latest {
			seen = &o
		}
	}
	return resource{r.all, op}, seen == nil || seen.Value == r.last.Value || r.last.Grant == op.Grant
}

func (r resource) key() string { return r.last.Grant + " " + strconv.FormatInt(r.last.Value, 10) }
