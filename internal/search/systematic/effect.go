package systematic

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/schedule"
)

// An effect is a fault that is ready for a point. Those of a lower rank are tried sooner.
type effect struct {
	schedule.Fault
	rank int
	// main says that it is one of the usual forms of its kind.
	main    bool
	moments []Moment
}

func (e effect) isMain() bool { return e.main }

// strikesServer reports whether e is a usual fault of a server.
func (e effect) strikesServer() bool { return e.main && schedule.StrikesServer(e.Kind) }

// holdsUp reports whether e is a usual way to make a node or its request late.
func (e effect) holdsUp() bool { return e.main && e.moments != nil }

// A rule says at which kinds of point one form of a fault can make a difference of its own. At any
// other kind it would do what it does at a neighbouring point, or what another form does there.
type rule struct {
	kind schedule.Kind
	mode schedule.Mode
	rank int
	at   []PointKind
	// moments are those at which it can matter that the fault ends. At first it outlasts the lease, and its run shows when they are.
	moments []Moment
}

var (
	anywhere = []PointKind{Command, Query, Wait, Work}
	atStake  = []PointKind{Command, Wait, Work}
)

var rules = []rule{
	{
		schedule.Pause, "", 0, []PointKind{Command, Query, Wait, Work, Edge, Code},
		[]Moment{PastGrant, ShortOfExpiry, PastExpiry, PastRelease, PastRenewal, PastLongLease},
	},
	{schedule.Overrun, "", 0, []PointKind{Work}, nil},
	{schedule.Crash, schedule.Close, 0, anywhere, nil},
	{schedule.Crash, schedule.Silent, 0, anywhere, nil},
	{schedule.Skew, "", 0, []PointKind{Start, Wait, Work}, nil},
	{schedule.Skew, "", 1, []PointKind{Command}, nil},
	{schedule.Jump, "", 1, atStake, nil},
	// A query that arrives late changes nothing, so only its answer is held up.
	{schedule.Delay, schedule.Stale, 0, []PointKind{Command}, nil},
	{
		schedule.Delay, schedule.Request, 0, []PointKind{Command, Store},
		[]Moment{PastGrant, PastTimeout, ShortOfTimeout, ShortOfExpiry, PastExpiry, PastLongLease},
	},
	{
		schedule.Delay, schedule.Reply, 0, []PointKind{Command, Query, Store, Handshake},
		[]Moment{PastGrant, PastTimeout, ShortOfTimeout, ShortOfExpiry, PastExpiry},
	},
	{schedule.Reset, schedule.Request, 0, []PointKind{Command, Query, Handshake}, nil},
	{schedule.Reset, schedule.Reply, 0, []PointKind{Command, Store}, nil},
	{schedule.Reset, schedule.Now, 0, []PointKind{Wait, Work}, nil},
	{
		schedule.Partition, schedule.Both, 0, []PointKind{Command, Query, Wait, Work, Start, Store},
		[]Moment{PastTimeout, ShortOfTimeout, ShortOfExpiry, PastExpiry, PastLongLease},
	},
	{schedule.Partition, schedule.Reply, 1, atStake, []Moment{PastGrant}},
	// No other usual form makes every try fail at once, where a holder has to keep trying, or loses what a waiter is sent.
	{schedule.Partition, schedule.Refuse, 0, []PointKind{Work, Wait}, []Moment{PastTimeout}},
	{schedule.Partition, schedule.Refuse, 1, []PointKind{Command, Start}, []Moment{PastTimeout}},
	{schedule.Partition, schedule.Request, 2, []PointKind{Wait, Work}, nil},
	{schedule.Cancel, "", 0, []PointKind{Command, Query, Wait, Work, Handshake}, nil},
	{schedule.Reject, "", 0, []PointKind{Command, Query}, nil},
	{schedule.Compact, "", 0, []PointKind{Query, Wait}, nil},
	{schedule.Evict, "", 0, atStake, nil},
	{schedule.Stall, "", 0, atStake, []Moment{PastTimeout, ShortOfTimeout, ShortOfExpiry, PastExpiry}},
	{schedule.Restart, schedule.Keep, 0, atStake, nil},
	{schedule.Restart, schedule.Forget, 0, atStake, nil},
	{schedule.Failover, schedule.Isolate, 0, atStake, nil},
	{schedule.Failover, schedule.Kill, 0, atStake, nil},
}

// pointRanks put first the points at which what the servers hold is about to change, or must not.
var pointRanks = map[PointKind]int{Query: 1, Code: 1, Store: 1, Handshake: 2}

// pointRank is what a point adds to the rank of a fault. Only a query can ask for what a compaction
// took, and a server that says no to other requests may still answer a heartbeat.
func pointRank(p *Point, fault schedule.Kind) int {
	switch {
	case fault == schedule.Compact:
		return oneUnless(p.Kind == Query)
	case fault == schedule.Reject && p.Routine:
		return 1
	}
	return pointRanks[p.Kind]
}

// effects returns every fault to try at a point of a resolved schedule, in a fixed order.
func effects(sp schedule.Space, s schedule.Schedule, p *Point) (all []effect) {
	length := lease(s, p.Trigger.Client, sp.ShortestLease)
	for _, r := range rules {
		needsCluster := r.kind == schedule.Failover && sp.NeedsClusters() && !s.Cluster // which would run otherwise, and so miss the point
		if !slices.Contains(r.at, p.Kind) || !slices.Contains(sp.Kinds, r.kind) || needsCluster {
			continue
		}
		e := effect{Fault: p.Trigger, rank: r.rank, moments: r.moments}
		e.Kind, e.Mode = r.kind, r.mode
		if schedule.Lasts(r.kind) {
			e.For = length * 3 / 2
		}
		for _, form := range forms(sp, p, e, length) {
			form.main, form.rank = form.rank == 0, form.rank+pointRank(p, r.kind)
			for _, aimed := range onMembers(sp, form) {
				all = append(all, onServers(sp, p, aimed)...)
			}
		}
	}
	return all
}

// forms returns the forms of e that differ in more than their mode.
func forms(sp schedule.Space, p *Point, e effect, lease time.Duration) (all []effect) {
	add := func(rank int, change func(*effect)) {
		form := e
		form.rank += rank
		change(&form)
		all = append(all, form)
	}
	switch {
	case e.Kind == schedule.Overrun:
		const longest = 3 * time.Hour // keeps a case with a long pinned TTL inside its limit
		add(0, func(e *effect) { e.For = 3 * lease })
		add(2, func(e *effect) { e.For = min(120*lease, max(longest, 4*lease)) })
	case e.Kind == schedule.Skew || e.Kind == schedule.Jump:
		return clockForms(sp, p, e, lease)
	case e.Kind == schedule.Reject:
		for i, mode := range sp.Modes(schedule.Reject) {
			add(min(i, 1), func(e *effect) { e.Mode, e.For = mode, oneRequest })
		}
		if p.Kind == Command {
			add(1, func(e *effect) { e.Mode = sp.Modes(schedule.Reject)[0] })
		}
	case e.Kind == schedule.Restart || e.Kind == schedule.Failover:
		add(0, func(e *effect) { e.For = (lease / 10).Round(time.Millisecond) })
		add(0, func(*effect) {})
	case e.Kind == schedule.Cancel && !cancellable(e.At, p.Kind):
	case e.Mode == schedule.Stale:
		add(0, func(e *effect) { e.For = 4 * lease })
	default:
		add(0, func(*effect) {})
	}
	return all
}

// oneRequest is too short a time for a second request to follow an answer.
const oneRequest = 100 * time.Microsecond

// cancellable reports whether a point is in something that has a context.
func cancellable(anchor schedule.Anchor, kind PointKind) bool {
	hasContext := schedule.IsCall(anchor) && anchor != schedule.AtOpen
	return kind == Work || hasContext
}

// clockForms steps a clock past a lease, either way. A node's clock may also run at the wrong
// rate, be in another zone, or be off by just as much as the node is ahead of another.
func clockForms(sp schedule.Space, p *Point, e effect, lease time.Duration) (all []effect) {
	add := func(rank int, by time.Duration, drift float64, zone time.Duration) {
		form := e
		form.rank, form.By, form.Drift, form.Zone = e.rank+rank, by, drift, zone
		all = append(all, form)
	}
	add(0, lease*3/2, 0, 0)
	if e.Kind == schedule.Skew || p.Kind == Work {
		add(0, -lease*3/2, 0, 0)
	}
	if p.Kind != Start {
		return all
	}
	add(1, 0, 1, 0)
	add(1, 0, -0.5, 0)
	if sp.Patched {
		add(1, 0, 0, 9*time.Hour)
		add(1, 0, 0, -8*time.Hour)
	}
	for _, offset := range p.Offsets {
		add(1, offset, 0, 0)
	}
	return all
}

// onMembers returns e, and then e for each role in a topology that it can strike alone.
func onMembers(sp schedule.Space, e effect) []effect {
	all := []effect{e}
	for _, role := range sp.RolesFor(e.Fault) {
		form := e
		form.Members, form.main, form.rank = []string{role}, false, e.rank+1
		all = append(all, form)
	}
	return all
}

// onServers returns e for each set of servers that it can strike differently. Servers are
// taken to be alike, so a set is the point's own server and those after it.
func onServers(sp schedule.Space, p *Point, e effect) (all []effect) {
	add := func(servers ...int) {
		form := e
		form.Servers = servers
		counted := servers
		if servers == nil || schedule.StrikesServer(e.Kind) {
			counted = firstServers(0, sp.Servers, sp.Servers)
		}
		if p.Kind == Store {
			counted = []int{sp.Servers}
		}
		for _, i := range counted {
			if p.Sent != nil {
				form.Message += p.Sent[i]
			}
		}
		all = append(all, form)
	}
	if schedule.StrikesServer(e.Kind) {
		targets := sp.Targets[e.Kind]
		e.Link = ""
		add(targets[0])
		if len(targets) > 1 {
			add(targets[len(targets)-1])
		}
		return all
	}
	add()
	if e.Kind == schedule.Partition && sp.Servers > 1 && p.Kind != Store {
		for _, count := range slices.Compact([]int{sp.Servers / 2, sp.Servers/2 + 1}) {
			if count < sp.Servers {
				add(firstServers(p.Server, count, sp.Servers)...)
			}
		}
	}
	return all
}

// firstServers returns count servers from a given one on, in order.
func firstServers(from, count, servers int) (some []int) {
	for i := range count {
		some = append(some, (from+i)%servers)
	}
	slices.Sort(some)
	return some
}
