package search

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// A Plan fixes the schedule of every case of a search.
type Plan struct {
	Seed uint64 `json:"seed"`
	// Kinds are the faults asked for. Nil means DefaultKinds.
	Kinds    []schedule.Kind `json:"faults"`
	Workload string          `json:"workload,omitempty"`
	Wall     bool            `json:"wall,omitempty"`
}

// DefaultKinds are the faults that cost no more than a case without them.
func DefaultKinds() []schedule.Kind {
	return schedule.Distinct(append(schedule.ClientKinds(), schedule.Jump))
}

// Space returns the schedules that plan tries on p, and the kinds that were
// asked for but cannot strike it.
func Space(p Protocol, plan Plan) (space schedule.Space, inapplicable []schedule.Kind) {
	space = schedule.Space{
		Servers: len(p.Servers), Workers: p.Workers, TTL: p.TTL, Workload: plan.Workload, Targets: map[schedule.Kind][]int{},
		ShortestLease: p.ShortestLease(),
	}
	asked := plan.Kinds
	if asked == nil {
		asked = DefaultKinds()
	}
	space.Short = plan.Wall
	for _, kind := range schedule.Distinct(asked) {
		for i := range p.Servers {
			if p.Applies(kind, i, space.Short) {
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
		space.Promised = append(space.Promised, p.Promises[property])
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
		return generator.Example(int(mix(fmt.Sprint(plan.Seed), number) >> 1))
	}
}

func mix(text string, number int) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, number, " ", text))
	return binary.BigEndian.Uint64(sum[:])
}

// Servers names p's servers and their releases. The error is a
// *driver.MissingError if one is not installed.
func Servers(p Protocol, wall bool) (string, error) {
	var names []string
	for _, server := range p.Servers {
		name, err := server.Find(wall)
		if err != nil {
			return "", err
		}
		names = append(names, name)
	}
	return strings.Join(slices.Compact(names), ", "), nil
}

// ID names a finding by the property that broke and the kinds of fault that it
// needs, such as "lease:delay+reset". Findings with one ID are reported once.
func ID(property checker.Property, faults []schedule.Kind) string {
	if len(faults) == 0 {
		return string(property) + ":none"
	}
	return string(property) + ":" + text.Join(schedule.Distinct(faults), "+")
}

// ParseIDs checks findings' ids as a person typed them, and spells them as ID does.
func ParseIDs(typed []string) ([]string, error) {
	var ids []string
	for _, id := range typed {
		name, list, ok := strings.Cut(id, ":")
		if !ok {
			return nil, fmt.Errorf("%q is not the id of a finding, such as lease:delay+reset", id)
		}
		property, err := text.Find("property", name, checker.Properties())
		if err != nil {
			return nil, err
		}
		kinds, err := schedule.ParseKinds(list)
		if err != nil {
			return nil, err
		}
		ids = append(ids, ID(property, kinds))
	}
	return ids, nil
}
