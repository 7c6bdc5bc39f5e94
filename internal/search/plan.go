package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/systematic"
)

// A Plan fixes the schedule of every case of a search.
type Plan struct {
	Seed uint64 `json:"seed"`
	// Kinds are the faults asked for. Nil means DefaultKinds.
	Kinds []schedule.Kind `json:"faults"`
	// AlsoPromised adds to the default kinds those that the lock promises to survive. It is for a user's lock.
	AlsoPromised bool   `json:"also_promised,omitempty"`
	Workload     string `json:"workload,omitempty"`
	Wall         bool   `json:"wall,omitempty"`
	// Depth is the most faults that are placed in one case, from 1 to MaxDepth. Zero is two, with some random cases among the pairs.
	Depth int `json:"depth,omitempty"`
	// Random has rapid draw every case, with nothing read from a trace. The benchmark measures the search against that.
	Random bool `json:"random,omitempty"`
}

// MaxDepth is the greatest Depth.
const MaxDepth = systematic.MaxDepth

// SetDepth sets the Depth that a user has asked for, once the Kinds and the clock are set. Depth 0 is a search with no faults.
func (p *Plan) SetDepth(depth int) error {
	switch {
	case depth < 0 || depth > MaxDepth:
		return fmt.Errorf("it must be from 0 to %d", MaxDepth)
	case p.Wall:
		return errors.New("it needs simulated time, since a fault is placed by a run that must repeat exactly")
	case depth == 0:
		p.Kinds = []schedule.Kind{}
	}
	p.Depth = max(depth, 1)
	return nil
}

// places reports whether p places faults from traces. No run on the wall clock repeats exactly enough for that.
func (p Plan) places() bool { return !p.Random && !p.Wall }

// bound is the most faults that p places in one case.
func (p Plan) bound() int { return cmp.Or(p.Depth, 2) }

// DefaultKinds are the faults that cost no more than a case without them.
func DefaultKinds() []schedule.Kind {
	return schedule.Distinct(slices.Concat(schedule.ClientKinds(), schedule.HealthyServerKinds(), []schedule.Kind{schedule.Jump}))
}

// kindsFor returns the kinds that p asks of a lock, and those of them that a user must be told of if they do not apply.
// The default promises have the kinds in which a server says no, so those are not the user's own word.
func (p Plan) kindsFor(lock Protocol, topology bool) (asked, expected []schedule.Kind) {
	if p.Kinds != nil {
		return p.Kinds, p.Kinds
	}
	asked = DefaultKinds()
	if topology { // it is there to fail over
		asked = append(asked, schedule.Failover)
	}
	if p.AlsoPromised {
		promised := slices.Concat(slices.Collect(maps.Values(lock.Promises))...)
		expected = schedule.Except(promised, schedule.HealthyServerKinds())
	}
	return append(asked, expected...), expected
}

// Space returns the schedules that plan tries on p, and the kinds that were
// asked for but cannot affect it.
func Space(p Protocol, plan Plan) (space schedule.Space, inapplicable []schedule.Kind) {
	space = schedule.Space{
		Servers: len(p.Servers), Workers: p.Workers, TTL: p.TTL, FineTTL: p.FineTTL, Workload: plan.Workload,
		Targets: map[schedule.Kind][]int{}, ShortestLease: p.ShortestLease(), Short: plan.Wall,
		Permits: p.Permits, Transfers: p.AcquireAll != nil,
		Patched: p.Patches(schedule.Schedule{}, plan.Wall),
	}
	for _, server := range p.Servers {
		if space.Roles == nil {
			space.Roles = server.Traits().Layout.Roles
		}
		for _, mode := range server.Traits().Rejections {
			if !slices.Contains(space.Rejections, schedule.Mode(mode)) {
				space.Rejections = append(space.Rejections, schedule.Mode(mode))
			}
		}
	}
	asked, expected := plan.kindsFor(p, space.Roles != nil)
	hasNoLayout := func(d driver.Driver) bool { return d.Traits().Layout.Members == nil }
	if slices.ContainsFunc(p.Servers, hasNoLayout) {
		space.Roles = nil
	}
	for _, kind := range schedule.Distinct(asked) {
		for i := range p.Servers {
			if p.Applies(kind, i, plan.Wall) {
				space.Targets[kind] = append(space.Targets[kind], i)
			}
		}
		if space.Targets[kind] != nil {
			space.Kinds = append(space.Kinds, kind)
		} else if slices.Contains(expected, kind) {
			inapplicable = append(inapplicable, kind)
		}
	}
	for _, property := range checker.Properties() {
		promised := p.Promises[property]
		cause, follows := followsFrom[property]
		if !follows || !schedule.Within(promised, p.Promises[cause]) {
			space.Promised = append(space.Promised, promised)
		}
	}
	return space, inapplicable
}

// Schedules returns the function that gives, for each number from 1, the schedule that rapid draws if plan has that case drawn at random.
func Schedules(p Protocol, plan Plan) func(number int) schedule.Schedule {
	space, _ := Space(p, plan)
	generator := space.Generator()
	return func(number int) schedule.Schedule {
		if number == 1 {
			return space.Plain(0)
		}
		return generator.Example(int(hashCase(fmt.Sprint(plan.Seed), number) >> 1))
	}
}

// Fingerprint changes when a release makes other cases from plan's seed.
func Fingerprint(p Protocol, plan Plan) string {
	plan.Seed = 0
	space, _ := Space(p, plan)
	schedules, hash := Schedules(p, plan), sha256.New()
	fmt.Fprint(hash, systematic.Fingerprint(space))
	for number := 1; number <= 20; number++ {
		fmt.Fprint(hash, schedules(number))
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// hashCase hashes a text together with a case's number. What a seed draws, and a
// Tally's digest, both depend on it.
func hashCase(text string, number int) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, number, " ", text))
	return binary.BigEndian.Uint64(sum[:])
}
