// Package redis holds the locks that are built on Redis, sound and flawed.
package redis

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

func init() { recipe.Register(recipes...) }

// All returns the Redis protocols.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

const folder = "protocols/redis/"

var recipes = []recipe.Recipe{
	{
		Protocol: singleServer("redis-nx", newNX),
		Summary:  "SET NX PX with a random value, compared in a script before each renewal and release.",
		Source:   folder + "nx.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: withToken("redis-nx-fenced", newFenced),
		Summary:  "redis-nx with a fencing token from an INCR in the script that takes the key.",
		Source:   folder + "nx_fenced.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: renewed(singleServer("redis-watchdog", newWatchdog)),
		Summary:  "redis-nx with a watchdog that renews in the background, and a deadline of the holder's own that tells it of a loss.",
		Source:   folder + "watchdog.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: renewed(withToken("redis-watchdog-fenced", newFencedWatchdog)),
		Summary:  "redis-watchdog with the fencing token of redis-nx-fenced.",
		Source:   folder + "watchdog.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: singleServer("redis-reentrant", newReentrant),
		Summary: "A hash of hold counts, a watchdog that renews, and pub/sub to wake waiters. Unlike Redisson it has a new owner's value for each try, " +
			"a re-entry that needs the hold, a last release that ignores the count, a clean-up in place of resends, and a signal of loss.",
		Source: folder + "reentrant.go",
		Class:  recipe.Sound,
	},
	{
		Protocol: redlockProtocol("redlock"),
		Summary:  "The key on a majority of five independent servers, valid for the TTL less elapsed time and drift.",
		Source:   folder + "redlock.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: withVersions(redlockProtocol("redlock-versioned")),
		Summary:  "redlock, which can give no token, with a resource that rejects a write if the value has changed since it was read.",
		Source:   folder + "redlock.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: semaphoreProtocol("redis-semaphore", newSemaphore),
		Summary:  "A semaphore of two permits: a sorted set of holders, scored by their expiries on the server's clock, and counted in the script that adds one.",
		Source:   folder + "semaphore.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: transferProtocol("redis-transfer", inOrderOfName),
		Summary:  "A transfer between two accounts, which takes a redis-nx-fenced for each, in the order of their names.",
		Source:   folder + "transfer.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: semaphoreProtocol("redis-semaphore-two-steps", newTwoStepSemaphore),
		Summary:  "The holders are counted in one request and the new one is added in the next, so two clients can take the last permit.",
		Source:   folder + "semaphore_two_steps.go",
		Class:    recipe.Flawed,
		Causes:   []string{"extra-permit:acquire:EVAL"},
		Breaks:   checker.Lease,
	},
	{
		Protocol: counterProtocol("redis-semaphore-counter"),
		Summary:  "The semaphore is a count of its holders, so the permit of one that crashes is lost for ever.",
		Source:   folder + "semaphore_counter.go",
		Class:    recipe.Flawed,
		Causes:   []string{"no-expiry:acquire:EVAL", "unsent-release:release"},
		Breaks:   checker.Progress,
		Under:    []sim.FaultKind{sim.Crash, sim.Reject},
	},
	{
		Protocol: transferProtocol("redis-transfer-unordered", asGiven),
		Summary:  "A transfer takes the payer's lock and then the payee's, so two in opposite directions can deadlock.",
		Source:   folder + "transfer.go",
		Class:    recipe.Flawed,
		Causes:   []string{"lock-order"},
		Breaks:   checker.Progress,
	},
	{
		Protocol: singleServer("redis-clock-owner", newClockOwner),
		Summary:  "The owner's value is a thread name and the wall clock's millisecond, which two nodes can share.",
		Source:   folder + "clock_owner.go",
		Class:    recipe.Flawed,
		Causes:   []string{"reused-owner"},
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Pause, sim.Skew},
	},
	{
		Protocol: singleServer("redis-any-reply", newAnyReply),
		Summary:  "Acquire takes any reply but nil for a success, and so an error too.",
		Source:   folder + "any_reply.go",
		Class:    recipe.Flawed,
		Causes:   []string{"false-grant:acquire"},
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Reject},
	},
	{
		Protocol: singleServer("redis-get-del", newGetDel),
		Summary:  "Release is a GET and then a DEL, and the key can change hands between them.",
		Source:   folder + "get_del.go",
		Class:    recipe.Flawed,
		Causes:   []string{"wrong-delete:release:DEL"},
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: singleServer("redis-setnx-expire", newSetNXExpire),
		Summary:  "The key and its expiry are two commands, so a crash between them leaves the key for ever.",
		Source:   folder + "setnx_expire.go",
		Class:    recipe.Flawed,
		Causes:   []string{"no-expiry:acquire:SET"},
		Breaks:   checker.Progress,
		Under:    []sim.FaultKind{sim.Crash},
	},
	{
		Protocol: withToken("redis-late-token", newLateToken),
		Summary:  "The token comes from an INCR after the SET, so a stale holder can draw the highest.",
		Source:   folder + "late_token.go",
		Class:    recipe.Flawed,
		Causes:   []string{"late-token:acquire:INCR"},
		Breaks:   checker.Token,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: renewed(singleServer("redis-blind-renew", newBlindRenew)),
		Summary:  "The watchdog renews with SET XX, which does not check whose the key is.",
		Source:   folder + "blind_renew.go",
		Class:    recipe.Flawed,
		Causes:   []string{"blind-renewal:background:SET"},
		Breaks:   checker.Notice,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: renewed(singleServer("redis-no-deadline", newNoDeadline)),
		Summary:  "The watchdog reports a loss only when a renewal is refused, so a holder that is cut off is not told.",
		Source:   folder + "no_deadline.go",
		Class:    recipe.Flawed,
		Causes:   []string{"unnoticed-loss"},
		Breaks:   checker.Notice,
		Under:    []sim.FaultKind{sim.Overrun, sim.Partition},
	},
	{
		Protocol: renewed(singleServer("redis-slow-watchdog", newSlowWatchdog)),
		Summary:  "The watchdog's interval is longer than the TTL, so the key expires before it is renewed.",
		Source:   folder + "slow_watchdog.go",
		Class:    recipe.Flawed,
		Causes:   []string{"no-renewal"},
		Breaks:   checker.Retention,
		Under:    []sim.FaultKind{sim.Overrun},
	},
	{
		Protocol: renewed(singleServer("redis-request-context", newRequestContext)),
		Summary:  "Release uses the context that Acquire was given, so a cancelled request leaves its key behind.",
		Source:   folder + "request_context.go",
		Class:    recipe.Flawed,
		Causes:   []string{"unsent-release:release"},
		Breaks:   checker.Handover,
		Under:    []sim.FaultKind{sim.Cancel},
	},
	{
		Protocol: threadOwnerProtocol("redis-thread-owner"),
		Summary:  "Redisson's rules: a thread keeps one owner's value for life, so the server cannot tell an acquire from a re-entry, nor one hold from the next.",
		Source:   folder + "thread_owner.go",
		Class:    recipe.Flawed,
		Causes:   []string{"repeated-acquire:acquire:EVAL", "orphan:acquire:EVAL", "unsent-release:release", "blind-renewal:acquire:EVAL", "reused-owner"},
		Breaks:   checker.Handover,
		Under:    []sim.FaultKind{sim.Delay, sim.Pause, sim.Partition, sim.Reject},
	},
}
