package checker

import "time"

// A Property is one thing that a lock may promise.
type Property string

// The properties.
const (
	// Exclusion holds when no two clients believe at once that they hold the lock,
	// or no more than a semaphore has permits.
	Exclusion Property = "exclusion"
	// Lease holds when nobody was let in, and no holder put out, while a lease
	// was certainly live.
	Lease Property = "lease"
	// Token holds when fencing tokens rise in grant order.
	Token Property = "token"
	// Data holds when the protected resource lost no update.
	Data Property = "data"
	// Notice holds when a running holder is told, within a grace, that the lock has gone to another.
	Notice Property = "notice"
	// Retention holds when a healthy holder keeps a lock that renews itself, however long it works.
	Retention Property = "retention"
	// Handover holds when a free lock gets taken: it refuses no newcomer, lets no
	// waiter sleep, and is free once it has been released.
	Handover Property = "handover"
	// Progress holds when a new client gets the lock in time after healing, or all of a
	// semaphore's permits, and no clients wait for one another's locks in a cycle.
	Progress Property = "progress"
	// Deadline holds when no call outlives its context by more than a grace.
	Deadline Property = "deadline"
)

// Properties returns every property, in the order of a verdict table.
func Properties() []Property {
	return []Property{Exclusion, Lease, Token, Data, Notice, Retention, Handover, Progress, Deadline}
}

// A Verdict is what a history says about one property.
type Verdict string

// The verdicts.
const (
	OK            Verdict = "ok"      // it was checked, and it holds
	Broken        Verdict = "broken"  // a Finding says how
	Unknown       Verdict = "unknown" // it could not be checked; a Doubt says why
	NotApplicable Verdict = "n/a"     // the history has nothing to check
)

// A Doubt is why a verdict is Unknown. Its value is a clause for the reader.
type Doubt string

// The doubts.
const (
	Limit  Doubt = "the checker reached its limit of time or memory"
	Lapsed Doubt = "no lease could be checked, because each was already over when it was granted"
)

// DecidedBy counts checks by what decided them. A check is one of Exclusion,
// Lease, Token, Data, Notice and Retention, on one lock that gave it something to check.
type DecidedBy struct {
	// Porcupine counts those that porcupine decided, on the models of package
	// model with no reduction.
	Porcupine int `json:"porcupine"`
	// Sweep counts the rest: the history was long, or porcupine's budget ran out.
	Sweep int `json:"sweep"`
}

// A Result is the verdicts on one history.
type Result struct {
	// Verdicts has an entry for every property.
	Verdicts map[Property]Verdict
	// Doubts has an entry for every property that is Unknown.
	Doubts map[Property]Doubt
	// Findings has one entry for each broken property, in the order of Properties.
	Findings []Finding
	// Grants counts the successful grants. Checkable counts those with a lease
	// that outlasted the call that claimed it: the others give Lease nothing to
	// hold the lock to.
	Grants, Checkable int
	DecidedBy         DecidedBy
}

// A Finding is the first break of a property.
type Finding struct {
	Property Property
	// Lock is the name of the lock that broke it first. OtherLocks has the names
	// of any more that broke it, in order.
	Lock       string
	OtherLocks []string
	// Acquires has the acquires of the holds that the break concerns: the one that was in
	// place, and then any that cannot go with it, and then a semaphore's other holders.
	// Op is the operation that cannot be,
	// where no pair of holds says it, or -1. Both are indices into the history's Ops.
	Acquires []int `json:",omitempty"`
	Op       int
	// Summary is the story, in plain sentences. It is text, never markup.
	Summary string
	// Witness holds the operations that the story tells of, as indices into the
	// history's Ops, in time order.
	Witness []int
	// Culprit is the index of the operation that did the harm, or -1 if the
	// history singles out none.
	Culprit int
	// From and To are the span that matters, such as the overlap of two holds.
	From, To time.Duration
	// Joint marks a Token finding in which the tokens can be put in order, and
	// the leases too, but not both in the same one. A server's clock jump can
	// cause that, so it counts only against a lock that also promises Lease.
	Joint bool
	// LostUpdate is the update that a Data finding tells of. It is nil for any
	// other finding, and for a Data finding that is about a wrong read.
	LostUpdate *LostUpdate `json:",omitempty"`
	// Cycle is the deadlock that a Progress finding tells of: each of its clients waited for the lock that
	// the next one held, and the last for the first one's. It is nil for any other finding.
	Cycle []Wait `json:",omitempty"`
}

// A Wait is two acquires by one client, as indices into the history's Ops: it held the lock
// that Held had granted, and waited in Asked for another.
type Wait struct {
	_           struct{} // so that it can gain fields
	Held, Asked int
}

// A LostUpdate is two writes, as indices into the history's Ops: Over replaced
// Lost without having seen it.
type LostUpdate struct {
	_          struct{} // so that it can gain fields
	Lost, Over int
}
