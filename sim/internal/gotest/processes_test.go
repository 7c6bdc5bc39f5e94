//go:build unix

package gotest_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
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

func TestByDefaultEveryCaseWritesToTheTestsOwnVariables(t *testing.T) {
	const cases = 300
	r := recipetest.Named(t, "sqlite-row-fenced")
	p, setups := r.Protocol, 0
	p.Setup = func(n *sim.Node) error {
		setups++
		return r.Setup(n)
	}
	sim.Check(t, p, sim.Seed(1), sim.Cases(cases), sim.Faults(sim.Reset, sim.Crash))
	assert.GreaterOrEqual(t, setups, cases)
}
