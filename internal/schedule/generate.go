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
	// Promised has the kinds of each promise. Most cases stay inside one, so
	// that pitfalls cannot hide a bug.
	Promised [][]Kind
	// Servers is how many the protocol has, and Targets which of them each
	// server fault can strike.
	Servers int
	Targets map[Kind][]int
	// Workers is the most on a node.
	Workers int
	// TTL, if not zero, is the only one to use.
	TTL      time.Duration
	Workload string
	// ShortestLease is how long the servers may keep a lease, however short its TTL.
	ShortestLease time.Duration
	// Short keeps cases to a few seconds, for the wall clock.
	Short bool
}

// Plain returns the first case of every search: no faults and default client options, so
// that a lock that is wired up wrongly is told so and not called broken.
func (sp Space) Plain(seed uint64) Schedule {
	s := Schedule{Seed: seed, Clients: 3, Rounds: 2, TTL: sp.TTL, Workload: sp.Workload, Cluster: slices.Contains(sp.Kinds, Failover)}
	if sp.Short && s.TTL == 0 {
		s.TTL = 2 * time.Second
	}
	return s
}

// Generator returns the generator of sp's schedules. Every value comes from a
// coarse grid, so that near misses are the same case and shrinking is quick.
func (sp Space) Generator() *rapid.Generator[Schedule] {
	return rapid.Custom(func(t *rapid.T) Schedule {
		d := draw{t, sp}
		s := d.clientOptions()
		kinds := d.kinds()
		for i := range len(kinds) + pick(t, 0, 0, 1, 1, 2) {
			if len(kinds) > 0 {
				s.Faults = append(s.Faults, d.fault(kinds[i%len(kinds)], s))
				s.Faults = append(s.Faults, d.sequel(kinds, s)...)
			}
		}
		s.Faults = append(s.Faults, d.aimed(kinds, s)...)
		return s
	})
}

type draw struct {
	t *rapid.T
	Space
}

var coin = rapid.Bool()

// below is uniform, near enough. rapid's own ranges favour their ends, which
// would starve the middle of every grid.
func below(t *rapid.T, n int) int {
	if n <= 1 {
		return 0
	}
	width, v := bits.Len(uint(n))+3, 0
	for range width {
		if v <<= 1; coin.Draw(t, "bit") {
			v |= 1
		}
	}
	return v * n >> width
}

func pick[T any](t *rapid.T, choices ...T) T { return choices[below(t, len(choices))] }

func oneIn(t *rapid.T, n int) bool { return below(t, n) == n-1 }

// Names that are prefixes of one another, or differ only in case or a separator,
// catch locks that compare or parse them loosely.
var (
	clientNames = [][]string{
		{"worker-1", "worker-10", "worker-100", "worker-11", "worker-2", "worker-20", "worker-21", "worker-3"},
		{"api", "api-2", "API", "api.eu", "api_eu", "api:2", "api-2b", "apiv2"},
	}
	lockNames = [][]string{{"orders"}, {"job-1", "job-10"}, {"orders:eu-2026"}, {"a.b", "a.b.c"}}
)

func (d draw) clientOptions() Schedule {
	t := d.t
	s := Schedule{Seed: uint64(below(t, 1<<20)), Workload: d.Workload, TTL: d.TTL, Cluster: slices.Contains(d.Kinds, Failover)}
	holds := 16
	if s.Clients, s.Workers = pick(t, 2, 3, 3, 4), 1+below(t, d.Workers); s.Workers > 2 {
		s.Clients = 2
	}
	if d.Workload == "inventory" && !d.Short {
		s.Clients = pick(t, 4, 6, 8)
	}
	switch {
	case d.Short && s.TTL == 0:
		s.TTL, holds = pick[time.Duration](t, 2, 3)*time.Second, 6
	case d.Short:
		holds = 4
	case s.TTL == 0:
		s.TTL = pick[time.Duration](t, 30, 10, 5, 8, 15, 20, 30) * time.Second
	}
	s.Rounds = (holds-1)/(s.Clients*s.Workers) + 1
	s.Work = s.TTL / pick[time.Duration](t, 10, 50, 5, 5, 2)
	s.Think = s.TTL / pick[time.Duration](t, 100, 1000, 20, 10)
	s.Patience = s.TTL * pick[time.Duration](t, 50, 50, 50, 20, 10, 3) / 10
	s.OnError = pick(t, Retry, Retry, Reuse, Idle)
	s.Vary, s.Together, s.NoRenew, s.Recheck = oneIn(t, 4), oneIn(t, 4), oneIn(t, 5), oneIn(t, 5)
	s.Reenter, s.Shared = oneIn(t, 2), oneIn(t, 2)
	if oneIn(t, 4) {
		s.Names = slices.Clone(pick(t, clientNames...)[:s.Clients])
	}
	if locks := workload.Locks(d.Workload); len(locks) > 1 {
		s.Locks = locks[:2+below(t, len(locks)-1)]
	} else if oneIn(t, 5) {
		s.Locks = slices.Clone(pick(t, lockNames...))
	}
	return s
}

// kinds turns on a random few of the allowed kinds, so that no kind is always
// there to mask or heal what another does.
func (d draw) kinds() []Kind {
	if len(d.Kinds) == 0 || below(d.t, 10) == 0 {
		return nil
	}
	var pools [][]Kind
	for _, promised := range d.Promised {
		if inside := Among(d.Kinds, promised); len(inside) > 0 {
			pools = append(pools, inside)
		}
	}
	pool := slices.Clone(d.Kinds)
	if len(pools) > 0 && !oneIn(d.t, 4) {
		pool = pick(d.t, pools...)
	}
	var kinds []Kind
	for range min(len(pool), pick(d.t, 1, 2, 2, 3)) {
		i := below(d.t, len(pool))
		kinds = append(kinds, pool[i])
		pool = slices.Delete(pool, i, i+1)
	}
	return kinds
}

func (d draw) fault(kind Kind, s Schedule) Fault {
	t, shape := d.t, shapes[kind]
	client := below(t, s.Clients)
	f := Fault{Kind: kind, Client: Label(client), At: pick(t, shape.anchors...), Round: 1 + below(t, s.Rounds)}
	if s.Names != nil {
		f.Client = s.Names[client]
	}
	if oneIn(t, 3) {
		f.Round = 1
	}
	if shape.modes != nil {
		f.Mode = pick(t, shape.modes...)
	}
	if kind == Reset && f.Mode == Now && slices.Contains([]Anchor{AtOpen, AtRead, AtWrite}, f.At) {
		// A hold that lives on its connection sends nothing while the worker works.
		f.At = AtWork
	}
	d.time(&f, s)
	if shape.lasts {
		f.For = d.length(kind, s)
	}
	if shape.steps {
		d.step(&f, s, client)
	}
	if shape.server {
		f.Servers = []int{pick(t, d.Targets[kind]...)}
	} else if shape.link && d.Servers > 1 && f.At != AtRead && f.At != AtWrite {
		f.Servers = d.someServers()
	}
	return f
}

// time places a fault within its anchor: at once, at a message, or after a wait.
func (d draw) time(f *Fault, s Schedule) {
	t := d.t
	onMessage := f.Kind == Delay || f.Kind == Reset && f.Mode != Now
	switch {
	case f.Kind == Overrun:
	case f.At == AtStart:
		f.Round = 0
		if f.Kind != Skew {
			f.After = s.TTL * pick[time.Duration](t, 0, 0, 1, 3) / 4
		}
	case f.At == AtRead || f.At == AtWrite:
	case f.At == AtWaiting && !onMessage:
		f.After = s.Work * pick[time.Duration](t, 0, 0, 1, 3) / 4
	case IsCall(f.At) && (onMessage || !oneIn(t, 3)):
		// A release or a renewal is seldom more than a few messages long.
		if f.Message = pick(t, 1, 1, 1, 2, 2, 3); f.At != AtRelease && f.At != AtRenew {
			f.Message = pick(t, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6)
		}
	case f.At == AtWork:
		f.After = s.Work * pick[time.Duration](t, 0, 1) / 2
	}
}

// length is mostly just past the TTL, where leases are lost. The short ones
// land in the same client's next hold, or just past a client library's timeout.
func (d draw) length(kind Kind, s Schedule) time.Duration {
	long := max(s.TTL, d.ShortestLease) * pick[time.Duration](d.t, 15, 11, 12, 15, 25) / 10
	if kind == Overrun || !oneIn(d.t, 3) && kind != Delay && kind != Restart || oneIn(d.t, 3) {
		return long
	}
	return pick(d.t, s.TTL/2, s.TTL/4, s.TTL*3/4, s.TTL*9/10, s.TTL/10, s.Think+s.Work/2, s.Think+s.Work*3/2).Round(time.Millisecond)
}

func (d draw) step(f *Fault, s Schedule, client int) {
	t := d.t
	f.By = s.TTL * pick[time.Duration](t, 15, 11, 25, 9, 15, -5, -15) / 10
	if f.Kind != Skew {
		return
	}
	if other := (client + 1 + below(t, s.Clients-1)) % s.Clients; f.At == AtStart && oneIn(t, 2) {
		// Two machines that boot from one image can start at the same clock reading.
		f.By = time.Duration((other-client)*s.Workers) * Stagger
	} else if oneIn(t, 4) {
		f.By, f.Drift = 0, pick(t, 1, -0.5, 0.1, 3)
	}
}

// someServers returns one, a minority or a majority of the servers, or nil for all.
func (d draw) someServers() []int {
	count, first := pick(d.t, 0, 1, d.Servers/2, d.Servers/2, d.Servers/2+1), below(d.t, d.Servers)
	var servers []int
	for i := range count {
		servers = append(servers, (first+i)%d.Servers)
	}
	slices.Sort(servers)
	return servers
}

// sequel sometimes follows a delay with a reset of the same link, so that the
// request that is held lands after its sender has reconnected. Faults that are
// drawn apart almost never meet like that. In any lock, a stale request can do
// most harm if it gives the lock up and lands while its sender holds it again,
// so those are favoured.
func (d draw) sequel(kinds []Kind, s Schedule) []Fault {
	last := &s.Faults[len(s.Faults)-1]
	if last.Kind != Delay || last.Mode != Request || !slices.Contains(kinds, Reset) && (!slices.Contains(d.Kinds, Reset) || !oneIn(d.t, 2)) || oneIn(d.t, 4) {
		return nil
	}
	if oneIn(d.t, 2) {
		last.At, last.Message = AtRelease, pick(d.t, 1, 1, 1, 2)
	}
	if !oneIn(d.t, 4) {
		last.Round, last.For = max(1, min(last.Round, s.Rounds-1)), d.nextHold(s)
	}
	return []Fault{{Kind: Reset, Mode: Now, Client: last.Client, At: last.At, Round: last.Round, After: Stagger, Servers: slices.Clone(last.Servers)}}
}

// nextHold is about how long after a call that failed its worker is half-way
// through a hold. A worker that tries again waits first, and has mostly lost
// its place; one that goes on has mostly kept it.
func (d draw) nextHold(s Schedule) time.Duration {
	wait, queues := s.Think+s.Work/2, oneIn(d.t, 4)
	if s.OnError == Retry {
		wait, queues = wait+Backoff(s), !queues
	}
	if queues {
		wait = max(wait, s.Work*time.Duration(2*s.Clients*s.Workers-1)/2)
	}
	return wait.Round(time.Millisecond)
}
