package etcd

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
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
	err = l.mutex.TryLock(ctx)
	if errors.Is(err, concurrency.ErrLocked) {
		err = sim.ErrBusy
	}
	return sim.Grant{Session: int64(l.session.Lease())}, err
}

func tryLockProtocol() sim.Protocol {
	return sessionProtocol("try-lock", func(k sessionKeeper) sim.Lock { return &tryLock{mutexLock{sessionKeeper: k}} })
}

// A bug is one that etcd's client is known to have.
type bug struct {
	name string
	// seed is the saved seed that shows it, and property is what it breaks.
	seed     string
	property checker.Property
	// control is a lock without the bug, which keeps the property on the same schedule.
	control sim.Protocol
	// symptom reports whether a history has the events that make up the bug.
	symptom func(ops []history.Op) bool
	// faults are the kinds that it needs.
	faults []sim.FaultKind
}

var (
	soundControl = casProtocol("etcd-cas", sim.Unfenced, soundSteps)

	bugs = []bug{{
		name:     "a late Unlock ends the next hold",
		seed:     "etcd-concurrency-lease-delay+reset",
		property: lease,
		control:  soundControl,
		symptom:  releaseLandsInTheNextHold,
		faults:   []sim.FaultKind{sim.Delay, sim.Reset},
	}, {
		name:     "Lock outlives its context",
		seed:     "etcd-concurrency-deadline-partition",
		property: deadline,
		control:  tryLockProtocol(),
		symptom:  acquireOutlivesItsContext,
		faults:   []sim.FaultKind{sim.Partition},
	}, {
		name:     "Campaign elects a dead session",
		seed:     "etcd-election-lease-partition",
		property: lease,
		control:  mutexProtocol("etcd-concurrency", sim.Unfenced),
		symptom:  grantToAnExpiredSession,
		faults:   []sim.FaultKind{sim.Pause, sim.Overrun},
	}, {
		name:     "a hold on a nested name blocks its parent",
		seed:     "etcd-concurrency-handover-none",
		property: checker.Handover,
		control:  soundControl,
		symptom:  waitEndsWithAReleaseOfAnotherName,
		faults:   []sim.FaultKind{sim.Overrun},
	}}
)

// waitEndsWithAReleaseOfAnotherName looks for a long acquire that returns just after a name below its own is released.
func waitEndsWithAReleaseOfAnotherName(ops []history.Op) bool {
	for _, wait := range ops {
		for _, release := range ops {
			long := wait.Kind == history.Acquire && wait.Return-wait.Call > time.Second
			nested := release.Kind == history.Release && strings.HasPrefix(release.Lock, wait.Lock+"/")
			if long && nested && (wait.Return-release.Return).Abs() < 50*time.Millisecond {
				return true
			}
		}
	}
	return false
}

// releaseLandsInTheNextHold looks for a release whose request is delayed until
// after its client has been granted the lock again.
func releaseLandsInTheNextHold(ops []history.Op) bool {
	for _, release := range ops {
		if release.Kind != history.Release || release.Outcome != history.Unknown {
			continue
		}
		for _, delay := range ops {
			duringRelease := release.Call <= delay.Return && delay.Call <= release.Return
			if delay.Fault != history.FaultDelay || delay.Client != release.Client || !duringRelease {
				continue
			}
			grantedAgain := slices.ContainsFunc(ops, func(op history.Op) bool {
				return granted(op) && op.Client == release.Client && release.Return <= op.Call && op.Call <= delay.Return
			})
			if grantedAgain {
				return true
			}
		}
	}
	return false
}

// acquireOutlivesItsContext looks for an acquire that gave up, and returned over a second late.
func acquireOutlivesItsContext(ops []history.Op) bool {
	return slices.ContainsFunc(ops, func(op history.Op) bool {
		gaveUp := op.Kind == history.Acquire && op.Error == context.DeadlineExceeded.Error()
		return gaveUp && op.Return > op.Deadline+time.Second
	})
}

// grantToAnExpiredSession looks for a grant whose session ended while it waited.
func grantToAnExpiredSession(ops []history.Op) bool {
	return slices.ContainsFunc(ops, func(grant history.Op) bool {
		return granted(grant) && slices.ContainsFunc(ops, func(op history.Op) bool {
			return op.Kind == history.Expire && op.Session == grant.Session && op.Return < grant.Return
		})
	})
}

func granted(op history.Op) bool { return op.Kind == history.Acquire && op.Outcome == history.OK }

func readSeed(t *testing.T, name string) seedfile.File {
	t.Helper()
	file, err := report.ReadSeed(filepath.Join("..", "..", "testdata", "seeds", name+".yaml"))
	require.NoError(t, err)
	return file
}

// compare checks that a seed breaks a property of its own protocol, and that the
// control keeps it under the same faults. It returns the run that breaks it.
func compare(t *testing.T, file seedfile.File, property checker.Property, control sim.Protocol) search.Case {
	t.Helper()
	buggy := recipetest.Replay(t, recipetest.Named(t, file.Protocol).Protocol, file)
	clean := recipetest.Replay(t, control, file)
	assert.Equal(t, checker.Broken, buggy.Check.Verdicts[property])
	assert.Equal(t, checker.OK, clean.Check.Verdicts[property])
	assert.Equal(t, buggy.Fired, clean.Fired)
	return buggy
}

func TestEachSavedSeedShowsItsOwnBugAndNoOther(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			buggy := compare(t, readSeed(t, b.seed), b.property, b.control)
			for _, other := range bugs {
				assert.Equal(t, other.name == b.name, other.symptom(buggy.History.Ops), other.name)
			}
		})
	}
}

// The search is told which kinds of fault the bug needs, to save time; the bug benchmark tells it nothing.
// A finding counts only if its minimal history has the bug's symptom.
func TestSearchFindsTheLibrarysBugs(t *testing.T) {
	for _, b := range bugs {
		t.Run(b.name, func(t *testing.T) {
			p := recipetest.Named(t, readSeed(t, b.seed).Protocol).Protocol
			found := recipetest.Find(t, p, b.faults, search.DefaultCases, func(f *search.Finding) bool {
				return f.Property == b.property && b.symptom(f.History.Ops)
			})
			assert.Equal(t, checker.OK, recipetest.Replay(t, b.control, found.Seed).Check.Verdicts[b.property])
		})
	}
}

func TestALateResignEndsTheNextHold(t *testing.T) {
	buggy := compare(t, readSeed(t, "etcd-election-lease-delay+reset"), lease, soundControl)
	assert.True(t, releaseLandsInTheNextHold(buggy.History.Ops))
}

func TestLockNoticesTheDeadSessionThatCampaignElects(t *testing.T) {
	mutex := recipetest.Named(t, "etcd-concurrency").Protocol
	c := recipetest.Replay(t, mutex, readSeed(t, "etcd-election-lease-partition"))
	expired := func(op history.Op) bool { return op.Error == concurrency.ErrSessionExpired.Error() }
	assert.True(t, slices.ContainsFunc(c.History.Ops, expired))
}

func TestAFailedCallLeavesItsKeyInTheQueue(t *testing.T) {
	for _, seed := range []string{
		"etcd-concurrency-progress-reset",
		"etcd-concurrency-progress-cancel",
		"etcd-election-progress-reset",
	} {
		t.Run(seed, func(t *testing.T) { compare(t, readSeed(t, seed), progress, soundControl) })
	}
}

// The delete is on its way to a leader that is cut off. etcd answers that it timed out, and commits it when that member is back.
func TestAnUnlockThatTimedOutEndsTheNextHold(t *testing.T) {
	causes, err := sim.Causes(t.Context(), recipetest.Named(t, "etcd-concurrency").Protocol, sim.Schedule{
		Seed: 574703, Clients: 3, Rounds: 2, Work: 13500 * time.Millisecond,
		Faults: []sim.Fault{{Kind: sim.Failover, Client: "A", At: "release", For: 45 * time.Second}},
	})
	require.NoError(t, err)
	assert.Equal(t, "wrong-delete:release:DeleteRange", causes[lease].ID)
	assert.Contains(t, causes[lease].Story, "sent by its release at 13.5s, timed out on etcd, yet was carried out and deleted")
}
