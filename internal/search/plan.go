package search

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

// A Plan fixes the schedule of every case of a search.
type Plan struct {
	Seed uint64 `json:"seed"`
	// Kinds are the faults asked for. Nil means DefaultKinds.
	Kinds    []schedule.Kind `json:"faults"`
	Workload string          `json:"workload,omitempty"`
	Wall     bool            `json:"wall,omitempty"`
	// Random has rapid draw every case, with nothing read from a trace. The benchmark measures the search against that.
	Random bool `json:"random,omitempty"`
}

// DefaultKinds are the faults that cost no more than a case without them.
func DefaultKinds() []schedule.Kind {
	return schedule.Distinct(slices.Concat(schedule.ClientKinds(), schedule.RefusalKinds(), []schedule.Kind{schedule.Jump}))
}

// Space returns the schedules that plan tries on p, and the kinds that were
// asked for but cannot affect it.
func Space(p Protocol, plan Plan) (space schedule.Space, inapplicable []schedule.Kind) {
	space = schedule.Space{
		Servers: len(p.Servers), Workers: p.Workers, TTL: p.TTL, FineTTL: p.FineTTL, Workload: plan.Workload,
		Targets: map[schedule.Kind][]int{}, ShortestLease: p.ShortestLease(), Short: plan.Wall,
		Patched: p.Patches(schedule.Schedule{}, plan.Wall),
	}
	for _, server := range p.Servers {
		for _, mode := range server.Traits().Rejections {
			if !slices.Contains(space.Rejections, schedule.Mode(mode)) {
				space.Rejections = append(space.Rejections, schedule.Mode(mode))
			}
		}
	}
	asked := plan.Kinds
	if asked == nil {
		asked = DefaultKinds()
	}
	for _, kind := range schedule.Distinct(asked) {
		for i := range p.Servers {
			if p.Applies(kind, i, plan.Wall) {
				space.Targets[kind] = append(space.Targets[kind], i)
			}
		}
		if space.Targets[kind] != nil {
			space.Kinds = append(space.Kinds, kind)
		} else if plan.Kinds != nil {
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

// Schedules returns the function that gives plan's schedule for each case, from
// 1. A case depends on nothing but its number, so any worker can run it.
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

// hashCase hashes a text together with a case's number. What a seed draws, and a
// Tally's digest, both depend on it.
func hashCase(text string, number int) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, number, " ", text))
	return binary.BigEndian.Uint64(sum[:])
}
