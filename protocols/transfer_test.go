package protocols_test

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

var transferCases = flag.Int("transfer.cases", 12, "how many cases to try on each sound way to take two locks")

// transferOn returns a built-in lock with the routine of a built-in transfer.
func transferOn(t *testing.T, lock, transfer string) sim.Protocol {
	p := recipetest.Named(t, lock).Protocol
	routine, err := recipe.Find(transfer)
	require.NoError(t, err)
	p.AcquireAll = routine.AcquireAll
	return p
}

// givingWay takes the locks in the wrong order, but waits only briefly for the second.
func givingWay(ctx context.Context, n *sim.Node, locks []sim.NamedLock) error {
	for {
		if _, err := locks[0].Acquire(ctx); err != nil {
			return err
		}
		brief, cancel := context.WithTimeout(ctx, n.TTL()/10)
		_, err := locks[1].Acquire(brief)
		cancel()
		if !errors.Is(err, sim.ErrBusy) {
			return err
		}
		if err := locks[0].Release(ctx); err != nil {
			return err
		}
		if !retry.Sleep(ctx, time.Duration(n.Rand().Int64N(int64(n.TTL()/5)))) {
			return sim.ErrBusy
		}
	}
}

func TestWaitingForALockThatIsRightlyHeldBreaksNothing(t *testing.T) {
	row := recipetest.Row{Faults: "client", Cases: *transferCases, Holds: []checker.Property{checker.Lease, checker.Handover, checker.Progress}}
	for _, lock := range []string{"redis-nx-fenced", "redis-watchdog", "etcd-cas", "sqlite-row"} {
		t.Run(lock, func(t *testing.T) { row.Check(t, transferOn(t, lock, "redis-transfer")) })
	}
	t.Run("giving way", func(t *testing.T) {
		p := recipetest.Named(t, "redis-watchdog").Protocol
		p.Name, p.AcquireAll = "giving-way", givingWay // by a name of its own it runs on the patched runtime
		row.Check(t, p)
		recipetest.Deterministic(t, p, "client", *transferCases/4)
		c := recipetest.Replay(t, p, typed(t, "together: true"))
		assert.True(t, slices.ContainsFunc(c.History.Ops, func(op history.Op) bool { return op.Outcome == history.No }), "the two must meet")
		assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Progress])
		assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Data])
	})
}

func TestADeadlockIsShownAsACycle(t *testing.T) {
	for lock, c := range map[string]struct{ schedule, cycle string }{
		"redis-watchdog": {
			"clients: 3\nlocks: [x, y, z]\ntogether: true",
			`A holds "x" and waits for "y"; B holds "y" and waits for "z"; C holds "z" and waits for "x"`,
		},
		"etcd-cas":   {"locks: [x, y]\ntogether: true", `A holds "x" and waits for "y"; B holds "y" and waits for "x"`},
		"sqlite-row": {"locks: [x, y]\nfaults: [{kind: pause, client: A, at: acquire, visit: 2, for: 1s}]", `B holds "y" and waits for "x"`},
	} {
		t.Run(lock, func(t *testing.T) {
			p := recipe.Lower(transferOn(t, lock, "redis-transfer-unordered"))
			result, _ := search.Replay(t.Context(), search.Local{}, p, typed(t, c.schedule), nil)
			require.Len(t, result.Findings, 1, "%v", result.Undecided)
			f := result.Findings[0]
			assert.Equal(t, "lock-order", f.ID(), terminal.Finding(f))
			assert.True(t, f.Cause.Confirmed, terminal.Finding(f))
			assert.Contains(t, f.Summary, c.cycle)
			assert.Regexp(t, `B \(y\) +\|=+`, terminal.Finding(f))
			page, err := report.Page(result.Findings, func(*search.Finding) string { return "" })
			require.NoError(t, err)
			assert.Contains(t, string(page), "B (y)")
		})
	}
}

func TestATransferTakesFromOneAccountWhatItGivesTheOther(t *testing.T) {
	c := recipetest.Replay(t, recipetest.Named(t, "redis-transfer").Protocol, typed(t, "clients: 2"))
	var writes []string
	for _, op := range c.History.Ops {
		if op.Kind == history.Write {
			writes = append(writes, op.Client+" "+op.Lock+" "+op.Text)
		}
	}
	assert.Equal(t, "A checking $990, A savings $1010, B savings $990, B checking $1010", strings.Join(writes, ", "))
}

func TestMistakesInAcquireAll(t *testing.T) {
	for want, routine := range map[string]func(context.Context, []sim.NamedLock){
		`returned nil, and did not hold the lock "savings"`:   func(ctx context.Context, locks []sim.NamedLock) { _, _ = locks[0].Acquire(ctx) },
		`released the lock "checking", which it did not hold`: func(ctx context.Context, locks []sim.NamedLock) { _ = locks[0].Release(ctx) },
		`acquired the lock "checking", which it held already`: func(ctx context.Context, locks []sim.NamedLock) {
			_, _ = locks[0].Acquire(ctx)
			_, _ = locks[0].Acquire(ctx)
		},
		"A's AcquireAll panicked: no": func(context.Context, []sim.NamedLock) { panic("no") },
	} {
		p := recipetest.Named(t, "redis-nx").Protocol
		p.AcquireAll = func(ctx context.Context, _ *sim.Node, locks []sim.NamedLock) error {
			routine(ctx, locks)
			return nil
		}
		_, err := sim.Causes(t.Context(), p, sim.Schedule{})
		require.ErrorContains(t, err, want)
	}
	_, err := sim.Causes(t.Context(), recipetest.Named(t, "redis-transfer").Protocol, sim.Schedule{Locks: []string{"x"}})
	assert.ErrorContains(t, err, "needs two names or more")
}
