package bubble

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func noServer(string) bool { return false }

// options are those of a function that has no server, and counts no steps.
func options(seed uint64) Options {
	return Options{Seed: seed, Steps: new(atomic.Int64), InServer: noServer}
}

// mustRun runs f, which must end cleanly.
func mustRun(t *testing.T, seed uint64, f func()) {
	t.Helper()
	leak, err := Run(options(seed), f)
	require.NoError(t, err)
	require.Empty(t, leak)
}

func TestEachBubblesClockStartsAlikeAndMovesOnlyBySleeps(t *testing.T) {
	const year = 365 * 24 * time.Hour
	var starts [2]time.Time
	for i := range starts {
		mustRun(t, 1, func() {
			starts[i] = time.Now()
			runtime.GC()
			assert.Zero(t, time.Since(starts[i]), "work takes no time")
			var sleepers sync.WaitGroup
			sleepers.Go(func() { time.Sleep(year) })
			sleepers.Go(func() { time.Sleep(2 * year) })
			sleepers.Wait()
			assert.Equal(t, 2*year, time.Since(starts[i]))
		})
	}
	assert.Equal(t, starts[0], starts[1])
}

func leakAReceiver() { go receiveFrom(make(chan struct{})) }
func leakASleeper()  { go time.Sleep(time.Hour) }

func TestALeakNamesEachCreatorOnceAndOnlyInItsOwnBubble(t *testing.T) {
	leak, err := Run(options(1), func() {
		leakASleeper()
		leakAReceiver()
		leakASleeper()
	})
	require.NoError(t, err)
	assert.Equal(t, functionName(leakAReceiver)+", "+functionName(leakASleeper), leak)

	leak, err = Run(options(1), leakASleeper)
	require.NoError(t, err)
	assert.Equal(t, functionName(leakASleeper), leak)
}

func TestAGoroutineThatIsFreeToEndIsNoLeak(t *testing.T) {
	mustRun(t, 1, func() {
		stop := make(chan struct{})
		go receiveFrom(stop)
		close(stop)
	})
}

func TestALeakAmongManyGoroutinesIsReportedWithoutADump(t *testing.T) {
	stop := make(chan struct{})
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer close(stop)
	for range maxDumpedGoroutines {
		crowd.Go(func() { <-stop })
	}
	leak, err := Run(options(1), leakASleeper)
	require.NoError(t, err)
	assert.Equal(t, "the lock's code", leak)
}

func TestADeadlockIsAnErrorAndNoLeak(t *testing.T) {
	leak, err := Run(options(1), func() { select {} })
	require.ErrorContains(t, err, "deadlock")
	assert.Empty(t, leak)
}

func panicWithBoom() { panic("boom") }

func TestAPanicIsAnErrorWithItsStack(t *testing.T) {
	for name, before := range map[string]func(){"alone": func() {}, "with a leak": leakASleeper} {
		leak, err := Run(options(1), func() {
			before()
			panicWithBoom()
		})
		require.ErrorContains(t, err, "the simulation panicked: boom", name)
		require.ErrorContains(t, err, functionName(panicWithBoom), name)
		assert.Empty(t, leak, name)
	}
}

func TestAFrozenBubbleIsAbandonedAndTheNextOneRuns(t *testing.T) {
	outside := make(chan struct{})
	defer close(outside)
	_, err := Run(options(1), func() { receiveFrom(outside) })
	require.ErrorContains(t, err, "simulated time froze")
	require.ErrorContains(t, err, functionName(receiveFrom))
	assertUnseeded(t, 1)
	mustRun(t, 1, func() { time.Sleep(time.Hour) })
}
