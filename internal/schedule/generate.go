package schedule

import (
	"math/bits"
	"slices"
	"time"

	"pgregory.net/rapid"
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
	// Roles are those that the members of its topology have, if it has one. The first is the primary's.
	Roles []string
	// Rejections are the modes of a reject that its servers have.
	Rejections []Mode
	// Workers is the most workers that a node may have.
	Workers int
	// Permits is above one for a semaphore, and Transfers says that each round needs two locks.
	Permits   int
	Transfers bool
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

// Modes lists the modes of a kind that can reach the lock.
func (sp Space) Modes(kind Kind) []Mode {
	if kind == Reject && sp.Rejections != nil {
		return sp.Rejections
	}
	return shapes[kind].modes
}

// RolesFor returns the roles that f can strike alone, to an effect that it does not have by default.
func (sp Space) RolesFor(f Fault) []string {
	switch {
	case len(sp.Roles) == 0:
	case f.Kind == Stall || f.Kind == Restart || f.Kind == Jump:
		return sp.Roles[1:]
	case f.Kind == Partition && !CallsResource(f.At):
		return sp.Roles
	}
	return nil
}

// crowd returns how many clients contend for sp's lock as hard as the given number do for a lock with one permit.
func (sp Space) crowd(clients int) int { return clients + max(sp.Permits, 1) - 1 }

func (sp Space) allows(kind Kind) bool { return slices.Contains(sp.Kinds, kind) }

// Generator returns the generator of sp's schedules. Every value comes from a
// coarse grid, so that near misses are the same case and shrinking is quick.
//
// A search's seed stands for the schedules that it draws. Adding, removing or
// reordering a draw changes them all.
func (sp Space) Generator() *rapid.Generator[Schedule] {
	return rapid.Custom(func(t *rapid.T) Schedule { return generator{t: t, Space: sp}.schedule() })
}

// A generator draws one schedule of a Space.
type generator struct {
	t *rapid.T
	Space
	// options, if not nil, collects the options that a program has drawn.
	options *[]string
}

func (g generator) schedule() Schedule {
	s := g.program()
	kinds := g.kinds()
	extra := pick(g.t, 0, 0, 1, 1, 2)
	if len(kinds) == 0 {
		return s
	}
	for i := range len(kinds) + extra {
		s.Faults = append(s.Faults, g.fault(kinds[i%len(kinds)], s))
	}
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
	f := Fault{Kind: kind, Client: clientName(s, below(t, s.Clients)), At: pick(t, shape.anchors...), Round: 1 + below(t, s.Rounds)}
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
		g.clockChange(&f, s)
	}
	if shape.server {
		f.Servers = []int{pick(t, g.Targets[kind]...)}
	} else if shape.link && g.Servers > 1 && !CallsResource(f.At) {
		f.Servers = g.someServers()
	}
	roles := g.RolesFor(f)
	if len(roles) > 0 && oneIn(t, 3) {
		f.Members = []string{pick(t, roles...)}
	}
	return f
}

// timing places a fault within its anchor: at once, at a message, or after a wait.
func (g generator) timing(f *Fault, s Schedule) {
	t, inLock := g.t, f.At == AtWork || IsCall(f.At)
	switch {
	case f.Kind == Overrun:
	case f.At == AtStart:
		f.Round = 0
		if f.Kind != Skew {
			f.After = s.TTL * pick[time.Duration](t, 0, 0, 1, 3) / 4
		}
	case CallsResource(f.At):
	case g.Patched && f.Kind == Pause && inLock && oneIn(t, 2):
		// A call through a small client passes a few points, and one through gRPC a hundred.
		f.Point = 1 + below(t, pick(t, 4, 16, 32, 128))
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
	if at == AtRelease || at == AtRenew {
		return pick(g.t, 1, 1, 1, 1, 2, 2, 3, 4)
	}
	return pick(g.t, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7+below(g.t, 6))
}

// length draws how long a fault lasts. That is mostly just past the TTL, where leases are
// lost. A short fault ends in the same client's next hold, or just past a client library's timeout.
func (g generator) length(kind Kind, s Schedule) time.Duration {
	long := max(s.TTL, g.ShortestLease) * pick[time.Duration](g.t, 15, 11, 12, 15, 25) / 10
	if kind == Overrun {
		return min(long*pick[time.Duration](g.t, 1, 1, 2, 2, 3), max(long, 3*time.Hour))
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
func (g generator) clockChange(f *Fault, s Schedule) {
	t := g.t
	f.By = s.TTL * pick[time.Duration](t, 15, 11, 25, 9, 15, -5, -15) / 10
	if f.Kind != Skew {
		return
	}
	if oneIn(t, 4) {
		f.By, f.Drift = 0, pick(t, 1, -0.5, 0.1, 3)
		return
	}
	switch {
	case g.Patched && f.At == AtStart && oneIn(t, 4):
		f.By, f.Zone = 0, pick(t, 9*time.Hour, -8*time.Hour, 330*time.Minute)
	case oneIn(t, 4):
		f.By = time.Duration(1+below(t, 100)) * pick(t, time.Millisecond, -time.Millisecond)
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
