package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/schedule/workload"
)

// A program is a schedule with no faults: who runs, with what names, timing and client options.

// option draws one of values, and notes the choice under a name.
func option[T any](g generator, name string, values ...T) T {
	value := pick(g.t, values...)
	if g.options != nil {
		*g.options = append(*g.options, fmt.Sprint(name, "=", value))
	}
	return value
}

// flag draws an option that is on once in n programs.
func (g generator) flag(name string, n int) bool {
	return option(g, name, append(make([]bool, n-1), true)...)
}

// program draws a program.
func (g generator) program() Schedule {
	s := g.emptyProgram()
	s.Clients = option(g, "clients", 2, 3, 3, 4)
	s.Workers = option(g, "workers", 1, 1+below(g.t, g.Workers), g.Workers)
	if s.Workers > 2 {
		s.Clients = 2
	}
	if g.Workload == "inventory" && !g.Short {
		s.Clients = pick(g.t, 4, 6, 8)
	}
	s.Clients = g.crowd(s.Clients)
	holds := option(g, "holds", 8, 16, 16, 24) // of all workers together
	switch {
	case g.Short && s.TTL == 0:
		s.TTL, holds = pick[time.Duration](g.t, 2, 3)*time.Second, 6
	case g.Short:
		holds = 4
	case s.TTL == 0 && g.FineTTL && g.flag("fine", 4):
		s.TTL = pick[time.Duration](g.t, 1500, 750, 2900, 7250) * time.Millisecond
	case s.TTL == 0:
		s.TTL = option[time.Duration](g, "ttl", 30, 10, 5, 8, 15, 20, 30) * time.Second
	}
	s.Rounds = (holds*max(g.Permits, 1)-1)/(s.Clients*s.Workers) + 1
	s.Work = s.TTL / option[time.Duration](g, "work", 10, 50, 5, 2, 2)
	s.Think = s.TTL / option[time.Duration](g, "think", 100, 1000, 20, 10)
	s.Patience = s.TTL * option[time.Duration](g, "patience", 50, 50, 50, 20, 10, 3) / 10
	s.OnError = option(g, "on-error", Retry, Retry, Reuse, Idle)
	s.OnWake = pick(g.t, Check, Check, Renew, Reenter)
	s.Vary, s.Together = g.flag("vary", 4), g.flag("together", 4)
	s.NoRenew, s.Recheck = g.flag("renew", 5), g.flag("recheck", 5)
	s.Reenter, s.Shared, s.Linger = g.flag("reenter", 2), g.flag("shared", 2), oneIn(g.t, 2)
	s.Cluster = g.NeedsClusters() && g.flag("cluster", 8)
	g.nameLocks(&s)
	g.nameClients(&s)
	if g.TTL == 0 && !g.Short && g.flag("ttls", 7) {
		g.mixTTLs(&s)
	}
	return s
}

func (g generator) emptyProgram() Schedule {
	return Schedule{Seed: uint64(below(g.t, 1<<20)), Workload: g.Workload, TTL: g.TTL}
}

// mixTTLs gives some nodes a shorter TTL than the rest, as during a change of settings.
// The work fits in the longer, and outlasts the shorter if an overrun is allowed.
func (g generator) mixTTLs(s *Schedule) {
	setTTL(s, defaultTTL)
	s.TTLs = slices.Repeat([]time.Duration{s.TTL}, s.Clients)
	shorter := s.TTL / pick[time.Duration](g.t, 6, 6, 3)
	for range 1 + below(g.t, s.Clients-1) {
		s.TTLs[below(g.t, s.Clients)] = shorter
	}
	s.Work = shorter / 2
	if g.allows(Overrun) {
		s.Work = s.TTL / 2
	}
	s.Patience = 0
}

// A relation is how one name is made from another. Names that are alike catch a lock that compares or parses them loosely.
type relation string

// Any other relation is a separator, which joins the name and a new part.
const (
	unrelated relation = "unrelated"
	longer    relation = "longer"
	otherCase relation = "case"
)

// related returns count names, of which each but the first has the relation to the one before.
// A part after a separator is a letter, or a digit if numbered is set.
func related(first string, r relation, count int, numbered bool) []string {
	names := []string{first}
	for i := 1; i < count; i++ {
		name := []byte(names[i-1])
		switch r {
		case longer:
			name = fmt.Append(name, i)
		case otherCase:
			name[i%len(name)] ^= 'a' - 'A' // every name is new for twice as many steps as it has letters
		default:
			part := string(rune('a' + i))
			if numbered {
				part = strconv.Itoa(i)
			}
			name = append(name, string(r)+part...)
		}
		names = append(names, string(name))
	}
	return names
}

func (g generator) nameClients(s *Schedule) {
	r := option(g, "names", unrelated, unrelated, unrelated, longer, otherCase, relation(pick(g.t, "-", "_", ":", ".")))
	const first = "node"
	runsOut := r == otherCase && s.Clients > 2*len(first)
	if r != unrelated && !runsOut {
		s.Names = related(first, r, s.Clients, oneIn(g.t, 2))
	}
}

func (g generator) nameLocks(s *Schedule) {
	if g.Transfers {
		s.Locks = workload.Accounts()[:option(g, "accounts", 2, 2, 3)]
		return
	}
	locks := workload.Locks(g.Workload)
	if len(locks) > 1 {
		s.Locks = locks[:2+below(g.t, len(locks)-1)]
		return
	}
	r := option(g, "locks", append(slices.Repeat([]relation{unrelated}, 8), longer, "/", ":", ".")...)
	if r != unrelated {
		// Two locks can interfere only while both are wanted, and it takes a long hold to show that one has blocked the other.
		s.Locks = related(locks[0], r, 2, g.flag("numbered, with "+string(r), 2))
		s.Work, s.Patience, s.Vary = s.TTL/2, 0, false
		s.Clients = max(s.Clients, g.crowd(3))
	}
	if r != unrelated && g.flag("longer first, with "+string(r), 2) {
		slices.Reverse(s.Locks)
	}
}
