package schedule

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// Plain returns the first case of every search. It has no faults and the default client
// options, so that a mistake in setting up a lock is reported as that, and not as a break.
func (sp Space) Plain(seed uint64) Schedule {
	s := Schedule{Seed: seed, Clients: 3, Rounds: 2, TTL: sp.TTL, Workload: sp.Workload, Cluster: sp.allows(Failover)}
	if sp.Short && s.TTL == 0 {
		s.TTL = 2 * time.Second
	}
	return s
}

// races is enough programs for one of them, by its links' latencies, to leave its winner with a bare quorum.
const races = 8

// Small returns the generator of the programs that are small enough to have a fault placed at every point:
// of three clients, of two, of one, and with two workers on a node if the lock allows that. In each a
// hold is long enough to be renewed and to be waited for, and the clients come back for a second.
// In one more the waiter gives up before the hold ends, and in another the work takes most of a lease that is not renewed.
// If an overrun is allowed there is also one whose first hold outlasts several leases, and one whose first holder has a
// shorter TTL than the rest. If a failover is, two programs come again on a cluster, where a case costs several times as much.
// On several servers there are also races, in which two clients start at once.
func (sp Space) Small() *rapid.Generator[[]Schedule] {
	return rapid.Custom(func(t *rapid.T) []Schedule {
		g := generator{t: t, Space: sp}
		small := func(clients, workers int, ttls ...time.Duration) Schedule {
			s := g.emptyProgram()
			if s.TTL == 0 {
				s.TTL = pick(t, ttls...) * time.Second
			}
			s.Clients, s.Workers, s.Rounds = clients, workers, 2
			s.Work = s.TTL * pick[time.Duration](t, 40, 42, 45) / 100
			s.Think = s.TTL / pick[time.Duration](t, 100, 50)
			return s
		}
		three, two := small(3, 1, 8, 10), small(2, 1, 20, 30)
		three.Linger = true
		two.Reenter, two.Recheck = true, true
		impatient := small(2, 1, 8, 10)
		impatient.Patience = impatient.Work * 3 / 4
		tight := small(2, 1, 20, 30)
		tight.Rounds, tight.Work, tight.NoRenew = 1, tight.TTL*4/5, true
		programs := []Schedule{three, two, small(1, 1, 15, 20), impatient, tight}
		if sp.allows(Overrun) {
			long := small(3, 1, 20, 24)
			long.Rounds, long.Linger = 1, true
			long.Faults = []Fault{{Kind: Overrun, Client: defaultName(0), For: 3 * max(long.TTL, sp.ShortestLease)}}
			programs = append(programs, long)
		}
		if sp.Workers > 1 {
			programs = append(programs, small(2, 2, 8, 10))
		}
		for _, s := range programs {
			if s.Clients == 3 && sp.allows(Failover) {
				s.Cluster = true
				programs = append(programs, s)
			}
		}
		if sp.allows(Overrun) && sp.TTL == 0 {
			mixed := small(3, 1, 30)
			mixed.Rounds, mixed.TTLs = 1, []time.Duration{mixed.TTL / 6, mixed.TTL, mixed.TTL}
			programs = append(programs, mixed)
		}
		for i := 0; i < races && sp.Servers > 1; i++ {
			race := small(2, 1, 8, 10)
			race.Rounds, race.Together, race.Cluster = 1, true, sp.allows(Failover)
			programs = append(programs, race)
		}
		return programs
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
