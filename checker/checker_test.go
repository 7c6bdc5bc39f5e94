package checker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

// overlap has A and then B granted a lock, a second apart, with no release.
func overlap(lock string, at, ttl time.Duration) []history.Op {
	var ops []history.Op
	for _, client := range []string{"A", "B"} {
		ops = append(ops, history.Op{
			Client: client, Lock: lock, Grant: client + lock, Kind: history.Acquire,
			Call: at, Return: at + time.Millisecond, TTL: ttl, Outcome: history.OK,
		})
		at += time.Second
	}
	return ops
}

func TestPorcupineDecidesShortHistoriesAndTheSweepLongOnes(t *testing.T) {
	service := oracle.Service{Ops: 200, Clients: 3, Blocking: true, Data: true}
	assert.Equal(t, checker.DecidedBy{Porcupine: 4}, check(t, service.History()).DecidedBy)
	assert.Equal(t, checker.DecidedBy{Porcupine: 4}, check(t, oracle.Spoil(service.History())).DecidedBy)
	service.Ops = 20_000
	assert.Equal(t, checker.DecidedBy{Sweep: 4}, check(t, service.History()).DecidedBy)
}

func TestALockWithNoLiveLeaseDoesNotPassLease(t *testing.T) {
	lapsed, live := overlap("a", 0, 30), overlap("b", 0, 500*time.Millisecond)
	assert.Equal(t, checker.OK, check(t, history.History{Ops: live}).Verdicts[checker.Lease])
	for _, ops := range [][]history.Op{lapsed, slices.Concat(lapsed, live)} {
		r := check(t, history.History{Ops: ops})
		assert.Equal(t, checker.Unknown, r.Verdicts[checker.Lease])
		assert.Equal(t, map[checker.Property]checker.Doubt{checker.Lease: checker.Lapsed}, r.Doubts)
	}

	renewal := lapsed[1]
	renewal.Kind, renewal.Call, renewal.Return, renewal.TTL = history.Renew, 2*time.Second, 3*time.Second, time.Minute
	renewed := history.History{Ops: append(lapsed, renewal)}
	assert.Equal(t, checker.OK, check(t, renewed).Verdicts[checker.Lease], "a renewal's lease can be checked")
}

func TestEveryLockThatBreaksAPropertyIsNamed(t *testing.T) {
	ops := slices.Concat(
		overlap("a", time.Hour, time.Minute), overlap("b", 0, time.Minute), overlap("c", time.Hour, 500*time.Millisecond),
	)
	r := check(t, history.History{Ops: ops})
	require.Len(t, r.Findings, 2)
	assert.Equal(t, []string{"b", "a", "c"}, append([]string{r.Findings[0].Lock}, r.Findings[0].OtherLocks...), "exclusion")
	assert.Equal(t, []string{"b", "a"}, append([]string{r.Findings[1].Lock}, r.Findings[1].OtherLocks...), "lease")
}
