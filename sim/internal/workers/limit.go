package workers

import (
	"flag"
	"runtime"
	"slices"
	"testing"
)

// limit returns how many workers a search may have, if so many cores are spare.
func limit(spare int) int {
	if runtime.GOOS == "windows" || measured() { // a worker there has no pipe to spare for what it prints
		return 0
	}
	return spare
}

// measured reports whether go test is measuring this process, and so would miss the cases of any other.
func measured() bool {
	profiles := []string{"cpuprofile", "memprofile", "blockprofile", "mutexprofile", "trace"}
	isSet := func(name string) bool { return flag.Lookup("test."+name).Value.String() != "" }
	return testing.CoverMode() != "" || slices.ContainsFunc(profiles, isSet)
}
