package etcd

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// tryLock is mutexLock with TryLock in the place of Lock.
type tryLock struct{ mutexLock }

func (l *tryLock) Acquire(ctx context.Context) (sim.Grant, error) {
	fresh, err := l.refresh(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	if fresh {
		l.mutex = concurrency.NewMutex(l.session, key(l.node))
	}
	if err = l.mutex.TryLock(ctx); errors.Is(err, concurrency.ErrLocked) {
		err = sim.ErrBusy
	}
	return sim.Grant{Session: int64(l.session.Lease())}, err
}

// compare checks that a saved seed breaks a property of its own protocol, and
// that the control keeps it under the same faults. It returns the control's run.
func compare(t *testing.T, seed string, property checker.Property, control sim.Protocol) search.Case {
	t.Helper()
	file, err := report.ReadSeed(filepath.Join("..", "..", "testdata", "seeds", seed+".yaml"))
	require.NoError(t, err)
	buggy, clean := recipetest.Replay(t, recipetest.Named(t, file.Protocol).Protocol, file), recipetest.Replay(t, control, file)
	assert.Equal(t, checker.Broken, buggy.Check.Verdicts[property])
	assert.Equal(t, checker.OK, clean.Check.Verdicts[property])
	assert.Equal(t, buggy.Fired, clean.Fired)
	return clean
}

func TestALateReleaseEndsTheNextHold(t *testing.T) {
	for _, seed := range []string{"etcd-concurrency-lease-delay+reset", "etcd-election-lease-delay+reset"} {
		compare(t, seed, lease, recipetest.Named(t, "etcd-cas").Protocol)
	}
}

func TestLockOutlivesItsContextAndTryLockDoesNot(t *testing.T) {
	control := onSession("try-lock", func(k sessionKeeper) sim.Lock { return &tryLock{mutexLock{sessionKeeper: k}} })
	compare(t, "etcd-concurrency-deadline-partition", deadline, control)
}

func TestCampaignElectsADeadSessionAndLockDoesNot(t *testing.T) {
	clean := compare(t, "etcd-election-lease-partition", lease, recipetest.Named(t, "etcd-concurrency").Protocol)
	assert.True(t, slices.ContainsFunc(clean.History.Ops, func(op history.Op) bool { return op.Error == concurrency.ErrSessionExpired.Error() }))
}

func TestAFailedCallLeavesItsKeyInTheQueue(t *testing.T) {
	for _, seed := range []string{"etcd-concurrency-progress-reset", "etcd-concurrency-progress-cancel", "etcd-election-progress-reset"} {
		compare(t, seed, progress, recipetest.Named(t, "etcd-cas").Protocol)
	}
}

// The faults are narrowed only to save time: the default ones find these too.
func TestSearchFindsTheLibrariesBugs(t *testing.T) {
	for _, bug := range []struct {
		protocol string
		property checker.Property
		under    []sim.FaultKind
	}{
		{"etcd-concurrency", lease, []sim.FaultKind{sim.Delay, sim.Reset}},
		{"etcd-concurrency", deadline, []sim.FaultKind{sim.Partition}},
		{"etcd-election", lease, []sim.FaultKind{sim.Partition}},
	} {
		t.Run(bug.protocol+"/"+string(bug.property), func(t *testing.T) {
			p := recipetest.Named(t, bug.protocol).Protocol
			schedules := search.Schedules(bridge.Lower(p), search.Plan{Seed: 1, Kinds: bug.under})
			for number := 1; number <= 200; number++ {
				if recipetest.Replay(t, p, seedfile.File{Schedule: schedules(number)}).Check.Verdicts[bug.property] == checker.Broken {
					return
				}
			}
			t.Errorf("%s held in 200 cases", bug.property)
		})
	}
}
