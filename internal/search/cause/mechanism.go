package cause

import (
	"maps"
	"slices"
)

// A Mechanism is a way in which a lock fails. It is the first part of a cause's id.
type Mechanism string

// The mechanisms by which a hold ends early, or two overlap.
const (
	WrongDelete     Mechanism = "wrong-delete"
	Takeover        Mechanism = "takeover"
	BlindRenewal    Mechanism = "blind-renewal"
	ReusedOwner     Mechanism = "reused-owner"
	SharedSession   Mechanism = "shared-session"
	WrongConnection Mechanism = "wrong-connection"
	SeparateKeys    Mechanism = "separate-keys"
	IgnoredHolder   Mechanism = "ignored-holder"
	ExtraPermit     Mechanism = "extra-permit"
	FalseGrant      Mechanism = "false-grant"
	FalseAnswer     Mechanism = "false-answer"
	WrongExpiry     Mechanism = "wrong-expiry"
	ClientClock     Mechanism = "client-clock"
	NoRenewal       Mechanism = "no-renewal"
	FailedRenewal   Mechanism = "failed-renewal"
	UnnoticedLoss   Mechanism = "unnoticed-loss"
	Lapse           Mechanism = "lapse"
	SessionEnd      Mechanism = "session-end"
	LostInRestart   Mechanism = "lost-in-restart"
	LostInFailover  Mechanism = "lost-in-failover"
	Evicted         Mechanism = "evicted"
	ClockJump       Mechanism = "clock-jump"
)

// The mechanisms by which a fence fails.
const (
	StaleWrite Mechanism = "stale-write"
	LateToken  Mechanism = "late-token"
	StaleToken Mechanism = "stale-token"
)

// The mechanisms by which a free lock is not taken, or a call does not return.
const (
	Orphan          Mechanism = "orphan"
	NoExpiry        Mechanism = "no-expiry"
	UnsentRelease   Mechanism = "unsent-release"
	IdleRelease     Mechanism = "idle-release"
	RepeatedAcquire Mechanism = "repeated-acquire"
	DeadSession     Mechanism = "dead-session"
	OpenTransaction Mechanism = "open-transaction"
	NameClash       Mechanism = "name-clash"
	MissedWakeUp    Mechanism = "missed-wakeup"
	IgnoredWakeUp   Mechanism = "ignored-wakeup"
	DeadWatch       Mechanism = "dead-watch"
	LocalRefusal    Mechanism = "local-refusal"
	LockOrder       Mechanism = "lock-order"
	StuckCall       Mechanism = "stuck-call"
	OverdueCall     Mechanism = "overdue-call"
)

// Mechanisms returns every mechanism, in order of name.
func Mechanisms() []Mechanism { return slices.Sorted(maps.Keys(mechanisms)) }

const fence = "Give each grant a fencing token, and have the resource refuse any lower than one that it has seen."

var mechanisms = map[Mechanism]struct{ headline, remedy string }{
	WrongDelete: {"a request deleted a hold that was still live",
		"Compare the owner and delete in one atomic step on the server, such as a script, a transaction or a WHERE clause. " +
			"Give each try an owner's value of its own."},
	Takeover: {"an acquire took over a hold that was live",
		"Take the lock only if it is absent, or if the lease that its holder wrote has run out by the server's clock. " +
			"Compare an owner's value whole."},
	BlindRenewal: {"a request renewed a hold without checking whose it was",
		"Compare the owner and renew in one atomic step on the server, and take any answer but a clear yes as the loss of the lock."},
	ReusedOwner: {"two holds went by one owner's value",
		"Make the owner's value random, and new for each try. Clocks, host names, process ids and thread names all repeat."},
	SharedSession: {"two holders shared one session",
		"A lock that belongs to a session excludes only other sessions. Give each hold a connection or a session of its own, " +
			"or put a local mutex in front of it."},
	WrongConnection: {"a session's lock was released on another connection",
		"Take one connection out of the pool for the whole hold, and lock and unlock on it. Close it after any error."},
	SeparateKeys: {"the clients did not contend for the same entry",
		"Make the key or the path from the lock's name alone, with nothing in it that differs between clients."},
	IgnoredHolder: {"an acquire succeeded although it had met the holder",
		"Check the rule by which the lock decides that it has won: the order of the queue, the count of a majority, or the reading of an answer."},
	ExtraPermit: {"an acquire took a permit when none was free",
		"Count the holders and add the new one in one atomic step on the server, and let it in only if the count is below the permits."},
	FalseGrant: {"an acquire reported a lock that the server had not given it",
		"Report success only on an answer that shows this client's own entry to be there, and first. Return an error on every other path."},
	FalseAnswer: {"a call's answer did not fit what the server had done",
		"Take the answer from the server's reply. A request that was sent again may find its own first copy's work, so its no proves nothing."},
	WrongExpiry: {"the expiry on the server was not the one that was promised",
		"Send the whole lease, in the unit that the server takes. Count it from just before the request is sent."},
	ClientClock: {"a lease was timed by a client's own clock",
		"Send a lease as a length, and never as a time of day. Write and compare every expiry by the server's clock."},
	NoRenewal: {"the lock did not renew its hold in time",
		"Renew several times a TTL, on the key or the connection that holds the lock, until the last release, and try again after an error. " +
			"If the lock's background traffic is not meant to renew anything, take retention out of its promises."},
	FailedRenewal: {"the lock gave up a hold that the server still had",
		"Make a renewal safe to send twice, and try again after an error for as long as the lease lasts."},
	UnnoticedLoss: {"the lock went on assuring a holder whose hold had ended",
		"Keep a deadline on the monotonic clock: one TTL from just before the last renewal that succeeded. " +
			"Report the loss when it passes, even while a renewal hangs."},
	Lapse: {"a hold ran out while its holder was held up", "No lock that expires can rule this out. " + fence},
	SessionEnd: {"the server ended a holder's session, and the holder did not know",
		"Do the protected work on the connection that holds the lock, so that both fail together. " +
			"If the work is elsewhere, give each grant a fencing token."},
	LostInRestart: {"the server forgot a live hold in a restart",
		"Have the server write to disk before it answers, or keep it down for one TTL after a restart."},
	LostInFailover: {"a replica took over without a write that the primary had answered",
		"Replication that does not wait can lose any write. Keep the lock on a store that answers only once a majority has the write, " +
			"or have the resource check a version of its own."},
	Evicted: {"the server evicted a key that the lock still needed",
		"Keep locks on a server with maxmemory-policy noeviction, apart from any cache. A volatile policy is no safer: a lock's key has a TTL."},
	ClockJump: {"a jump of the server's clock ended a lease early",
		"Have the server's clock slewed and never stepped, or use a server that times leases on its monotonic clock. " + fence},

	StaleWrite: {"the resource took a write from a former holder", "No lock can stop a write that is on its way. " + fence},
	LateToken: {"a fencing token was drawn after its hold had ended",
		"Draw the token in the same atomic step that takes the lock."},
	StaleToken: {"a grant's fencing token was not a new one",
		"Take the token from a counter or a revision that each grant itself raises, and that survives whatever the lock survives."},

	Orphan: {"a call left its entry on the server",
		"Remove the entry on every path that does not end in a grant, and go on trying until the server answers. " +
			"Name it so that it can be found when its reply was lost, or end the session after any error."},
	NoExpiry: {"an entry was left with nothing to end it",
		"Set the entry and its expiry, or tie it to a session, in one atomic step."},
	UnsentRelease: {"a release never reached the server",
		"Release under a context of its own, and not the request's. After an error stop the renewals, and then send it again or end the session."},
	IdleRelease: {"a release reached the server and freed nothing",
		"Check that the release names the same key and the same owner's value as the acquire, and look at its answer."},
	RepeatedAcquire: {"an acquire that was sent again counted twice",
		"Make the acquire safe to send twice: give each its own id, or set the count and do not add to it."},
	DeadSession: {"the server kept the session of a client that had gone",
		"Have the server end a session that has gone silent."},
	OpenTransaction: {"the server kept the open transaction of a client that had gone",
		"Make each step one statement, or have the server end a transaction that has gone silent."},
	NameClash: {"one lock's entry was taken for another's",
		"Escape a lock's name, so that no name's entries lie under another's prefix or path."},
	MissedWakeUp: {"a waiter slept while the lock was free",
		"Listen from before the last try, or try again once listening. Poll as well, several times a TTL, since a notification can be lost."},
	IgnoredWakeUp: {"a waiter was told that the lock was free, and slept on",
		"Keep the waiter registered from before its try until it returns, and keep a notification that comes while it is not yet waiting."},
	DeadWatch: {"a waiter slept on a watch that the server had ended",
		"When a watch ends or fails, as it does once its revision is compacted, read the lock again and watch from the revision of that read."},
	LocalRefusal: {"an acquire did not ask the server for a lock that was free",
		"Clear the handle's own record of a hold on every path out of a call, errors included."},
	LockOrder: {"clients took the same locks in different orders",
		"Take locks in one order everywhere, such as that of their names. If that cannot be, wait only briefly for a second lock, " +
			"and release the first before trying again."},
	StuckCall: {"a call did not return, with nothing in its way",
		"Have each wait in the call end with its context, and do not wait for a goroutine that may have ended, or retry an answer that cannot change."},
	OverdueCall: {"a call waited past the end of its context",
		"Pass the context to every step of the call. Leave a clean-up to the background, or give it a deadline of its own."},
}

// Remedies that fit one form of a mechanism.
const (
	remedyLateDelete = "Give each try an owner's value or a key of its own, and make the delete conditional on it. " +
		"A late delete then cannot match a later hold of the same client."
	remedyOwnDelete  = "Delete only at the outermost release: count re-entries, and tie the hold to no context or clean-up that can end before it."
	remedyFenceReads = "Have the resource remember the highest token that it has seen on reads too, and refuse any write with a lower one."
	remedyMonotonic  = "Count a lease on the monotonic clock, which no step of the wall clock moves."
	remedyLeaseStart = "Count the lease from just before the request is sent, and treat a grant that comes after its end as a failure."
	remedyRequeue    = "Keep one entry for the whole wait, and look again with it after each wake-up."

	// A fence would turn a semaphore's rightful holders away, so this takes its place in any remedy.
	remedyHeadroom = "Leave room for a holder too many in what the semaphore protects, or have that count its own users."

	remedyRejectedRelease = "An error is no release. Stop the renewals, and then send it again until the server takes it, or end the session."
	remedyQuorumRestart   = "Keep a server that has restarted out of the vote for one TTL, or have it write to disk before it answers."
)
