package sim

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/workers"
)

// plan returns the plan that the options ask for, without its seed.
func (s settings) plan(p search.Protocol) (search.Plan, error) {
	plan := search.Plan{Kinds: s.faults, AlsoPromised: true, Workload: s.workload, Wall: s.wall}
	if err := p.Validate(); err != nil {
		return plan, err
	}
	for _, kind := range s.faults {
		if err := validateKind(kind); err != nil {
			return plan, err
		}
	}
	resolved, err := schedule.Resolve(schedule.Schedule{Workload: plan.Workload, TTL: p.TTL})
	plan.Workload = resolved.Workload
	return plan, err
}

func validateKind(kind FaultKind) error {
	if _, err := text.Find("fault", string(kind), schedule.Kinds()); err != nil {
		return err
	}
	if !slices.Contains(schedule.Kinds(), kind) {
		return fmt.Errorf("the fault %q must be in lower case", kind)
	}
	return nil
}

// config returns the search that the options and go test's flags ask for.
func (s settings) config(p search.Protocol) (search.Config, error) {
	plan, err := s.plan(p)
	if err != nil {
		return search.Config{}, err
	}
	accepted, err := search.ParseIDs(s.accepted)
	if err != nil {
		return search.Config{}, err
	}
	if s.cases < 0 {
		return search.Config{}, fmt.Errorf("sim.Cases(%d) is negative", s.cases)
	}
	if s.processes < 1 {
		return search.Config{}, fmt.Errorf("sim.Processes(%d) is less than 1", s.processes)
	}
	if s.depth != nil {
		if err := plan.SetDepth(*s.depth); err != nil {
			return search.Config{}, fmt.Errorf("sim.Depth(%d): %w", *s.depth, err)
		}
	}
	plan.Seed = s.searchSeed()
	failFast := flag.Lookup("test.failfast").Value.String() == "true"
	cfg := search.Config{
		Plan: plan, Accept: accepted, Named: search.Named(s.faults),
		UntilFired: true, First: failFast, SkipPitfalls: failFast,
	}
	cfg.SetLength(s.caseCount(), 0)
	return cfg, nil
}

// defaultWallCases is small because a case on the wall clock takes seconds.
const defaultWallCases = 5

// caseCount takes the first of these that is set: rapid's flag, and the option. It is zero if nothing sets the length.
func (s settings) caseCount() int {
	checks, given := rapidFlag("rapid.checks", "RAPID_CHECKS")
	cases := s.cases
	if given {
		cases = max(int(checks), 1)
	} else if s.wall {
		cases = cmp.Or(cases, defaultWallCases)
	}
	if testing.Short() {
		return max(cmp.Or(cases, search.DefaultCases)/5, 3)
	}
	return cases
}

// processCount is how many processes may run cases. On the wall clock no case repeats, so a worker could not prove itself.
func (s settings) processCount() int {
	switch {
	case s.wall:
		return 1
	case s.everyCore:
		return workers.EveryCore
	}
	return s.processes
}

// searchSeed returns the seed that the user chose, or else a new one.
func (s settings) searchSeed() uint64 {
	fixed := s.fixedSeed()
	if fixed != nil {
		return *fixed
	}
	return 1 + rand.Uint64N(1<<32)
}

// fixedSeed is the seed that the user chose, or nil.
func (s settings) fixedSeed() *uint64 {
	seed, _ := rapidFlag("rapid.seed", "RAPID_SEED")
	if seed != 0 {
		return &seed
	}
	return s.seed
}

// rapidFlag returns the value of one of rapid's flags, and whether it was given,
// as a flag or in the variable from which rapid takes the flag's default.
func rapidFlag(name, variable string) (value uint64, given bool) {
	given = os.Getenv(variable) != ""
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	value, _ = strconv.ParseUint(flag.Lookup(name).Value.String(), 10, 64) // flag has parsed it once
	return value, given
}
