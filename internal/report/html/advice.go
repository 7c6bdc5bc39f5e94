package html

import "github.com/locksim/locksim/checker"

// advice is what a newcomer needs to know about a property. It says nothing of
// any one history, so a finding that has a cause shows only its Band.
type advice struct {
	Why, Remedy string
	// Band labels the finding's span on the timeline.
	Band string
}

func adviceFor(f checker.Finding) advice {
	if f.Cycle != nil {
		return adviceOnDeadlock
	}
	return adviceOn[f.Property]
}

var adviceOnDeadlock = advice{
	Why: "Each client in the cycle holds one lock and waits for the next one's, so none can finish and release its own. " +
		"Every lock is working as it should.",
	Remedy: "Take locks in one order everywhere, such as that of their names. A cycle needs somebody who takes them in another.",
	Band:   "deadlock",
}

var adviceOn = map[checker.Property]advice{
	checker.Exclusion: {
		Why: "A lock can pass to a new holder without the old one knowing: a client that is paused, slow or cut off cannot " +
			"be told. Until it finds out, both act as if they were alone.",
		Remedy: "No lock that expires can rule this out, so the data has to defend itself. With each grant the lock hands out " +
			"a fencing token, a number that only rises, and the resource turns away any token lower than one it has seen.",
	},
	checker.Lease: {
		Why: "A lease is the lock's word that nobody else gets in, and the holder is not put out, until it ends. Here that " +
			"word was not kept, so even a holder that watches its lease can be caught out.",
		Remedy: "Start from the step marked as the cause. A lock keeps its word when taking and releasing are each one atomic " +
			"step, a release checks whose lock it is, and one steady clock decides expiry.",
		Band: "the lease was not kept",
	},
	checker.Token: {
		Why: "A fencing token is a number that comes with each grant, so that the resource can tell a newer holder from an " +
			"older one and turn the older away. That works only if every grant's token is higher than the last.",
		Remedy: "The token must be made in the same atomic step as the grant, from a counter that survives whatever the lock " +
			"survives.",
		Band: "tokens out of order",
	},
	checker.Data: {
		Why: "Each holder reads the resource, works, and writes it back. If another write lands between that read and that " +
			"write, it is wiped out, and nobody gets an error.",
		Remedy: "The resource has to refuse a late writer. With each grant the lock hands out a fencing token, a number that " +
			"only rises; the resource remembers the highest it has seen, on reads too, and rejects anything lower. A " +
			"version check on each write does the same job.",
		Band: "the resource went wrong",
	},
	checker.Notice: {
		Why: "A holder that is paused cannot be told that it has lost the lock. This one was running, and went on hearing " +
			"that it held the lock well after another client had been granted it.",
		Remedy: "Keep a deadline on the monotonic clock: one TTL from just before the last renewal that succeeded. Report the " +
			"loss when it passes, even while a renewal hangs, and make each renewal check whose lock it is.",
		Band: "lost, and not told",
	},
	checker.Retention: {
		Why: "A lock that renews itself lets its holder work for as long as it needs. Here nothing stopped the holder from " +
			"renewing, and it lost the lock all the same.",
		Remedy: "Renew several times a TTL, on the key or the connection that holds the lock, until the last release. If the " +
			"lock's background traffic is not meant to renew anything, take retention out of its promises.",
		Band: "the hold had ended",
	},
	checker.Handover: {
		Why: "Nobody held the lock and nothing was wrong, and yet a client that wanted it was refused or left waiting, or " +
			"a release did not return.",
		Remedy: "A release must free the lock even if its holder's request was cancelled. A waiter must listen from before its " +
			"last try, or try again once it listens. Each name needs a key that no other name's can be taken for.",
		Band: "free, and not taken",
	},
	checker.Progress: {
		Why: "After the last fault had ended, a new client asked for the lock and did not get it in time. Something that " +
			"no client is using still holds the lock, or its place in the queue.",
		Remedy: "Whatever an attempt leaves on the server must expire, or be cleaned up even when the call failed and its " +
			"reply was lost.",
		Band: "the lock is stuck",
	},
	checker.Deadline: {
		Why: "A caller gives a call a context so that it can stop waiting. This call went on well after its context had " +
			"ended, and held its caller up.",
		Remedy: "Pass the context to every step of the call, and check that the client library applies it to network reads " +
			"and writes.",
		Band: "past its deadline",
	},
}
