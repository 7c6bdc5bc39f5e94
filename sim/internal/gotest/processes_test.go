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

// searchCountingSetups returns how often a search of 400 cases, with the default processes, called Setup in this one.
func searchCountingSetups(t *testing.T, onSetup func(setups int)) (setups int) {
	r := recipetest.Named(t, "sqlite-row-fenced")
	p := r.Protocol
	p.Setup = func(n *sim.Node) error {
		setups++
		onSetup(setups)
		return r.Setup(n)
	}
	sim.Check(t, p, sim.Seed(1), sim.Cases(400), sim.Faults(sim.Reset, sim.Crash))
	return setups
}

func TestATestThatCountsItsCasesSeesThemAll(t *testing.T) {
	assert.GreaterOrEqual(t, searchCountingSetups(t, func(int) {}), 400)
}

func TestByDefaultASearchUsesAnotherCore(t *testing.T) {
	if runtime.GOMAXPROCS(0) == 1 && !workers.InWorker() {
		t.Skip("there is no other")
	}
	if !workers.InWorker() {
		t.Setenv("MARK", filepath.Join(t.TempDir(), "worker"))
	}
	mark := os.Getenv("MARK")
	searchCountingSetups(t, func(setups int) {
		if workers.InWorker() {
			assert.NoError(t, os.WriteFile(mark, nil, 0o600))
		}
		// The search must not end before the worker has started.
		for deadline := process.After(2 * time.Minute); setups == 200 && !deadline.Passed(); process.Sleep(time.Millisecond) {
			if _, err := os.Stat(mark); err == nil {
				break
			}
		}
	})
	assert.FileExists(t, mark)
}
