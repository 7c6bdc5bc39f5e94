package bubble

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// The watchdog counts its own ticks and not elapsed time, so a process that is
// suspended or starved is not taken for a frozen one. Each limit is a number of
// ticks in a row with no step.
const (
	tickInterval = 100 * time.Millisecond
	ticksPerDump = 10 // a stack dump stops the world, so not every tick takes one

	blockedLimit = 30   // for a goroutine that waits for something outside the bubble
	runningLimit = 200  // for a goroutine that is still running
	serverLimit  = 1800 // for a server, whose own waits are bounded well below this
)

// A watchdog notices that a bubble's time has frozen, and finds the cause.
type watchdog struct {
	steps    *atomic.Int64
	inServer func(stack string) bool
	patched  bool

	lastSteps int64
	stalled   int // ticks since steps last changed
}

// tick returns an error once the bubble has gone too long without a step.
func (w *watchdog) tick(bubble uint64) error {
	steps := w.steps.Load()
	if steps != w.lastSteps {
		w.lastSteps, w.stalled = steps, 0
		return nil
	}
	w.stalled++
	if bubble == 0 || w.stalled < blockedLimit || w.stalled%ticksPerDump != 0 {
		return nil
	}
	// Time moves only when every goroutine is durably blocked, so the others are the suspects.
	suspects := slices.DeleteFunc(goroutinesIn(bubble), func(g goroutine) bool { return g.state == durablyBlocked })
	if w.stalled < w.limit(suspects) {
		return nil
	}
	return w.blame(suspects)
}

func (w *watchdog) limit(suspects []goroutine) int {
	switch {
	case slices.ContainsFunc(suspects, func(g goroutine) bool { return w.inServer(g.stack) }):
		return serverLimit
	case len(suspects) == 0 || slices.ContainsFunc(suspects, goroutine.isRunning):
		return runningLimit
	}
	return blockedLimit
}

// advice says, for each state that can freeze time, what the goroutine is doing and how to mend it.
var advice = map[state]string{
	running:        "has been running without a break. A loop that waits for time to pass must sleep",
	blockedOnMutex: "is waiting for a sync.Mutex that is held from outside the case",
	blockedOnIO:    "is waiting on a real socket or pipe. Make clients inside Open",
	blockedOutside: "is waiting on a channel or context made outside the case. Make clients, pools and contexts inside Open",
}

// stockAdvice takes the place of advice on Go's stock runtime.
var stockAdvice = map[state]string{
	blockedOnMutex: "is waiting for a sync.Mutex whose holder is waiting for the network or a timer. " +
		"On Go's stock runtime, only a channel can be held across such a wait",
	blockedOnIO: "is waiting on a real socket or pipe. On Go's stock runtime, the client needs Node.Dial as its dialer",
}

// blame picks a running goroutine if there is one, since the others may be waiting for it.
func (w *watchdog) blame(suspects []goroutine) error {
	if len(suspects) == 0 {
		return errors.New("simulated time has all but stopped: some timer fires again and again with almost no time between")
	}
	culprit := suspects[max(0, slices.IndexFunc(suspects, goroutine.isRunning))]
	doing := advice[culprit.state]
	if !w.patched {
		doing = cmp.Or(stockAdvice[culprit.state], doing)
	}
	return fmt.Errorf("simulated time froze: this goroutine %s.\n\n%s", doing, culprit.stack)
}
