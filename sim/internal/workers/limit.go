package workers

import (
	"bytes"
	"flag"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// seats returns a channel with room for each worker that a search may have, if it is to use so many processes. Zero stands for the default.
func seats(processes int) chan struct{} {
	switch {
	case runtime.GOOS == "windows" || measured(): // a worker there has no pipe to spare for what it prints
		return nil
	case processes > 0:
		return make(chan struct{}, processes-1)
	case hasTestMain(): // which may set up and tear down what the package's other tests need
		return nil
	}
	return sharedSeats()
}

// sharedSeats are those of all the searches that run at once.
var sharedSeats = sync.OnceValue(func() chan struct{} {
	parallel, _ := strconv.Atoi(testFlag("parallel")) // flag has parsed it once
	return make(chan struct{}, max(parallel-1, 0))
})

// measured reports whether go test is measuring this process, and so would miss the cases of any other.
func measured() bool {
	profiles := []string{"cpuprofile", "memprofile", "blockprofile", "mutexprofile", "trace"}
	return testing.CoverMode() != "" || slices.ContainsFunc(profiles, func(name string) bool { return testFlag(name) != "" })
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }

func hasTestMain() bool {
	stacks := make([]byte, 1<<20) // the main goroutine's is among the first
	return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(".TestMain("))
}
