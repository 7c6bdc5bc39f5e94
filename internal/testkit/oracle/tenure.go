package oracle

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// The clauses of notice and retention.
var (
	NoticeClauses = []Clause{
		"a check assures", "a renewal assures", "only with no checks", "not once its until has passed", "not after the release",
		"a grace", "of half a TTL", "pauses do not count", "readers share",
		"a grant that was held up", "a cut link", "a delay", "a server's fault", "only with no lease", "unless over before the acquire", "for one TTL",
		"unless a reset came before the acquire", "a compact is harmless",
	}
	RetentionClauses = []Clause{
		"no grant within a tenure", "readers share", "a stop ends it", "a node's fault", "a server's fault", "unless over a TTL before",
		"overrun and skew are harmless", "a reset spares a lease", "a check says no", "a renewal says no", "the session expires",
		"an inner release says no", "the release says no", "a compact is harmless",
	}
)

var holdKinds = []history.Kind{history.Acquire, history.Renew, history.Release, history.Check, history.Stop}

// Notice is the property with every clause.
func Notice(h history.History) bool { return Reading{}.Notice(h) }

// Retention is the property with every clause.
func Retention(h history.History) bool { return Reading{}.Retention(h) }

// Notice tries every instant for every grant.
func (r Reading) Notice(h history.History) bool {
	faults := ofKind(h.Ops, history.Fault)
	return each(h, func(ops []history.Op) bool {
		return r.fit(lives(ops), func(l life) time.Duration { return r.assuredUntil(l, faults) })
	}, holdKinds...)
}

// Retention tries every instant for every grant, and looks at every answer that a holder got.
func (r Reading) Retention(h history.History) bool {
	faults, expires := ofKind(h.Ops, history.Fault), ofKind(h.Ops, history.Expire)
	return each(h, func(ops []history.Op) bool {
		all := lives(ops)
		if slices.ContainsFunc(all, func(l life) bool { return r.putOut(l, faults, expires) }) {
			return false
		}
		return !r.has("no grant within a tenure") || r.fit(all, func(l life) time.Duration { return r.keptUntil(l, faults) })
	}, holdKinds...)
}

// noTenure is the end of a tenure that keeps nobody out.
const noTenure = firstTick * Tick

// fit reports whether each grant can take effect outside the tenures that conflict with it.
func (r Reading) fit(all []life, end func(life) time.Duration) bool {
	var grants []history.Op
	for _, l := range all {
		a := l.acquire
		shared := a.Shared && r.has("readers share")
		grants = append(grants, history.Op{Call: a.Call / Tick, Return: a.Return / Tick, Until: end(l) / Tick, Shared: shared, Permits: a.Permits})
	}
	return possible(tenants{}, grants)
}

// tenants are the grants that have taken effect. Until is the end of each one's tenure.
type tenants []history.Op

func (t tenants) apply(op history.Op, now time.Duration) (tenants, bool) {
	inTheWay := slices.DeleteFunc(slices.Clone(t), func(o history.Op) bool { return !conflict(o, op) || now >= o.Until })
	return append(slices.Clone(t), op), len(inTheWay) < max(op.Permits, 1)
}

// key needs nothing that the set of finished operations does not tell.
func (t tenants) key() string { return fmt.Sprint(len(t)) }

func (r Reading) lastAssurance(l life) (last time.Duration, found bool) {
	checked := slices.ContainsFunc(l.later, func(op history.Op) bool { return op.Kind == history.Check })
	byRenewals := l.acquire.Renewed && r.has("a renewal assures")
	if checked && r.has("only with no checks") {
		byRenewals = false
	}
	for _, op := range append([]history.Op{l.acquire}, l.later...) {
		at, assures := op.Call, op.Kind == history.Check && r.has("a check assures")
		if op.Kind == history.Acquire || op.Kind == history.Renew {
			lapsed := op.Until != 0 && op.Until <= op.Return && r.has("not once its until has passed")
			at, assures = op.Return, byRenewals && !lapsed
		}
		released := at > l.release.Call && r.has("not after the release")
		if assures && op.Outcome == history.OK && !released {
			last, found = max(last, at), true
		}
	}
	return last, found
}

// running counts the time between two stamps in which the node of op was not paused.
func (r Reading) running(op history.Op, faults []history.Op, from, to time.Duration) (ran time.Duration) {
	for now := from; now < to; now += Tick {
		paused := slices.ContainsFunc(faults, func(f history.Op) bool {
			return is(f, history.FaultPause) && strikes(f, op) && f.Call <= now && now < f.Return
		})
		if !paused || !r.has("pauses do not count") {
			ran += Tick
		}
	}
	return ran
}

func (r Reading) assuredUntil(l life, faults []history.Op) time.Duration {
	last, found := r.lastAssurance(l)
	if !found {
		return noTenure
	}
	grace := 2 * time.Second
	if ttlOf(l.acquire) != 0 && r.has("of half a TTL") {
		grace = min(grace, ttlOf(l.acquire)/2)
	}
	if !r.has("a grace") {
		grace = 0
	}
	due := last
	for due > noTenure && r.running(l.acquire, faults, due-Tick, last) <= grace {
		due -= Tick
	}
	end := due
	for _, f := range faults {
		for _, rule := range []func(f, acquire history.Op) (time.Duration, bool){r.hidesALoss, r.heldUpTheGrant} {
			from, hides := rule(f, l.acquire)
			found := r.running(l.acquire, faults, from, due) > ttlOf(l.acquire) && r.has("for one TTL")
			if hides && !found {
				end = min(end, f.Call)
			}
		}
	}
	return end
}

// heldUpTheGrant is like hidesALoss, for a fault that may have made a grant older than it seems.
func (r Reading) heldUpTheGrant(f, acquire history.Op) (time.Duration, bool) {
	during := f.Call <= acquire.Return && acquire.Call <= f.Return
	holdsUp := is(f, history.FaultPause, history.FaultPartition) && !onServer(f) && strikes(f, acquire)
	return acquire.Return, during && holdsUp && until(acquire) == history.Never && r.has("a grant that was held up")
}

// hidesALoss reports whether only a heartbeat can show what the fault did to a hold, and from when its TTL counts.
func (r Reading) hidesALoss(f, acquire history.Op) (time.Duration, bool) {
	over := f.Return < acquire.Call && r.has("unless over before the acquire")
	leased := until(acquire) != history.Never && r.has("only with no lease")
	switch {
	case r.isCompaction(f):
		return 0, false
	case onServer(f):
		return f.Return, !over && r.has("a server's fault")
	case !strikes(f, acquire) || leased:
		return 0, false
	case is(f, history.FaultReset) && f.Call < acquire.Call && r.has("unless a reset came before the acquire"):
		return 0, false
	case is(f, history.FaultReset, history.FaultPartition):
		return f.Call, r.has("a cut link")
	}
	delays := is(f, history.FaultDelay) || !is(f, nodeFaults...)
	return f.Return, delays && !over && r.has("a delay")
}

// healthyUntil is when the first fault that may cost a holder its lock began.
func (r Reading) healthyUntil(acquire history.Op, faults []history.Op) time.Duration {
	end := history.Never
	for _, f := range faults {
		switch {
		case f.Return < acquire.Call-ttlOf(acquire) && r.has("unless over a TTL before"):
		case r.isCompaction(f):
		case onServer(f):
			if r.has("a server's fault") {
				end = min(end, f.Call)
			}
		case !strikes(f, acquire):
		case is(f, history.FaultOverrun, history.FaultSkew) && r.has("overrun and skew are harmless"):
		case is(f, history.FaultReset) && until(acquire) != history.Never && r.has("a reset spares a lease"):
		case r.has("a node's fault"):
			end = min(end, f.Call)
		}
	}
	return end
}

func (r Reading) keptUntil(l life, faults []history.Op) time.Duration {
	if !l.acquire.Renewed {
		return noTenure
	}
	if !r.has("a stop ends it") {
		l.stop.Call = history.Never
	}
	return min(l.end(), r.healthyUntil(l.acquire, faults))
}

// putOut reports whether a healthy holder was told that it had lost the lock.
func (r Reading) putOut(l life, faults, expires []history.Op) bool {
	if !l.acquire.Renewed {
		return false
	}
	end := r.keptUntil(l, faults)
	for _, op := range slices.Concat(l.later, expires) {
		told := false
		switch op.Kind {
		case history.Check:
			told = op.Outcome == history.No && r.has("a check says no")
		case history.Renew:
			told = op.Outcome == history.No && r.has("a renewal says no")
		case history.Release:
			told = op.Outcome == history.No && r.has("an inner release says no")
		case history.Expire:
			named := op.Client == l.acquire.Client && op.Session != "" && op.Session == l.acquire.Session
			told = named && op.Outcome != history.Unknown && r.has("the session expires")
		}
		if told && l.acquire.Call <= op.Return && op.Return < end {
			return true
		}
	}
	healthy := l.release.Return < r.healthyUntil(l.acquire, faults)
	return l.release.Outcome == history.No && healthy && r.has("the release says no")
}
