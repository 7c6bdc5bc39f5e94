package bubble

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
)

var header = regexp.MustCompile(`^goroutine \d+ \[([^,\]]+).*synctest bubble (\d+)`)

type goroutine struct{ state, stack string }

func currentBubble() string { return string(header.FindSubmatch(debug.Stack())[2]) }

// members returns the goroutines of one bubble.
func members(bubble string) []goroutine {
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2)
	var found []goroutine
	for stack := range strings.SplitSeq(dump.String(), "\n\n") {
		if m := header.FindStringSubmatch(stack); m != nil && m[2] == bubble {
			found = append(found, goroutine{m[1], stack})
		}
	}
	return found
}

func (g goroutine) still() bool { return strings.Contains(g.state, "(durable)") }

func (g goroutine) busy() bool {
	return g.state == "running" || g.state == "runnable" || g.state == "syscall" || strings.HasPrefix(g.state, "GC")
}

func (g goroutine) inServer() bool {
	return strings.Contains(g.stack, "locksim/internal/process") || strings.Contains(g.stack, "engine.(*server)")
}

func (g goroutine) cause() string {
	switch {
	case g.busy():
		return "has been running without a break. A loop that waits for time to pass must sleep"
	case strings.Contains(g.state, "Mutex"):
		return "is waiting for a sync.Mutex whose holder is waiting for the network or a timer. Use a channel for a mutex that is held across such a wait"
	case g.state == "IO wait":
		return "is waiting on a real socket or pipe. Give the client Node.Dial as its dialer"
	default:
		return "is waiting on a channel or context made outside the case. Make clients, pools and contexts inside Open"
	}
}

// diagnose blames a goroutine for a bubble that has made no step for the given
// number of ticks, or returns nil if it deserves more time.
func diagnose(bubble string, ticks int) error {
	moving := slices.DeleteFunc(members(bubble), goroutine.still)
	switch {
	case slices.ContainsFunc(moving, goroutine.inServer) && ticks < serverTicks:
		return nil
	case (len(moving) == 0 || slices.ContainsFunc(moving, goroutine.busy)) && ticks < busyTicks:
		return nil
	case len(moving) == 0:
		return fmt.Errorf("simulated time has all but stopped: some timer fires again and again with almost no time between")
	}
	culprit := moving[max(0, slices.IndexFunc(moving, goroutine.busy))]
	return fmt.Errorf("simulated time froze: this goroutine %s.\n\n%s", culprit.cause(), culprit.stack)
}

var creator = regexp.MustCompile(`(?m)^created by (\S+)`)

// leaks names the functions that started a finished bubble's remaining goroutines.
func leaks(bubble string) string {
	// A dump stops the world for every goroutine leaked so far, and by now the sites are known.
	if runtime.NumGoroutine() > 300 {
		return "the lock's code"
	}
	var sites []string
	for _, g := range members(bubble) {
		if m := creator.FindStringSubmatch(g.stack); m != nil {
			sites = append(sites, m[1])
		}
	}
	slices.Sort(sites)
	return strings.Join(slices.Compact(sites), ", ")
}
