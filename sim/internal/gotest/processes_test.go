//go:build unix

package gotest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/internal/workers"
)

func TestASearchIsTheSameInAnyNumberOfProcesses(t *testing.T) {
	varies := regexp.MustCompile(`\(\d+\.\d+s\)|/\S*TestASearchIsTheSame\S*|locksim: .*cases, about .*\n`)
	search := func(processes string) string {
		out, passed := goTest(t, t.TempDir(), []string{"LOCK=sqlite-client-clock", "RAPID_CHECKS=300", "PROCESSES=" + processes})
		require.False(t, passed, out)
		require.Contains(t, out, "300 cases on sqlite")
		return varies.ReplaceAllString(out, "")
	}
	assert.Equal(t, search("1"), search("3"))
}

// check searches 400 cases, and calls onSetup in each.
func check(t *testing.T, onSetup func(), opts ...sim.Option) {
	r := recipetest.Named(t, "sqlite-row-fenced")
	p := r.Protocol
	p.Setup = func(n *sim.Node) error {
		onSetup()
		return r.Setup(n)
	}
	sim.Check(t, p, append(opts, sim.Seed(1), sim.Cases(400), sim.Faults(sim.Reset, sim.Crash))...)
}

// A tally counts the cases of one process.
type tally struct {
	setups int
	mark   string // a file that a worker makes
}

func newTally(t *testing.T, atEnd func(*tally)) *tally {
	if !workers.InWorker() {
		if runtime.GOMAXPROCS(0) == 1 {
			t.Skip("there is no other core")
		}
		t.Setenv("MARK", filepath.Join(t.TempDir(), "worker"))
	}
	c := &tally{mark: os.Getenv("MARK")}
	t.Cleanup(func() { atEnd(c) })
	return c
}

// count holds up the search until a worker has started.
func (c *tally) count() {
	c.setups++
	if workers.InWorker() {
		_ = os.WriteFile(c.mark, nil, 0o600)
	}
	for deadline := process.After(2 * time.Minute); c.setups == 200 && !deadline.Passed(); process.Sleep(time.Millisecond) {
		if _, err := os.Stat(c.mark); err == nil {
			break
		}
	}
}

func TestEveryCoreUsesAnotherCore(t *testing.T) {
	check(t, newTally(t, func(c *tally) { assert.FileExists(t, c.mark) }).count, sim.EveryCore())
}

func TestAHelperThatCountsTheCasesSeesThemAll(t *testing.T) {
	check(t, newTally(t, func(c *tally) { assert.GreaterOrEqual(t, c.setups, 400) }).count, sim.EveryCore())
}

// TestUsersBudget is a user's test of a bound that each process's share of the cases keeps, and all of them together break.
// It is judged after the call, and in a subtest that no worker process would run.
func TestUsersBudget(t *testing.T) {
	if os.Getenv("BUDGET") == "" {
		t.Skip("another test runs it")
	}
	setups := 0
	t.Run("lock", checkWith(func() { setups++ }))
	t.Run("budget", func(t *testing.T) { assert.Less(t, setups, 400, "over budget in a subtest") })
	assert.Less(t, setups, 400, "over budget after the call")
}

func checkWith(onSetup func()) func(*testing.T) {
	return func(t *testing.T) { check(t, onSetup) }
}

func TestByDefaultATestSeesEveryCase(t *testing.T) {
	out, passed := goTest(t, t.TempDir(), []string{"BUDGET=1", "GOMAXPROCS=2"}, "-test.run=^TestUsersBudget$")
	assert.False(t, passed)
	assert.Contains(t, out, "over budget in a subtest")
	assert.Contains(t, out, "over budget after the call")
}
