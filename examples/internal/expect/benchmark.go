package expect

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/bugbench"
	"github.com/locksim/locksim/internal/testkit/bugbench/results"
	"github.com/locksim/locksim/sim"
)

// A Known is a lock with known bugs, as the bug benchmark takes it. A search is given only the protocol.
type Known struct {
	// Name is unique among the examples.
	Name     string
	Protocol sim.Protocol
	// Causes has the id of each bug, or the property that it breaks if no cause is found for it. If it is empty, any broken promise is the bug.
	Causes []string
	// Saved names the schedules in testdata/locksim that show the bugs.
	Saved []string
	// Missed has a name for each of a library's Causes that is also among the missed bugs.
	Missed map[string]string
}

// BenchmarkLibraries makes the searches of scripts/bugs on libraries. Any other run skips the test.
func BenchmarkLibraries(t *testing.T, locks ...Known) {
	t.Helper()
	bugbench.Run(t, inGroup(results.Libraries, locks)...)
}

// BenchmarkMissed is BenchmarkLibraries for locks that were written to have a bug which locksim once passed.
func BenchmarkMissed(t *testing.T, locks ...Known) {
	t.Helper()
	bugbench.Run(t, inGroup(results.Missed, locks)...)
}

// BenchmarkPlanted is BenchmarkLibraries for locks that were written with no knowledge of the search, and for the same locks with their bugs fixed.
func BenchmarkPlanted(t *testing.T, buggy, fixed []Known) {
	t.Helper()
	bugbench.Run(t, append(inGroup(results.Planted, buggy), inGroup(results.Sound, fixed)...)...)
}

func inGroup(group string, known []Known) (locks []bugbench.Lock) {
	for _, k := range known {
		lock := bugbench.Lock{Name: k.Name, Group: group, Protocol: k.Protocol, Causes: k.Causes, Missed: k.Missed}
		for _, name := range k.Saved {
			lock.Saved = append(lock.Saved, saved(name))
		}
		locks = append(locks, lock)
	}
	return locks
}
