package schedule

import (
	"math/bits"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/schedule/workload"
)

// A Space is the schedules that a search may try on one protocol.
type Space struct {
	// Kinds are the kinds of fault allowed.
	Kinds []Kind
	// Promised has, for each promise, the kinds of fault that it holds under. Most
	// cases stay inside one promise, so that expected failures cannot hide a bug.
	Promised [][]Kind
	// Servers is how many the protocol has, and Targets which of them each
	// server fault can strike.
	Servers int
	Targets map[Kind][]int
	// Rejections are the modes of a reject that its servers have.
	Rejections []Mode
	// Workers is the most workers that a node may have.
	Workers int
	// TTL, if not zero, is the only one to use.
	TTL time.Duration
	// FineTTL allows TTLs that are not whole seconds.
	FineTTL  bool
	Workload string
	// ShortestLease is how long the servers may keep a lease, however short its TTL.
	ShortestLease time.Duration
	// Short keeps cases to a few seconds, for the wall clock.
	Short bool
	// Patched allows the faults that only the patched runtime can play.
	Patched bool
}

// Plain returns the first case of every search. It has no faults and the default client
// options, so that a mistake in setting up a lock is reported as that, and not as a break.
func (sp Space) Plain(seed uint64) Schedule {
	s := Schedule{Seed: seed, Clients: 3, Rounds: 2, TTL: sp.TTL, Workload: sp.Workload, Cluster: sp.allows(Failover)}
	if sp.Short && s.TTL == 0 {
		s.TTL = 2 * time.Second
	}
	return s
}

// Modes lists the modes of a kind that can reach the lock.
func (sp Space) Modes(kind Kind) []Mode {
	if kind == Reject && sp.Rejections != nil {
		return sp.Rejections
	}
	return shapes[kind].modes
}

func (sp Space) allows(kind Kind) bool { return slices.Contains(sp.Kinds, kind) }

// Generator returns the generator of sp's schedules. Every value comes from a
// coarse grid, so that near misses are the same case and shrinking is quick.
//
// A search's seed stands for the schedules that it draws. Adding, removing or
// reordering a draw changes them all.
func (sp Space) Generator() *rapid.Generator[Schedule] {
	return rapid.Custom(func(t *rapid.T) Schedule {
		g := generator{t, sp}
		s := g.schedule()
		g.vary(&s)
		return s
	})
}

// A generator draws one schedule of a Space.
type generator struct {
	t *rapid.T
	Space
}

func (g generator) schedule() Schedule {
	s := g.clientOptions()
	kinds := g.kinds()
	extra := pick(g.t, 0, 0, 1, 1, 2)
	if len(kinds) == 0 {
		return s
	}
	for i := range len(kinds) + extra {
		s.Faults = append(s.Faults, g.fault(kinds[i%len(kinds)], s))
		s.Faults = append(s.Faults, g.compoundReset(kinds, s)...)
	}
	s.Faults = append(s.Faults, g.compoundFaults(kinds, s)...)
	return s
}

var coin = rapid.Bool()

// below draws a number from 0 to n-1, nearly uniformly. rapid's own ranges favour
// their ends, which would starve the middle of every grid.
func below(t *rapid.T, n int) int {
	if n <= 1 {
		return 0
	}
	width := bits.Len(uint(n)) + 3
	v := 0
	for range width {
		v <<= 1
		if coin.Draw(t, "bit") {
			v |= 1
		}
	}
	return v * n >> width
}

// pick draws one of choices. A choice that is repeated is drawn more often.
func pick[T any](t *rapid.T, choices ...T) T { return choices[below(t, len(choices))] }

// oneIn is true once in n draws.
func oneIn(t *rapid.T, n int) bool { return below(t, n) == n-1 }

// Names that are prefixes of one another, or differ only in case or a separator,
// catch locks that compare or parse them loosely. The first list is fitted to a
// known bug of that kind: redislock lets in a token that is a prefix of the holder's.
var (
	clientNames = [][]string{
		{"worker-1", "worker-10", "worker-100", "worker-11", "worker-2", "worker-20", "worker-21", "worker-3"},
		{"api", "api-2", "API", "api.eu", "api_eu", "api:2", "api-2b", "apiv2"},
	}
	lockNames = [][]string{{"orders"}, {"job-1", "job-10"}, {"orders:eu-2026"}, {"a.b", "a.b.c"}}
)

// clientOptions draws a schedule with no faults.
func (g generator) clientOptions() Schedule {
	t := g.t
	s := Schedule{Seed: uint64(below(t, 1<<20)), Workload: g.Workload, TTL: g.TTL, Cluster: g.allows(Failover)}
	s.Clients = pick(t, 2, 3, 3, 4)
	s.Workers = 1 + below(t, g.Workers)
	if s.Workers > 2 {
		s.Clients = 2
	}
	if g.Workload == "inventory" && !g.Short {
		s.Clients = pick(t, 4, 6, 8)
	}
	holds := 16 // of all workers together
	switch {
	case g.Short && s.TTL == 0:
		s.TTL = pick[time.Duration](t, 2, 3) * time.Second
		holds = 6
	case g.Short:
		holds = 4
	case s.TTL == 0:
		s.TTL = pick[time.Duration](t, 30, 10, 5, 8, 15, 20, 30) * time.Second
	}
	s.Rounds = (holds-1)/(s.Clients*s.Workers) + 1
	s.Work = s.TTL / pick[time.Duration](t, 10, 50, 5, 5, 2)
	s.Think = s.TTL / pick[time.Duration](t, 100, 1000, 20, 10)
	s.Patience = s.TTL * pick[time.Duration](t, 50, 50, 50, 20, 10, 3) / 10
	s.OnError = pick(t, Retry, Retry, Reuse, Idle)
	s.Vary = oneIn(t, 4)
	s.Together = oneIn(t, 4)
	s.NoRenew = oneIn(t, 5)
	s.Recheck = oneIn(t, 5)
	s.Reenter = oneIn(t, 2)
	s.Shared = oneIn(t, 2)
	if oneIn(t, 4) {
		s.Names = slices.Clone(pick(t, clientNames...)[:s.Clients])
	}
	locks := workload.Locks(g.Workload)
	if len(locks) > 1 {
		s.Locks = locks[:2+below(t, len(locks)-1)]
	} else if oneIn(t, 5) {
		s.Locks = slices.Clone(pick(t, lockNames...))
	}
	return s
}

// kinds turns on a random few of the allowed kinds, as in swarm testing, so that
// no kind is always there to mask or heal what another does.
func (g generator) kinds() []Kind {
	if len(g.Kinds) == 0 || below(g.t, 10) == 0 {
		return nil
	}
	var pools [][]Kind
	for _, promised := range g.Promised {
		inside := Among(g.Kinds, promised)
		if len(inside) > 0 {
			pools = append(pools, inside)
		}
	}
	pool := slices.Clone(g.Kinds)
	if len(pools) > 0 && !oneIn(g.t, 4) {
		pool = pick(g.t, pools...)
	}
	var kinds []Kind
	for range min(len(pool), pick(g.t, 1, 2, 2, 3)) {
		i := below(g.t, len(pool))
		kinds = append(kinds, pool[i])
		pool = slices.Delete(pool, i, i+1)
	}
	return kinds
}

// clientName is the name that client i has in s, which need not be resolved.
func clientName(s Schedule, i int) string {
	if s.Names != nil {
		return s.Names[i]
	}
	return defaultName(i)
}

// fault draws one fault, independently of the others in s.
func (g generator) fault(kind Kind, s Schedule) Fault {
	t, shape := g.t, shapes[kind]
	client := below(t, s.Clients)
	f := Fault{Kind: kind, Client: clientName(s, client), At: pick(t, shape.anchors...), Round: 1 + below(t, s.Rounds)}
	if oneIn(t, 3) {
		f.Round = 1
	}
	if shape.modes != nil {
		f.Mode = pick(t, g.Modes(kind)...)
	}
	if kind == Reset && f.Mode == Now && slices.Contains([]Anchor{AtOpen, AtRead, AtWrite}, f.At) {
		// A lock that is held by a connection is most exposed during the work, when that connection is idle.
		f.At = AtWork
	}
	g.timing(&f, s)
	if shape.lasts {
		f.For = g.length(kind, s)
	}
	if shape.steps {
		g.clockChange(&f, s, client)
	}
	if shape.server {
		f.Servers = []int{pick(t, g.Targets[kind]...)}
	} else if shape.link && g.Servers > 1 && !callsResource(f.At) {
		f.Servers = g.someServers()
	}
	return f
}

// timing places a fault within its anchor: at once, at a message, or after a wait.
func (g generator) timing(f *Fault, s Schedule) {
	t := g.t
	switch {
	case f.Kind == Overrun:
	case f.At == AtStart:
		f.Round = 0
		if f.Kind != Skew {
			f.After = s.TTL * pick[time.Duration](t, 0, 0, 1, 3) / 4
		}
	case callsResource(f.At):
	case f.At == AtWaiting && !needsRequest(*f):
		f.After = s.Work * pick[time.Duration](t, 0, 0, 1, 3) / 4
	case IsCall(f.At):
		if needsRequest(*f) || !oneIn(t, 3) {
			f.Message = g.message(f.At)
		}
	case f.At == AtWork:
		f.After = s.Work * pick[time.Duration](t, 0, 1) / 2
	}
}

// message draws the number of a request in the call at an anchor. A release or a
// renewal is seldom more than a few messages long.
func (g generator) message(at Anchor) int {
	early := pick(g.t, 1, 1, 1, 2, 2, 3) // drawn for every call: the later draws depend on it
	if at == AtRelease || at == AtRenew {
		return early
	}
	return pick(g.t, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6)
}

// length draws how long a fault lasts. That is mostly just past the TTL, where leases are
// lost. A short fault ends in the same client's next hold, or just past a client library's timeout.
func (g generator) length(kind Kind, s Schedule) time.Duration {
	long := max(s.TTL, g.ShortestLease) * pick[time.Duration](g.t, 15, 11, 12, 15, 25) / 10
	if kind == Overrun {
		return long
	}
	// A delay or a restart has only the second of these two chances to be long.
	firstChance := !oneIn(g.t, 3) && kind != Delay && kind != Restart
	if firstChance || oneIn(g.t, 3) {
		return long
	}
	short := pick(g.t, s.TTL/2, s.TTL/4, s.TTL*3/4, s.TTL*9/10, s.TTL/10, s.Think+s.Work/2, s.Think+s.Work*3/2)
	return short.Round(time.Millisecond)
}

// clockChange draws the step or the drift of a skew or a jump.
func (g generator) clockChange(f *Fault, s Schedule, client int) {
	t := g.t
	f.By = s.TTL * pick[time.Duration](t, 15, 11, 25, 9, 15, -5, -15) / 10
	if f.Kind != Skew {
		return
	}
	other := (client + 1 + below(t, s.Clients-1)) % s.Clients
	if f.At == AtStart && oneIn(t, 2) {
		// This step makes two nodes' clocks read the same at their first calls. It
		// is fitted to one known flaw, an owner's name that is made from the clock
		// as in redis-clock-owner, which other steps seldom show.
		f.By = time.Duration((other-client)*s.Workers) * Stagger
	} else if oneIn(t, 4) {
		f.By, f.Drift = 0, pick(t, 1, -0.5, 0.1, 3)
	}
}

// someServers returns one, a minority or a majority of the servers, or nil for all.
func (g generator) someServers() []int {
	count := pick(g.t, 0, 1, g.Servers/2, g.Servers/2, g.Servers/2+1)
	first := below(g.t, g.Servers)
	var servers []int
	for i := range count {
		servers = append(servers, (first+i)%g.Servers)
	}
	slices.Sort(servers)
	return servers
}
