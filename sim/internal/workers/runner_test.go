//go:build unix

package workers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/internal/workers"
)

// A rig is a Runner of two processes, on a lock that calls onRare in a case of three clients and in no other.
type rig struct {
	*workers.Runner
	t        *testing.T
	protocol search.Protocol
}

var (
	usual = search.Job{Schedule: schedule.Schedule{Clients: 2, Rounds: 1}}
	rare  = search.Job{Schedule: schedule.Schedule{Clients: 3, Rounds: 1}}
)

// counting is a Runner whose every case reaches block 7.
type counting struct{ search.Local }

func (c counting) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	result, err := c.Local.Run(ctx, p, job)
	result.Reached = []int{7}
	return result, err
}

// newRig returns once a worker has begun to start. In the worker it does not return.
func newRig(t *testing.T, lock string, onRare func()) rig {
	r := recipetest.Named(t, lock)
	p := r.Protocol
	p.Name = "lock"
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		if n.Name() == "C" {
			onRare()
		}
		return r.Open(n)
	}
	call, protocol := workers.NewCall(t), recipe.Lower(p)
	if workers.InWorker() {
		call.Serve(counting{}, protocol)
		t.SkipNow()
	}
	runner := workers.NewRunner(t.Context(), search.Local{}, call, 2)
	t.Cleanup(runner.Close)
	for range 100 {
		require.Equal(t, 1, runner.Slots(), "a short search starts no worker")
		_, err := runner.Run(t.Context(), protocol, usual)
		require.NoError(t, err)
	}
	return rig{runner, t, protocol}
}

func (r rig) awaitWorker() {
	require.Eventually(r.t, func() bool { return r.Slots() == 2 }, time.Minute, time.Millisecond)
}

// runUntilDismissed runs the rare case until it has cost the Runner its worker, and returns that run's error.
func (r rig) runUntilDismissed() (runs int, err error) {
	r.awaitWorker()
	for r.Slots() == 2 {
		require.NoError(r.t, err)
		require.Less(r.t, runs, 100, "each run goes to the worker as likely as not")
		_, err = r.Run(r.t.Context(), r.protocol, rare)
		runs++
	}
	r.Close()
	return runs, err
}

func TestAWorkerGivesTheResultsOfTheTestsOwnProcess(t *testing.T) {
	here := 0
	r := newRig(t, "sqlite-row", func() { here++ })
	want, err := r.Run(t.Context(), r.protocol, rare)
	require.NoError(t, err)
	r.awaitWorker()
	const runs = 60
	for range runs {
		got, err := r.Run(t.Context(), r.protocol, rare)
		require.NoError(t, err)
		assert.Equal(t, want.Digest, got.Digest)
		assert.Equal(t, want.Check.Verdicts, got.Check.Verdicts)
	}
	assert.Less(t, here, runs)
	r.Close()
	require.NoError(t, r.Dismissed())
	assert.Equal(t, 1, r.Slots())
	assert.Contains(t, r.Reached(), 7)
}

func TestAWorkerWithAnotherLockIsNotUsed(t *testing.T) {
	lock := "sqlite-row"
	if workers.InWorker() {
		lock = "sqlite-client-clock"
	}
	r := newRig(t, lock, func() {})
	require.Eventually(t, func() bool { return r.Dismissed() != nil }, time.Minute, time.Millisecond)
	require.ErrorContains(t, r.Dismissed(), "did not go the same way")
	assert.Equal(t, 1, r.Slots())
}

func TestAWorkerThatNeverReachesTheCallIsNotUsed(t *testing.T) {
	if workers.InWorker() {
		t.Skip("its set-up needs what the first process has taken")
	}
	r := newRig(t, "sqlite-row", func() {})
	require.Eventually(t, func() bool { return r.Dismissed() != nil }, time.Minute, time.Millisecond)
	require.ErrorContains(t, r.Dismissed(), "the test did not run in another process")
}

func TestWhatACasePrintsInAWorkerIsPrintedByTheTest(t *testing.T) {
	printed := 0
	r := newRig(t, "sqlite-row", func() { printed++; t.Log("a line") })
	runs, err := r.runUntilDismissed()
	require.NoError(t, err)
	require.ErrorContains(t, r.Dismissed(), "log or print")
	assert.Equal(t, runs, printed)
}

func TestWhatGoesWrongOnlyInAWorkerIsNoPass(t *testing.T) {
	for want, fail := range map[string]func(*testing.T){
		"the test failed in a worker": func(t *testing.T) { t.Error("an assertion of the user's") },
		"unlock of unlocked mutex":    func(*testing.T) { new(sync.Mutex).Unlock() },
		"the lock's own panic":        func(*testing.T) { panic("the lock's own panic") },
	} {
		t.Run(want, func(t *testing.T) {
			_, err := newRig(t, "sqlite-row", func() {
				if workers.InWorker() {
					fail(t)
				}
			}).runUntilDismissed()
			require.ErrorContains(t, err, want)
		})
	}
}

func TestAWorkerServesItsOwnCallAndCleansUp(t *testing.T) {
	if workers.InWorker() {
		marks := os.Getenv("MARKS")
		t.Cleanup(func() { _ = os.WriteFile(filepath.Join(marks, "cleaned"), nil, 0o600) })
		t.Run("subtest", func(*testing.T) { _ = os.WriteFile(filepath.Join(marks, "subtest"), nil, 0o600) })
		fmt.Println("the set-up may print")
	}
	marks := t.TempDir()
	t.Setenv("MARKS", marks)
	sim.Check(t, recipetest.Named(t, "sqlite-row-fenced").Protocol, sim.Seed(1), sim.Cases(1), sim.Faults())
	r := newRig(t, "sqlite-row", func() {})
	r.awaitWorker()
	r.Close()
	assert.FileExists(t, filepath.Join(marks, "cleaned"))
	assert.NoFileExists(t, filepath.Join(marks, "subtest"))
}

func TestAFailureOfTheRestOfTheTestInAWorkerIsKnown(t *testing.T) {
	for name, fails := range map[string]bool{"fails": true, "passes": false} {
		t.Run(name, func(t *testing.T) {
			if fails && workers.InWorker() {
				defer t.Error("an assertion of the user's, after the search")
			}
			r := newRig(t, "sqlite-row", func() {})
			r.awaitWorker()
			r.Close()
			assert.True(t, r.Used())
			assert.Equal(t, fails, r.TestFailed())
		})
	}
}
