package sim

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/sim/internal/gotest"
)

// Check tests p. It first replays each schedule saved in testdata/locksim/NAME,
// where NAME is the test's, as a subtest. If they pass it searches, in the
// subtest "search", and saves there the minimal schedule of each broken promise,
// with its history and its report. A broken promise fails the test, and so does
// a run that could not decide. Pitfalls are logged.
//
// The search tries every single fault at every point of what the lock does, and then
// pairs of faults, and logs how much it covered. It goes on past its last case until each kind of fault has fired. A
// kind that was asked for and cannot reach the lock is no pass, and neither is a
// saved schedule whose faults no longer fire.
//
// Every case runs in the test's own process, unless [EveryCore] or [Processes] is given.
//
// Check honours -rapid.seed, -rapid.checks, RAPID_SEED, RAPID_CHECKS and -short.
// With -failfast it stops at the first broken promise, and spends no time on
// pitfalls. It skips the test if a server is not installed, unless the environment
// variable CI is set, or the server's own variable names one.
func Check(t *testing.T, p Protocol, opts ...Option) {
	t.Helper()
	newTest(t, p, apply(opts)).Check(t)
}

// Fuzz lets go test -fuzz choose p's schedules. Failures are minimised and saved
// as by [Check], in the fuzz target's name. Without -fuzz it runs a few fixed
// inputs and whatever has been saved.
func Fuzz(f *testing.F, p Protocol, opts ...Option) {
	f.Helper()
	newTest(f, p, apply(opts)).Fuzz(f)
}

// Schedules returns the generator of [Fuzz] and of [Check]'s random cases, for use in your own
// rapid.Check with [Run]. It uses the options [Faults], [Workload] and
// [WallClock], and panics if they or p are invalid, or if a fault that
// they name cannot affect p.
func Schedules(p Protocol, opts ...Option) *rapid.Generator[Schedule] {
	lowered, s := lower(p), apply(opts)
	plan, err := s.plan(lowered)
	if err != nil {
		panic("sim.Schedules: " + err.Error())
	}
	space, inapplicable := search.Space(lowered, plan)
	if err := search.Unusable(inapplicable, search.Named(s.faults)); err != nil {
		panic("sim.Schedules: " + err.Error())
	}
	return space.Generator()
}

// newTest skips or fails t if p cannot be tested.
func newTest(t testing.TB, p Protocol, s settings) *gotest.Test {
	t.Helper()
	p.Name = cmp.Or(p.Name, t.Name())
	lowered := lower(p)
	if lowered.Program != nil {
		t.Cleanup(lowered.Program.Stop)
	}
	cfg, err := s.config(lowered)
	if err == nil {
		_, err = search.Servers(lowered, s.wall)
	}
	if driver.Skippable(err) {
		t.Skip(err)
	} else if err != nil {
		t.Fatalf("locksim: %v", err)
	}
	return &gotest.Test{Name: t.Name(), Protocol: lowered, Config: cfg, FreshSeed: s.fixedSeed() == nil, Processes: s.processCount()}
}
