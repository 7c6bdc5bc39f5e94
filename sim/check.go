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

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/gotest"
)

// Check tests p. It first replays each schedule saved in testdata/locksim/NAME,
// where NAME is the test's, as a subtest. If they pass it searches, in the
// subtest "search", and saves there the minimal schedule of each broken promise,
// with its history and its report. A broken promise fails the test, and so does
// a run that could not decide. Pitfalls are logged.
//
// The search goes on past its last case until each kind of fault has fired. A
// kind that was asked for and cannot reach the lock is no pass, and neither is a
// saved schedule whose faults no longer strike.
//
// Check honours -rapid.seed, -rapid.checks, RAPID_SEED, RAPID_CHECKS and -short.
// With -failfast it stops at the first broken promise, and spends no time on
// pitfalls. It skips the test if a server is not installed, unless the environment
// variable CI is set, or the server's own variable names one.
func Check(t *testing.T, p Protocol, opts ...Option) {
	t.Helper()
	test := newTest(t, p, apply(opts))
	if test.ReplaySaved(t) {
		t.Run("search", test.Search)
	}
}

// Fuzz lets go test -fuzz choose p's schedules. Failures are minimised and saved
// as by [Check], in the fuzz target's name. Without -fuzz it runs a few fixed
// inputs and whatever has been saved.
func Fuzz(f *testing.F, p Protocol, opts ...Option) {
	f.Helper()
	newTest(f, p, apply(opts)).Fuzz(f)
}

// Schedules returns the generator that [Check] draws from, for use in your own
// rapid.Check with [Run]. It uses the options [Faults], [Workload] and
// [WallClock], and panics if they or p are invalid, or if a fault that
// they name cannot strike p.
func Schedules(p Protocol, opts ...Option) *rapid.Generator[Schedule] {
	low := lower(p)
	plan, err := apply(opts).plan(low)
	if err != nil {
		panic("sim.Schedules: " + err.Error())
	}
	space, inapplicable := search.Space(low, plan)
	if err := search.Unusable(inapplicable, search.Named(apply(opts).faults)); err != nil {
		panic("sim.Schedules: " + err.Error())
	}
	return space.Generator()
}

func newTest(t testing.TB, p Protocol, s settings) *gotest.Test {
	t.Helper()
	p.Name = cmp.Or(p.Name, t.Name())
	low := lower(p)
	cfg, err := s.config(low)
	if err == nil {
		_, err = search.Servers(low, s.wall)
	}
	if driver.Skippable(err) {
		t.Skip(err)
	} else if err != nil {
		t.Fatalf("locksim: %v", err)
	}
	return &gotest.Test{Name: t.Name(), Protocol: low, Config: cfg, FreshSeed: s.fixedSeed() == nil}
}

func (s settings) plan(p search.Protocol) (search.Plan, error) {
	plan := search.Plan{Kinds: s.faults, Workload: s.workload, Wall: s.wall}
	if err := p.Validate(); err != nil {
		return plan, err
	}
	for _, kind := range s.faults {
		if _, err := text.Find("fault", string(kind), schedule.Kinds()); err != nil || !slices.Contains(schedule.Kinds(), kind) {
			return plan, cmp.Or(err, fmt.Errorf("the fault %q must be in lower case", kind))
		}
	}
	// What is promised is checked, even where it is not tried by default.
	space, _ := search.Space(p, plan)
	for _, promised := range p.Promises {
		for _, kind := range promised {
			if s.faults == nil && !slices.Contains(space.Kinds, kind) {
				plan.Kinds = schedule.Distinct(slices.Concat(space.Kinds, plan.Kinds, []FaultKind{kind}))
			}
		}
	}
	resolved, err := schedule.Resolve(Schedule{Workload: s.workload, TTL: p.TTL})
	plan.Workload = resolved.Workload
	return plan, err
}

func (s settings) config(p search.Protocol) (cfg search.Config, err error) {
	if cfg.Plan, err = s.plan(p); err != nil {
		return cfg, err
	}
	if cfg.Accept, err = search.ParseIDs(s.accepted); err != nil {
		return cfg, err
	}
	if s.cases < 0 {
		return cfg, fmt.Errorf("sim.Cases(%d) is negative", s.cases)
	}
	cfg.Named, cfg.UntilFired = search.Named(s.faults), true
	checks, given := rapidFlag("rapid.checks", "RAPID_CHECKS")
	if cfg.Cases = int(checks); !given && s.wall {
		cfg.Cases = cmp.Or(s.cases, 5)
	} else if !given {
		cfg.Cases = cmp.Or(s.cases, cfg.Cases)
	}
	if testing.Short() {
		cfg.Cases = max(cfg.Cases/5, 3)
	}
	cfg.Cases = max(cfg.Cases, 1)
	cfg.First = flag.Lookup("test.failfast").Value.String() == "true"
	cfg.SkipPitfalls = cfg.First
	cfg.Seed = 1 + rand.Uint64N(1<<32)
	if seed := s.fixedSeed(); seed != nil {
		cfg.Seed = *seed
	}
	return cfg, nil
}

// fixedSeed is the seed that the user chose, or nil.
func (s settings) fixedSeed() *uint64 {
	if seed, _ := rapidFlag("rapid.seed", "RAPID_SEED"); seed != 0 {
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
