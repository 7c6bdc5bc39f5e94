package schedule

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// Plain returns the first case of every search. It has no faults and the default client
// options, so that a mistake in setting up a lock is reported as that, and not as a break.
func (sp Space) Plain(seed uint64) Schedule {
	s := Schedule{Seed: seed, Clients: sp.crowd(3), Rounds: 2, TTL: sp.TTL, Workload: sp.Workload, Cluster: sp.NeedsClusters()}
	if sp.Short && s.TTL == 0 {
		s.TTL = 2 * time.Second
	}
	return s
}

// A Program is a schedule that is to have faults placed in it, and the reason why it is run.
type Program struct {
	Schedule
	Role Role
}

// A Role is what sets a program apart from the others of a search.
type Role int

// The roles. Unless it says otherwise, a small program's clients hold the lock long enough to renew it and to be waited for, and come back for a second hold.
// A semaphore's programs, but for Alone, have one more client for each permit past the first.
const (
	Plain     Role = iota // the first case of a search
	Crowd                 // three clients
	Pair                  // two, which re-enter and recheck
	Alone                 // one
	Impatient             // the waiter gives up before the hold ends
	Tight                 // the work takes most of a lease that is not renewed
	Long                  // the first hold outlasts several leases
	Siblings              // two workers on each node
	Mixed                 // the first holder has a shorter TTL than the rest
	Race                  // two clients start at once, where there are several servers, locks or permits to win
	Brief                 // the lease is shorter than a client's usual timeouts
	Readers               // two clients hold the lock in its shared mode, one under a shorter TTL
	Varied                // a larger program, for its options
)

// LongHolder is the node whose hold is long in a Long program.
const LongHolder = "A"

// NeedsClusters reports whether a failover is allowed, and takes a program that runs on a cluster. In a topology any program will do.
func (sp Space) NeedsClusters() bool { return sp.allows(Failover) && sp.Roles == nil }

// races is enough programs for one of them, by its links' latencies, to leave its winner with a bare quorum.
const races = 8

// Small returns the generator of the programs that are small enough to have a fault placed at every point: one for each role
// that the space allows. If it needs clusters, those of three clients come again on a cluster, where a case costs several times as much.
func (sp Space) Small() *rapid.Generator[[]Program] {
	return rapid.Custom(func(t *rapid.T) []Program {
		g := generator{t: t, Space: sp}
		small := func(role Role, clients int, ttls ...time.Duration) Program {
			s := g.emptyProgram()
			if s.TTL == 0 {
				s.TTL = pick(t, ttls...) * time.Second
			}
			s.Clients, s.Workers, s.Rounds = clients, 1, 2
			if role != Alone {
				s.Clients = sp.crowd(clients)
			}
			s.Work = s.TTL * pick[time.Duration](t, 40, 42, 45) / 100
			s.Think = s.TTL / pick[time.Duration](t, 100, 50)
			return Program{s, role}
		}
		crowd, pair := small(Crowd, 3, 8, 10), small(Pair, 2, 20, 30)
		crowd.Linger = true
		pair.Reenter, pair.Recheck = true, true
		if sp.FineTTL && sp.TTL == 0 {
			pair.TTL += 900 * time.Millisecond
		}
		impatient := small(Impatient, 2, 8, 10)
		impatient.Patience = impatient.Work * 3 / 4
		tight := small(Tight, 2, 20, 30)
		tight.Rounds, tight.Work, tight.NoRenew = 1, tight.TTL*4/5, true
		programs := []Program{crowd, pair, small(Alone, 1, 15, 20), impatient, tight}
		if sp.allows(Overrun) {
			// A lock's timers are fractions of its TTL, and the grace for telling a holder of a loss is two seconds at most.
			// So lateness shows best under a long TTL. ZooKeeper grants no more than 40 s.
			long := small(Long, 3, 30, 36)
			long.Rounds, long.Linger = 1, true
			long.Faults = []Fault{{Kind: Overrun, Client: LongHolder, For: 3 * max(long.TTL, sp.ShortestLease)}}
			programs = append(programs, long)
		}
		if sp.Workers > 1 {
			siblings := small(Siblings, 2, 8, 10)
			siblings.Workers = 2
			programs = append(programs, siblings)
		}
		for _, p := range programs {
			if p.Clients == sp.crowd(3) && sp.NeedsClusters() {
				p.Cluster = true
				programs = append(programs, p)
			}
		}
		if sp.allows(Overrun) && sp.TTL == 0 {
			mixed := small(Mixed, 3, 30)
			mixed.Rounds, mixed.TTLs = 1, slices.Repeat([]time.Duration{mixed.TTL}, mixed.Clients)
			mixed.TTLs[0] /= 6
			programs = append(programs, mixed)
		}
		racing := sp.Servers > 1 || sp.Transfers || sp.Permits > 1
		for i := 0; i < races && racing; i++ {
			race := small(Race, 2, 8, 10)
			race.Rounds, race.Together, race.Cluster = 1, true, sp.NeedsClusters()
			programs = append(programs, race)
		}
		if sp.TTL == 0 {
			brief := small(Brief, 3, 2)
			brief.Think = brief.TTL / 4 // so that a client comes back well into another's hold
			programs = append(programs, brief)
		}
		readers := small(Readers, 3, 30)
		readers.Shared = true
		if sp.allows(Overrun) && sp.TTL == 0 {
			readers.TTLs = slices.Repeat([]time.Duration{readers.TTL}, readers.Clients)
			readers.TTLs[2] /= 6
		}
		return append(programs, readers)
	})
}

// Varied returns the generator of count programs that between them have as many
// pairs of options as can be had from a few hundred draws.
func (sp Space) Varied(count int) *rapid.Generator[[]Schedule] {
	const candidates = 240
	type candidate struct {
		program Schedule
		pairs   []int
	}
	return rapid.Custom(func(t *rapid.T) (programs []Schedule) {
		numbers := map[[2]string]int{}
		pool := make([]candidate, candidates)
		for i := range pool {
			var options []string
			pool[i].program = generator{t: t, Space: sp, options: &options}.program()
			for j, a := range options {
				for _, b := range options[:j] {
					if numbers[[2]string{a, b}] == 0 {
						numbers[[2]string{a, b}] = len(numbers) + 1
					}
					pool[i].pairs = append(pool[i].pairs, numbers[[2]string{a, b}])
				}
			}
		}
		// A pair is worth less each time that it has been had.
		had := make([]int, len(numbers)+1)
		worth := func(c candidate) (sum int) {
			for _, pair := range c.pairs {
				sum += 1 << 12 >> (3 * had[pair])
			}
			return sum
		}
		for range count {
			best, most := 0, -1
			for i, c := range pool {
				if worth(c) > most {
					best, most = i, worth(c)
				}
			}
			for _, pair := range pool[best].pairs {
				had[pair]++
			}
			programs, pool = append(programs, pool[best].program), slices.Delete(pool, best, best+1)
		}
		return programs
	})
}
