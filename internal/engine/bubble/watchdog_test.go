package bubble

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A freeze keeps a bubble's time still until it is ended.
type freeze struct{ hold, end func() }

func onChannel() freeze {
	c := make(chan struct{})
	return freeze{func() { receiveFrom(c) }, func() { close(c) }}
}

func onMutex() freeze {
	var mu sync.Mutex
	mu.Lock()
	return freeze{func() { lockAndUnlock(&mu) }, mu.Unlock}
}

func onSocket(t *testing.T) freeze {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	return freeze{func() { _, _ = listener.Accept() }, func() { _ = listener.Close() }}
}

func spin(ended *atomic.Bool) {
	for !ended.Load() { //nolint:revive // the empty loop is the point
	}
}

func inALoop() freeze {
	var ended atomic.Bool
	return freeze{func() { spin(&ended) }, func() { ended.Store(true) }}
}

// frozenBubble starts a bubble with a goroutine for each freeze, and returns its
// id once all but the given number of them have blocked.
func frozenBubble(t *testing.T, spinning int, freezes ...freeze) uint64 {
	begun := make(chan struct{}, len(freezes))
	b := start(func() {
		for _, f := range freezes {
			go func() {
				begun <- struct{}{}
				f.hold()
			}()
		}
	})
	t.Cleanup(func() {
		for _, f := range freezes {
			f.end()
		}
		<-b.done
	})
	for range freezes {
		<-begun
	}
	for countRunning(b.id.Load()) > spinning { //nolint:revive // each dump lets the others run
	}
	return b.id.Load()
}

func countRunning(bubble uint64) (n int) {
	for _, g := range goroutinesIn(bubble) {
		if g.isRunning() {
			n++
		}
	}
	return n
}

// tickUntilError returns the watchdog's first error, and the tick that gave it.
func tickUntilError(dog *watchdog, bubble uint64) (ticks int, err error) {
	for err == nil && ticks < 2*serverLimit {
		ticks++
		err = dog.tick(bubble)
	}
	return ticks, err
}

func newWatchdog(inServer func(string) bool) *watchdog {
	return &watchdog{steps: new(atomic.Int64), inServer: inServer}
}

func TestTheWatchdogNamesWhatABlockedGoroutineWaitsFor(t *testing.T) {
	for want, f := range map[string]freeze{
		"a channel or context made outside": onChannel(),
		"a sync.Mutex":                      onMutex(),
		"a real socket":                     onSocket(t),
	} {
		ticks, err := tickUntilError(newWatchdog(noServer), frozenBubble(t, 0, f))
		require.ErrorContains(t, err, want)
		assert.Equal(t, blockedLimit, ticks, want)
	}
}

func TestARunningGoroutineGetsLongerAndIsBlamedBeforeABlockedOne(t *testing.T) {
	ticks, err := tickUntilError(newWatchdog(noServer), frozenBubble(t, 1, onMutex(), inALoop(), onChannel()))
	require.ErrorContains(t, err, "has been running without a break")
	require.ErrorContains(t, err, functionName(spin))
	assert.Equal(t, runningLimit, ticks)
}

func TestAServerGetsLongest(t *testing.T) {
	inServer := func(stack string) bool { return strings.Contains(stack, functionName(lockAndUnlock)) }
	ticks, err := tickUntilError(newWatchdog(inServer), frozenBubble(t, 0, onChannel(), onMutex()))
	require.ErrorContains(t, err, "simulated time froze")
	assert.Equal(t, serverLimit, ticks)
}

// A timer that fires all the time looks like this to a dump that falls between two firings.
func TestABubbleWithNoSuspectIsBlamedOnATimer(t *testing.T) {
	b := start(leakASleeper)
	<-b.done
	ticks, err := tickUntilError(newWatchdog(noServer), b.id.Load())
	require.ErrorContains(t, err, "some timer fires again and again")
	assert.Equal(t, runningLimit, ticks)
}

func TestAStepRestartsTheCount(t *testing.T) {
	dog, bubble := newWatchdog(noServer), frozenBubble(t, 0, onChannel())
	for range blockedLimit - 1 {
		require.NoError(t, dog.tick(bubble))
	}
	dog.steps.Add(1)
	ticks, err := tickUntilError(dog, bubble)
	require.Error(t, err)
	assert.Equal(t, 1+blockedLimit, ticks)
}

func TestABubbleThatHasNotBegunIsNotBlamed(t *testing.T) {
	_, err := tickUntilError(newWatchdog(noServer), 0)
	require.NoError(t, err)
}
