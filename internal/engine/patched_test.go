package engine_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

var patched = sim.Schedule{Runtime: "patched"}

// opening is the row lock, with a function that each node calls as it opens.
func opening(t *testing.T, f func(*sim.Node)) sim.Protocol {
	return altered(t, func(n *sim.Node, inner sim.Lock) sim.Lock {
		f(n)
		return inner
	})
}

func TestEachNodeIsAMachineOfItsOwn(t *testing.T) {
	seen := map[string]string{}
	p := opening(t, func(n *sim.Node) {
		host, _ := os.Hostname()
		assert.Equal(t, n.Now(), time.Now().Round(0))
		seen[n.Name()] = fmt.Sprint(host, " ", os.Getpid(), " ", time.Now().Format("15:04 MST"))
	})
	replayWithFaults(t, p, sim.Schedule{Clients: 3, Runtime: "patched"},
		sim.Fault{Kind: sim.Skew, Client: "B", At: "start", By: 7 * time.Minute},
		sim.Fault{Kind: sim.Skew, Client: "C", At: "start", Zone: 330 * time.Minute})
	assert.Equal(t, map[string]string{
		"A": "A 4000 00:00 UTC", "B": "B 4001 00:07 UTC", "C": "C 4002 05:30 +0530", "probe": "probe 4004 00:00 UTC",
	}, seen)
}

func TestAnOwnerThatWasNamedOutsideTheCaseIsNoted(t *testing.T) {
	owner := func() string {
		host, _ := os.Hostname()
		return fmt.Sprintf("%s:%d", host, os.Getpid())
	}
	warnings := func(owner func() string) []string {
		return replayWithFaults(t, opening(t, func(n *sim.Node) {
			_, err := sqlite.DB(n).Exec("SELECT ?", owner())
			assert.NoError(t, err)
		}), patched).Warnings
	}
	assert.Empty(t, warnings(owner))
	early := owner()
	assert.Contains(t, fmt.Sprint(warnings(func() string { return early })), "real hostname and process id")
}

func TestUntilAndDeadlinesAreOnTheNodesOwnClock(t *testing.T) {
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		deadline, _ := ctx.Deadline()
		assert.Equal(t, time.Until(deadline), time.Until(deadline.Round(0)))
		grant, err := inner.Acquire(ctx)
		grant.Until = time.UnixMilli(time.Now().UnixMilli() + 20_000)
		return grant, err
	})
	c := replayWithFaults(t, p, patched, sim.Fault{Kind: sim.Skew, Client: "A", At: "start", By: time.Hour})
	assertNear(t, 20, firstOp(t, c, "A", history.Acquire).Until)
}

// ticksOfA returns the whole seconds, up to ten, at which a goroutine of A's ran under a fault.
func ticksOfA(t *testing.T, f sim.Fault) (ticks []int) {
	replayWithFaults(t, opening(t, func(n *sim.Node) {
		start := time.Now()
		go func() {
			for n.Name() == "A" && time.Since(start) < 10*time.Second && n.Context().Err() == nil {
				ticks = append(ticks, int(time.Since(start).Seconds()))
				time.Sleep(time.Second)
			}
		}()
	}), sim.Schedule{Work: 10 * time.Second, Runtime: "patched"}, f)
	return ticks
}

func TestAPauseAndACrashStopANodesOwnGoroutines(t *testing.T) {
	f := sim.Fault{Kind: sim.Pause, Client: "A", At: "work", After: 2500 * time.Millisecond, For: 5 * time.Second}
	assert.Equal(t, []int{0, 1, 2, 7, 8, 9}, ticksOfA(t, f))
	f.Kind, f.For = sim.Crash, 0
	assert.Equal(t, []int{0, 1, 2}, ticksOfA(t, f))
}

func TestAPauseBeginsAtItsPointAndTheLogSaysWhere(t *testing.T) {
	var gaps []time.Duration
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		first, second, third := time.Now(), time.Now(), time.Now()
		gaps = append(gaps, second.Sub(first), third.Sub(second))
		return inner.Acquire(ctx)
	})
	c := replayWithFaults(t, p, sim.Schedule{Clients: 1}, sim.Fault{Kind: sim.Pause, Client: "A", At: "acquire", Point: 2, For: time.Second})
	assert.Equal(t, []time.Duration{0, time.Second}, gaps[:2])
	assert.Contains(t, c.Log[0], "A was paused in time.Now, in ")
	assert.Contains(t, c.Log[0], t.Name())
}

// The lock looks at its clock after the server's answer, and a pause then leaves it with a lease that is over.
func TestNoLockIsBlamedForAPauseAfterItsLastLookAtTheClock(t *testing.T) {
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		asked := time.Now()
		_, err := inner.Acquire(ctx)
		if err == nil && time.Since(asked) > 30*time.Second {
			err = context.DeadlineExceeded
		}
		return sim.Grant{}, err
	})
	p.Lease = sim.Renewed
	lateSuccesses := 0
	for point := 1; point <= 60; point++ {
		pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "acquire", Point: point, For: 45 * time.Second}
		c := recipetest.Replay(t, p, seedfile.File{Schedule: sim.Schedule{Work: 20 * time.Second, Faults: []sim.Fault{pause}}})
		first := firstOp(t, c, "A", history.Acquire)
		if first.Outcome == history.OK && first.Return > 45*time.Second {
			lateSuccesses++
			assert.NotEqual(t, checker.Broken, c.Check.Verdicts[checker.Notice], "point %d", point)
		}
	}
	assert.Positive(t, lateSuccesses)
}

func TestAFaultThatNeedsThePatchDoesNotApplyOnTheWallClock(t *testing.T) {
	s := sim.Schedule{TTL: time.Second, Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", Point: 1}}}
	c := recipetest.Replay(t, rowLock(t), seedfile.File{Schedule: s, Wall: true})
	assert.Equal(t, []engine.FaultStatus{engine.NotApplicable}, c.Statuses)
}

func TestGosOwnDialerReachesTheServerAndNothingElse(t *testing.T) {
	var other string
	c := replayWithFaults(t, opening(t, func(n *sim.Node) {
		conn, err := net.DialTimeout("tcp", n.Addr(0), time.Second)
		require.NoError(t, err)
		defer conn.Close()
		assert.NoError(t, conn.(*net.TCPConn).SetNoDelay(true))
		assert.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Millisecond)))
		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		if other != "" {
			_, err = net.Dial("tcp", other)
			require.ErrorContains(t, err, "a node can reach only the addresses from its own Node.Addr")
		}
		other = n.Addr(0)
	}), patched)
	require.Len(t, c.Warnings, 1)
	assert.Contains(t, c.Warnings[0], "the lock dialled another node's address, which was refused")
}

func TestACrashDuringADialEndsThePartitionsRecovery(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), patched,
		sim.Fault{Kind: sim.Partition, Client: "B", At: "start", For: 20 * time.Second},
		sim.Fault{Kind: sim.Crash, Client: "B", At: "start", After: 10 * time.Second, Mode: "silent"})
	assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Progress])
}

func TestNoGoroutineOutlivesItsCase(t *testing.T) {
	p := opening(t, func(*sim.Node) {
		go func() { select {} }()
		go func() {
			for {
				time.Sleep(time.Second)
			}
		}()
	})
	run := func() search.Case { return replayWithFaults(t, p, patched, sim.Fault{Kind: sim.Crash, Client: "A"}) }
	run()
	before := runtime.NumGoroutine()
	for range 20 {
		assert.Empty(t, run().Warnings)
	}
	assert.Less(t, runtime.NumGoroutine(), before+20)
}

func lockInOrder(first, second *sync.Mutex) {
	first.Lock()
	time.Sleep(time.Second)
	second.Lock()
}

func lockTheOtherWay(first, second *sync.Mutex) { lockInOrder(second, first) }

func TestADeadlockIsReportedWithBothStacks(t *testing.T) {
	inRelease := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		return calls{inner.Acquire, func(ctx context.Context) error {
			var a, b sync.Mutex
			err := inner.Release(ctx)
			go lockTheOtherWay(&a, &b)
			lockInOrder(&a, &b)
			return err
		}}
	})
	inBackground := opening(t, func(*sim.Node) {
		var a, b sync.Mutex
		go lockTheOtherWay(&a, &b)
		go lockInOrder(&a, &b)
		time.Sleep(2 * time.Second)
	})
	for call, p := range map[string]sim.Protocol{"Release": inRelease, engine.Background: inBackground} {
		c := replayWithFaults(t, p, patched)
		require.NotEmpty(t, c.Stuck, call)
		hang := c.Hung[0]
		assert.Equal(t, call, hang.Call)
		require.Len(t, hang.Holders, 1, call)
		assert.Contains(t, hang.Stack+hang.Holders[0], "lockTheOtherWay")
		assert.Contains(t, hang.Stack, "lockInOrder")
		assert.Contains(t, hang.Holders[0], "lockInOrder")
		assert.Contains(t, c.Hung.String(), "wait for one another's mutexes: a deadlock")
	}
}

func TestAMutexThatAnErrorLeftLockedIsReportedWithThatError(t *testing.T) {
	p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		var mu sync.Mutex
		return calls{inner.Acquire, func(ctx context.Context) error {
			mu.Lock()
			_ = inner.Release(ctx)
			return os.ErrInvalid
		}}
	})
	_, err := sim.Run(t.Context(), p, patched)
	require.ErrorContains(t, err, "The last error before it came from Release: invalid argument")
	require.ErrorContains(t, err, "a mutex that it locked itself")
}
