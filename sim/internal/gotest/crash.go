package gotest

import (
	"bytes"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/unfinished"
)

// runner returns the Runner of the test's cases, which leaves the schedule of one that kills the process.
func (x *Test) runner() *unfinished.Runner {
	if x.cases == nil {
		x.cases = unfinished.NewRunner(x.dir())
	}
	return x.cases
}

// forewarn announces, in one line, what the user will need if the process dies: the
// given clauses and, the first time, where the schedule will be.
func (x *Test) forewarn(clauses ...string) {
	if !x.forewarned {
		x.forewarned = true
		path, writable := x.runner().Path()
		if writable {
			clauses = append(clauses, "if this process dies, its last case will be in "+path)
		}
	}
	if len(clauses) > 0 {
		x.announce(strings.Join(clauses, "; "))
	}
}

// leftovers returns the contents of each file that a process left when it ended, by its path.
func (x *Test) leftovers(t testing.TB) map[string][]byte {
	left := map[string][]byte{}
	for _, path := range x.savedSeeds(t) {
		state, contents := unfinished.Inspect(path)
		if state == unfinished.Left {
			left[path] = contents
		}
	}
	return left
}

// tidyAfterFuzzing removes, if the fuzz target passes, the files that its workers
// leave: go test -fuzz ends by killing any worker that is still in a case.
func (x *Test) tidyAfterFuzzing(f *testing.F) {
	worker := flag.Lookup("test.fuzzworker")
	if worker != nil && worker.Value.String() == "true" {
		return // it cannot know whether another worker has crashed
	}
	earlier := x.leftovers(f)
	f.Cleanup(func() {
		for path, contents := range x.leftovers(f) {
			if _, old := earlier[path]; !old && !f.Failed() {
				_ = unfinished.Remove(path, contents)
			}
		}
		x.runner().Tidy()
	})
}

// replayLeftover replays the schedule that was running when an earlier process ended.
// That may have been by Ctrl-C, so only a broken promise fails the test. With none,
// a replay that ends removes the file.
func (x *Test) replayLeftover(t *testing.T, path string, contents []byte) {
	file, err := seedfile.Decode(bytes.NewReader(contents))
	if err == nil && len(contents) > 0 {
		x.announce("replaying " + path + ", which was running when an earlier run died")
		file.Wall = x.Config.Wall
		ctx, cancel := beforeTimeout(t)
		defer cancel()
		result, _ := search.Replay(ctx, search.Local{}, x.Protocol, file, x.Config.Accept)
		if result.Failed() {
			x.logReplay(ctx, t, path, result)
			return
		}
		if errors.Is(result.Undecided, search.ErrInterrupted) {
			t.Skipf("%s is kept, since its replay was interrupted", text.Safe(path))
		}
	}
	if err := unfinished.Remove(path, contents); err != nil {
		t.Logf("%s shows no bug, and could not be removed: %s", text.Safe(path), text.Safe(err.Error()))
		return
	}
	x.announce("removed " + path + ", which killed nothing and showed no bug this time")
}
