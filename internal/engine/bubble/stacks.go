package bubble

import (
	"cmp"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
)

// A state is what a goroutine is doing, as far as that matters to a bubble's clock.
type state string

const (
	durablyBlocked state = "durably blocked" // the only state that lets time move
	running        state = "running"
	blockedOnMutex state = "blocked on a mutex"
	blockedOnIO    state = "blocked on I/O"
	blockedOutside state = "blocked on something outside the bubble"
)

// A goroutine is one entry of a stack dump.
type goroutine struct {
	bubble  uint64 // zero if it is in no bubble
	state   state
	creator string // the function that started it
	stack   string // the whole entry
}

func (g goroutine) isRunning() bool { return g.state == running }

// An entry of a stack dump looks like this:
//
//	goroutine 7 [chan receive (durable), 2 minutes, synctest bubble 3]:
//	example.com/lock.(*Mutex).renew(...)
//		/src/lock/mutex.go:40 +0x1d
//	created by example.com/lock.New in goroutine 6
//		/src/lock/mutex.go:21 +0x4f
var (
	headerPattern  = regexp.MustCompile(`^goroutine \d+ \[([^,\]]+).*?, synctest bubble (\d+)`)
	creatorPattern = regexp.MustCompile(`(?m)^created by (\S+)`)
)

// parseGoroutine returns the zero goroutine for an entry that is in no bubble.
func parseGoroutine(entry string) goroutine {
	header := headerPattern.FindStringSubmatch(entry)
	if header == nil {
		return goroutine{}
	}
	g := goroutine{state: parseState(header[1]), stack: entry}
	g.bubble, _ = strconv.ParseUint(header[2], 10, 64) // the pattern admits only digits
	creator := creatorPattern.FindStringSubmatch(entry)
	if creator != nil {
		g.creator = creator[1]
	}
	return g
}

func parseState(status string) state {
	switch {
	case strings.HasPrefix(status, "outside the bubble"): // the patched runtime holds time for it
		return blockedOutside
	case strings.Contains(status, "(durable)"):
		return durablyBlocked
	case status == "running", status == "runnable", status == "syscall", strings.HasPrefix(status, "GC"):
		return running
	case strings.Contains(status, "Mutex"):
		return blockedOnMutex
	case status == "IO wait":
		return blockedOnIO
	}
	return blockedOutside
}

func currentGoroutine() goroutine { return parseGoroutine(string(debug.Stack())) }

// dumpStacks returns the stack of every goroutine. Tests replace it, to stand for another release of Go.
var dumpStacks = func() string {
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a Builder's writes do not fail
	return dump.String()
}

// goroutinesIn returns the goroutines of one bubble.
func goroutinesIn(bubble uint64) []goroutine {
	var found []goroutine
	for entry := range strings.SplitSeq(dumpStacks(), "\n\n") {
		g := parseGoroutine(entry)
		if g.bubble == bubble {
			found = append(found, g)
		}
	}
	return found
}

const (
	// maxDumpedGoroutines bounds the cost of reporting a leak. A dump stops the world
	// for every goroutine leaked so far, and earlier cases have named the sites by then.
	maxDumpedGoroutines = 300
	unknownLeakSite     = "the lock's code"
)

// leakSites names the functions that started a finished bubble's remaining goroutines.
func leakSites(bubble uint64) string {
	if runtime.NumGoroutine() > maxDumpedGoroutines {
		return unknownLeakSite
	}
	var sites []string
	for _, g := range goroutinesIn(bubble) {
		if g.creator != "" {
			sites = append(sites, g.creator)
		}
	}
	slices.Sort(sites)
	return cmp.Or(strings.Join(slices.Compact(sites), ", "), unknownLeakSite)
}
