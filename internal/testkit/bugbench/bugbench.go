// Package bugbench measures how soon a search finds known bugs, beside plain random
// search. docs/bug-benchmark.md has the method, and scripts/bugs runs it.
package bugbench

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/bugbench/results"
	"github.com/locksim/locksim/sim"
)

// A Lock is a protocol and its known bugs. A search is given only the protocol.
type Lock struct {
	// Name is unique in the whole benchmark.
	Name     string
	Group    string
	Protocol sim.Protocol
	// Causes has the id of each known bug, or the property that it breaks if no cause is found for it.
	// If Causes is empty, any broken promise is the lock's bug.
	Causes []string
	// Missed has a name for each of Causes that is also in the group results.Missed.
	Missed map[string]string
	// Saved has the paths of schedules that show the bugs, and so how many faults each needs.
	Saved []string
	// Mutant is the id of the mutant to switch on, if any.
	Mutant string
}

func (l Lock) in(group string) bool {
	alsoMissed := group == results.Missed && len(l.Missed) > 0
	return l.Group == group || alsoMissed
}

// Run makes the searches of locks that the flags ask for, apart from those that are
// finished or that another process is making. Without -bugs.out it skips the test.
//
// Each search runs in a process of its own, since a lock can kill or freeze one. That process runs
// t's function again, so t must be a top-level test, and must give the same locks each time.
func Run(t *testing.T, locks ...Lock) {
	t.Helper()
	flags.run(t, locks)
}

func (o options) run(t *testing.T, locks []Lock) {
	serveJob(t, locks)
	if o.dir == "" {
		t.Skip("the bug benchmark is long, and scripts/bugs runs it")
	}
	chosen, err := o.chosen(locks)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(o.dir, "claims"), 0o777))
	for _, lock := range chosen {
		jobs, err := o.jobs(lock.Name)
		require.NoError(t, err)
		savedFaults := sync.OnceValues(func() (map[string]*int, error) { return lock.savedFaults(t.Context()) })
		for _, j := range jobs {
			if err := o.runOnce(t, lock, j, savedFaults); err != nil {
				t.Errorf("%s, %s search, seed %d: %v", j.Lock, j.Search, j.Seed, err)
				break
			}
		}
	}
}

// runOnce makes a search and records it, unless it is finished or claimed.
func (o options) runOnce(t *testing.T, lock Lock, j job, savedFaults func() (map[string]*int, error)) error {
	claim := flock.New(filepath.Join(o.dir, "claims", url.QueryEscape(fmt.Sprint(j.Lock, " ", j.Search, " ", j.Seed))))
	ours, err := claim.TryLock()
	if err != nil || !ours {
		return err
	}
	defer claim.Close()
	earlier, err := results.Find(o.dir, j.Key)
	if err != nil || j.finishedBy(earlier) {
		return err
	}
	faults, err := savedFaults()
	if err != nil {
		return err
	}
	record, err := j.inChild(t, lock)
	if err != nil {
		return err
	}
	for i, bug := range record.Bugs {
		record.Bugs[i].SavedFaults = faults[bug.ID]
	}
	missed := slices.DeleteFunc(slices.Clone(record.Bugs), func(b results.Bug) bool { return b.Found != nil })
	t.Logf("%s, %s search, seed %d: found %d of %d in %d cases, %.1f s. %s",
		j.Lock, j.Search, j.Seed, len(record.Bugs)-len(missed), len(record.Bugs), record.Cases, record.Seconds, record.Undecided)
	return results.Append(o.dir, record)
}

// savedFaults replays the saved schedules, and returns for each cause the fewest faults of one that shows it.
func (l Lock) savedFaults(ctx context.Context) (map[string]*int, error) {
	fewest := map[string]*int{}
	for _, path := range l.Saved {
		s, err := sim.ReadSchedule(path)
		if err != nil {
			return nil, err
		}
		causes, err := sim.Causes(ctx, l.Protocol, s)
		if err != nil {
			return nil, fmt.Errorf("replaying %s: %w", path, err)
		}
		for property, cause := range causes {
			id := bugID(cause.ID, property)
			if fewest[id] == nil || len(s.Faults) < *fewest[id] {
				fewest[id] = new(len(s.Faults))
			}
		}
	}
	return fewest, nil
}
