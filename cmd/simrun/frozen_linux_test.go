package main

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

// startAndFreeze begins an endless search with nothing to minimise, and stops the
// process of it that has the given name. It returns all that the search started.
func startAndFreeze(t *testing.T, protocol, name string) (*invocation, map[int]string) {
	recipetest.Named(t, protocol)
	out := t.TempDir()
	p := start(t, out, nil, "run", protocol, "--faults=none", "--seed=1", "--time=1h", "--workers=1")
	family := p.underWay(t, out)
	for pid, line := range family {
		if strings.Contains(line, name) {
			require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			return p, family
		}
	}
	require.Failf(t, "no such process", "%s is not among %v", name, family)
	return nil, nil
}

func (p *invocation) leavesNothing(t *testing.T, family map[int]string) {
	eventually(t, "the end of everything that simrun started", func() bool { return len(p.left(family)) == 0 })
}

func TestAFrozenWorkerGivesNoVerdict(t *testing.T) {
	t.Parallel()
	p, family := startAndFreeze(t, "redis-nx", "worker-process")
	stopped := p.wait(t, 3)[0]
	assert.Contains(t, stopped.Undecided, "a worker froze")
	assert.NotContains(t, slices.Collect(maps.Values(stopped.Verdicts)), "ok")
	p.leavesNothing(t, family)
}

func TestOneSignalEndsARunWhateverIsFrozen(t *testing.T) {
	t.Parallel()
	for name, protocol := range map[string]string{"worker-process": "redis-nx", "redis-server": "redis-nx", "java": "zk-queue"} {
		t.Run(name, func(t *testing.T) {
			p, family := startAndFreeze(t, protocol, name)
			require.NoError(t, p.Process.Signal(syscall.SIGTERM))
			assert.Equal(t, "interrupted", p.wait(t, 3)[0].Undecided)
			p.leavesNothing(t, family)
		})
	}
}

func TestNothingThatIsFrozenOutlivesAKilledRun(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"worker-process", "redis-server"} {
		t.Run(name, func(t *testing.T) {
			p, family := startAndFreeze(t, "redis-nx", name)
			require.NoError(t, p.Process.Kill())
			_ = p.Wait()
			p.leavesNothing(t, family)
		})
	}
}

func TestASuspendedRunIsNotTakenForAFrozenOne(t *testing.T) {
	t.Parallel()
	p, family := startAndFreeze(t, "redis-nx", "worker-process")
	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGSTOP))
	time.Sleep(17 * time.Second) // longer than a worker may be silent
	require.NoError(t, p.Process.Signal(syscall.SIGCONT))
	time.Sleep(time.Second) // for simrun to look before its worker can answer
	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGCONT))
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, "interrupted", p.wait(t, 3)[0].Undecided)
	p.leavesNothing(t, family)
}
