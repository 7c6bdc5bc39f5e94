// Package planted_test has thirty locks with one bug each, which fixed removes. Models wrote them from
// the user's manual, and had not seen the search.
package planted_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// Each bug has a saved schedule of its name, under which it breaks the property by the cause. An empty cause is one that is not found.
var bugs = []struct {
	lock     func(fixed bool) sim.Protocol
	name     string
	property checker.Property
	cause    string
}{
	{adoptOldLease, "etcd-adopt-old-lease", checker.Lease, "blind-renewal:renew:LeaseKeepAlive"},
	{deadCachedLease, "etcd-dead-cached-lease", checker.Handover, "local-refusal:acquire"},
	{modOrder, "etcd-mod-order", checker.Lease, "ignored-holder:acquire"},
	{resyncSkipsSelf, "etcd-resync-skips-self", checker.Lease, "false-grant:acquire"},
	{revokeSharedLease, "etcd-revoke-shared-lease", checker.Lease, "wrong-delete:background:LeaseRevoke"},
	{unguardedCounter, "etcd-unguarded-counter", checker.Token, "stale-token:acquire"},
	{backoffOversleeps, "redis-backoff-oversleeps", checker.Notice, "unnoticed-loss"},
	{breakerStuck, "redis-breaker-stuck", checker.Handover, "local-refusal:acquire"},
	{cleanupLiveField, "redis-cleanup-live-field", checker.Lease, "reused-owner"},
	{counterExpires, "redis-counter-expires", checker.Token, "stale-token:acquire"},
	{execUnwatched, "redis-exec-unwatched", checker.Lease, "wrong-delete:release:DEL"},
	{handoffToken, "redis-handoff-token", checker.Token, "stale-token:acquire"},
	{healingRenewal, "redis-healing-renewal", checker.Notice, "blind-renewal:background:EVAL"},
	{hoistedTimeout, "redis-hoisted-timeout", checker.Retention, "no-renewal"},
	{ownerHostOnly, "redis-owner-host-only", checker.Lease, "wrong-delete:release:EVAL"},
	{queueDeadHead, "redis-queue-dead-head", checker.Handover, ""},
	{renewSeconds, "redis-renew-seconds", checker.Lease, "wrong-expiry:renew"},
	{resentDecrement, "redis-resent-decrement", checker.Lease, "wrong-delete:release:EVAL"},
	{resubscribeGap, "redis-resubscribe-gap", checker.Handover, "missed-wakeup:acquire"},
	{rwShortReader, "redis-rw-short-reader", checker.Lease, "wrong-expiry:acquire"},
	{staleStop, "redis-stale-stop", checker.Notice, "unnoticed-loss"},
	{unreadReply, "redis-unread-reply", checker.Lease, "false-grant:acquire"},
	{untilFromReply, "redis-until-from-reply", checker.Lease, "wrong-expiry:renew"},
	{cancelLeaksConn, "sqlite-cancel-leaks-conn", checker.Handover, "local-refusal:acquire"},
	{orPrecedence, "sqlite-or-precedence", checker.Lease, "ignored-holder:acquire"},
	{pooledChanges, "sqlite-pooled-changes", checker.Lease, "false-grant:acquire"},
	{rowidReuse, "sqlite-rowid-reuse", checker.Lease, "blind-renewal:renew:UPDATE"},
	{stealRenewed, "sqlite-steal-renewed", checker.Lease, "takeover:acquire:UPDATE"},
	{noSecondLook, "zk-no-second-look", checker.Lease, "ignored-holder:acquire"},
	{spentOnce, "zk-spent-once", checker.Notice, "unnoticed-loss"},
}

func TestEachBugBreaksAPromiseThatItsFixKeeps(t *testing.T) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			expect.Broken(t, bug.lock(false), bug.name, bug.property, bug.cause)
			expect.Kept(t, bug.lock(true), bug.name, bug.property)
		})
	}
}

func TestAnAnswerThatTheLockAlwaysGetsIsNoNewsOfALoss(t *testing.T) {
	cause := expect.Broken(t, spentOnce(false), "zk-spent-once", checker.Notice, "unnoticed-loss")
	assert.NotContains(t, cause.Story, "drew nothing")
}

func TestAnAnswerThatChangesAfterALossIsNews(t *testing.T) {
	schedule, err := sim.ReadSchedule("testdata/locksim/redis-healing-renewal.yaml")
	require.NoError(t, err)
	causes, err := sim.Causes(t.Context(), withDog(func(l *dog) { l.deaf = true }), schedule)
	require.NoError(t, err)
	assert.Equal(t, "unnoticed-loss", causes[checker.Notice].ID)
	assert.Regexp(t, `drew nothing from it: .*EVAL.* 0`, causes[checker.Notice].Story)
}

// The watchdog is late by a fraction of the TTL, which under a short TTL is within the grace.
func TestTheSearchHoldsALockUnderALongTTL(t *testing.T) {
	fixed := backoffOversleeps(true)
	expect.Hunt(t, backoffOversleeps(false), expect.Bug{Property: checker.Notice, Cause: "unnoticed-loss", Control: &fixed})
}

// With a depth, no case is drawn at random.
func TestTheSearchKeepsTheHoldAfterALostOneForLong(t *testing.T) {
	fixed := staleStop(true)
	bug := expect.Bug{Property: checker.Notice, Cause: "unnoticed-loss", Control: &fixed}
	expect.Hunt(t, staleStop(false), bug, sim.Faults(sim.Pause, sim.Overrun), sim.Depth(2))
}

func TestTheSearchStrikesAReaderBesideOneWithALongerLease(t *testing.T) {
	fixed := rwShortReader(true)
	bug := expect.Bug{Property: checker.Lease, Cause: "wrong-expiry:renew", Control: &fixed}
	expect.Hunt(t, rwShortReader(false), bug, sim.Faults(sim.Crash, sim.Overrun), sim.Depth(1))
}

// One bug can show by several causes, so any broken promise counts. The fixed locks are the controls.
func TestBenchmark(t *testing.T) {
	var buggy, fixed []expect.Known
	for _, bug := range bugs {
		buggy = append(buggy, expect.Known{Name: bug.name, Protocol: bug.lock(false), Saved: []string{bug.name}})
		fixed = append(fixed, expect.Known{Name: bug.name + "-fixed", Protocol: bug.lock(true)})
	}
	expect.BenchmarkPlanted(t, buggy, fixed)
}
