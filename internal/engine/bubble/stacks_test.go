package bubble

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// watchdog_test.go reads real dumps. These are the headers that are hard to bring about.
func TestAHeaderGivesTheBubbleAndTheState(t *testing.T) {
	for status, want := range map[string]state{
		"runnable":                            running,
		"syscall, locked to thread":           running,
		"GC assist wait":                      running,
		"sleep (durable)":                     durablyBlocked,
		"chan receive (durable), 12 minutes":  durablyBlocked,
		"chan receive (nil chan) (durable)":   durablyBlocked,
		"sync.RWMutex.RLock":                  blockedOnMutex,
		"IO wait, 3 minutes":                  blockedOnIO,
		"select, 2 minutes, locked to thread": blockedOutside,
		"sync.WaitGroup.Wait":                 blockedOutside,
	} {
		for _, labels := range []string{"", ` labels:{"test": "a, synctest bubble 9"}`} {
			entry := "goroutine 7 [" + status + ", synctest bubble 31" + labels + "]:\n" +
				"example.com/lock.(*Mutex).renew(...)\n\t/src/lock/mutex.go:40 +0x1d\n" +
				"created by example.com/lock.New in goroutine 6\n\t/src/lock/mutex.go:21 +0x4f"
			assert.Equal(t, goroutine{bubble: 31, state: want, creator: "example.com/lock.New", stack: entry}, parseGoroutine(entry))
		}
	}
}

func TestAGoroutineOutsideAnyBubbleHasNoBubble(t *testing.T) {
	assert.Zero(t, currentGoroutine().bubble)
}

func TestEachBubbleHasItsOwnID(t *testing.T) {
	first, second := frozenBubble(t, 0, onChannel()), frozenBubble(t, 0, onMutex())
	states := func(bubble uint64) map[state]bool {
		found := map[state]bool{}
		for _, g := range goroutinesIn(bubble) {
			found[g.state] = true
		}
		return found
	}
	assert.Equal(t, map[state]bool{durablyBlocked: true, blockedOutside: true}, states(first))
	assert.Equal(t, map[state]bool{durablyBlocked: true, blockedOnMutex: true}, states(second))
}
