package oracle

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
)

// HandoverClauses are the clauses of handover.
var HandoverClauses = []Clause{
	"an acquire sleeps", "a release sleeps", "half a TTL", "a TTL for trouble", "one for each node", "the length of faults", "pauses aside",
	"a wrong clock", "a refusal", "a slow grant", "a quarter of a TTL", "never disrupted", "clean", "a grant cleans", "only if exclusive",
	"a release wants it", "an acquire wants it", "a failed acquire wants it", "for a time",
	"some faults are harmless", "a compact is harmless", "a fault lingers", "until the expire", "a crash takes no time", "a node may start again",
	"a crash ends a call", "a crash ends a hold", "a fault is busy",
	"trouble is busy", "a failed acquire", "a stop", "an unknown renewal", "a cancelled release", "a disrupted release",
	"an ok clears a release", "a clean lock adds nothing", "unless a disrupted node asks",
}

const (
	linger = 250 * time.Millisecond
	// step visits each stamp, and the time between each two.
	step = Tick / 2
)

// Handover asks at each instant of each call what state the lock was in.
func (r Reading) Handover(h history.History) bool {
	return each(h, func(ops []history.Op) bool {
		s := scene{Reading: r, ops: ops, lives: lives(ops), faults: ofKind(h.Ops, history.Fault), last: lastStamp(h)}
		for _, op := range ofKind(ops, history.Acquire) {
			if reenters(op, ops) {
				continue
			}
			s.ttl = max(s.ttl, ttlOf(op))
			s.sessions = s.sessions || op.SessionTTL != 0
		}
		if s.ttl == 0 || len(ofKind(ops, history.Probe)) == 0 {
			return true
		}
		s.findDisruptions(ofKind(h.Ops, history.Expire))
		s.findTroubles()
		return !slices.ContainsFunc(ops, func(op history.Op) bool { return s.sleeps(op) || s.firstTryFails(op) })
	}, slices.Concat(holdKinds, []history.Kind{history.Probe})...)
}

// A scene is one lock, and the faults around it.
type scene struct {
	Reading
	ops, faults []history.Op
	lives       []life
	ttl, last   time.Duration
	sessions    bool
	// disruptions are the faults that disrupt. Until is when each ceases to.
	disruptions []history.Op
	troubles    []trouble
}

// A trouble on a server has no node.
type trouble struct {
	node string
	at   time.Duration
}

func (s *scene) findDisruptions(expires []history.Op) {
	for _, f := range s.faults {
		if s.isCompaction(f) {
			continue
		}
		if !onServer(f) && is(f, history.FaultOverrun, history.FaultSkew, history.FaultCancel) && s.has("some faults are harmless") {
			continue
		}
		if !onServer(f) && is(f, history.FaultCrash) && f.Return == history.Never && s.has("a crash takes no time") {
			f.Return = f.Call
		}
		f.Until = f.Return
		if f.Return != history.Never && s.has("a fault lingers") {
			f.Until += linger
		}
		if s.sessions && is(f, history.FaultCrash, history.FaultPartition) && s.has("until the expire") {
			last := time.Duration(-1)
			for _, e := range expires {
				switch {
				case !strikes(f, e):
				case e.Outcome == history.Unknown:
					last = history.Never
				default:
					last = max(last, e.Return)
				}
			}
			f.Until = max(f.Until, last)
			if last < f.Call {
				f.Until = history.Never
			}
		}
		s.disruptions = append(s.disruptions, f)
	}
}

// disrupted reports whether a fault had disrupted the node of op, or a server, by a time.
func (s *scene) disrupted(op history.Op, by time.Duration) bool {
	return slices.ContainsFunc(s.disruptions, func(f history.Op) bool {
		concerns := onServer(f) || strikes(f, op)
		return concerns && f.Call <= by
	})
}

// disruptedDuring is disrupted for the time from the call of an acquire to the return of its release.
func (s *scene) disruptedDuring(acquire, release history.Op) bool {
	return slices.ContainsFunc(s.disruptions, func(f history.Op) bool {
		concerns := onServer(f) || strikes(f, release)
		return concerns && f.Call <= release.Return && acquire.Call-linger <= f.Return
	})
}

// crash is when a crash of its node put an end to op.
func (s *scene) crash(op history.Op) time.Duration {
	at := history.Never
	for _, f := range s.faults {
		over := f.Return < op.Call && s.has("a node may start again")
		if is(f, history.FaultCrash) && strikes(f, op) && !over {
			at = min(at, max(f.Call, op.Call))
		}
	}
	return at
}

func (s *scene) outUntil(op history.Op) time.Duration {
	if !s.has("a crash ends a call") {
		return op.Return
	}
	return min(op.Return, s.crash(op))
}

func refused(op history.Op) bool {
	inTime := op.Deadline == 0 || op.Return < op.Deadline
	return op.Outcome == history.No && inTime
}

func (s *scene) findTroubles() {
	add := func(c Clause, op history.Op, at time.Duration) {
		if s.has(c) {
			s.troubles = append(s.troubles, trouble{node(op), at})
		}
	}
	for _, f := range s.disruptions {
		s.troubles = append(s.troubles, trouble{f.Client, f.Until})
	}
	for _, op := range s.ops {
		if op.Kind == history.Acquire && !reenters(op, s.ops) && op.Outcome != history.OK && !refused(op) {
			add("a failed acquire", op, s.outUntil(op))
		}
	}
	for _, l := range s.lives {
		end := min(l.end(), s.crash(l.acquire))
		for _, release := range ofKind(l.later, history.Release) {
			end = max(end, s.outUntil(release))
		}
		if l.release.Call == history.Never && l.stop.Call != history.Never {
			add("a stop", l.acquire, end)
		}
		for _, op := range l.later {
			cancels := func(f history.Op) bool {
				return is(f, history.FaultCancel) && strikes(f, op) && f.Call <= op.Return && op.Call <= f.Return
			}
			switch {
			case op.Kind != history.Release:
				if op.Outcome == history.Unknown {
					add("an unknown renewal", op, end)
				}
			case slices.ContainsFunc(s.faults, cancels):
				add("a cancelled release", op, s.outUntil(op))
				add("a cancelled release", op, end)
			case op.Outcome == history.OK && !s.disruptedDuring(l.acquire, op) && s.has("an ok clears a release"):
			case s.disrupted(op, op.Return):
				add("a disrupted release", op, end)
			}
		}
	}
}

// busy leaves out the hold of one grant.
func (s *scene) busy(now time.Duration, except string) bool {
	holders := 0
	holding := func(l life) bool {
		end := l.end()
		if now < l.acquire.Return || now > end {
			return false
		}
		if s.has("a crash ends a hold") {
			end = min(end, s.crash(l.acquire))
		}
		return l.acquire.Grant != except && now <= max(end, l.acquire.Return)
	}
	for _, l := range s.lives {
		if holding(l) {
			holders++
		}
	}
	held := holders > 0 && holders >= s.lives[0].acquire.Permits
	faulty := slices.ContainsFunc(s.disruptions, func(f history.Op) bool { return f.Call <= now && now <= f.Until }) && s.has("a fault is busy")
	troubled := slices.ContainsFunc(s.troubles, func(t trouble) bool { return t.at == now }) && s.has("trouble is busy")
	return held || faulty || troubled
}

func (s *scene) clean(now time.Duration, except string) bool {
	return !slices.ContainsFunc(s.troubles, func(t trouble) bool {
		cleaned := slices.ContainsFunc(s.lives, func(l life) bool {
			a := l.acquire
			exclusive := !a.Shared || !s.has("only if exclusive")
			return a.Grant != except && exclusive && a.Permits <= 1 && t.at < a.Call && a.Return <= now && s.has("a grant cleans")
		})
		return t.at <= now && !cleaned
	})
}

// patience is the time in rule 1 with nothing added.
func (s *scene) patience() time.Duration {
	if !s.has("half a TTL") {
		return 10 * time.Second
	}
	return max(10*time.Second, s.ttl/2)
}

// sleeps reports whether op breaks rule 1.
func (s *scene) sleeps(op history.Op) bool {
	acquires := op.Kind == history.Acquire && !reenters(op, s.ops) && s.has("an acquire sleeps")
	releases := op.Kind == history.Release && s.has("a release sleeps")
	if !acquires && !releases {
		return false
	}
	since, end := op.Call, min(s.outUntil(op), s.last)
	for now := op.Call; now <= end; now += step {
		if now < end && !s.busy(now, "") {
			continue
		}
		if now-since > s.patience() && now-since > s.bound(since) {
			return true
		}
		since = now
	}
	return false
}

// bound is how long a call may be out on a lock that is free from a time on.
func (s *scene) bound(since time.Duration) time.Duration {
	bound := s.patience()
	if s.staysClean(since) && s.has("a clean lock adds nothing") {
		return bound
	}
	nodes := map[string]bool{}
	for _, t := range s.troubles {
		if t.at <= since {
			nodes[t.node] = true
		}
	}
	switch {
	case len(nodes) == 0 || !s.has("a TTL for trouble"):
	case s.has("one for each node"):
		bound += time.Duration(len(nodes)) * s.ttl
	default:
		bound += s.ttl
	}
	for _, f := range s.disruptions {
		aside := is(f, history.FaultPause) && s.has("pauses aside")
		if f.Until <= since && !aside && s.has("the length of faults") {
			bound += f.Return - f.Call
		}
	}
	if len(nodes) > 0 && s.wrongClock(since) && s.has("a wrong clock") {
		return history.Never
	}
	return bound
}

// staysClean reports whether the lock is clean, and asked for by no disrupted node, from when it was last busy until it next is.
func (s *scene) staysClean(since time.Duration) bool {
	from, to := since, since+step
	for from > 0 && !s.busy(from, "") {
		from -= step
	}
	for to < s.last && !s.busy(to, "") {
		to += step
	}
	for now := from; now <= to; now += step {
		asks := func(op history.Op) bool {
			out := op.Kind == history.Acquire && op.Call <= now && now <= s.outUntil(op)
			return out && !reenters(op, s.ops) && s.disrupted(op, op.Return)
		}
		doubtful := slices.ContainsFunc(s.ops, asks) && s.has("unless a disrupted node asks")
		if doubtful || !s.clean(now, "") {
			return false
		}
	}
	return true
}

// wrongClock reports whether a clock has changed by the time that the lock is next busy.
func (s *scene) wrongClock(since time.Duration) bool {
	return slices.ContainsFunc(s.faults, func(f history.Op) bool {
		if !is(f, history.FaultSkew, history.FaultJump) {
			return false
		}
		for now := since + step; now < f.Call; now += step {
			if s.busy(now, "") {
				return false
			}
		}
		return true
	})
}

// firstTryFails reports whether op breaks rule 2.
func (s *scene) firstTryFails(op history.Op) bool {
	if op.Kind != history.Acquire || reenters(op, s.ops) {
		return false
	}
	limit := 2 * time.Second
	if s.has("a quarter of a TTL") {
		limit = max(limit, s.ttl/4)
	}
	end := min(s.outUntil(op), s.last)
	if end > op.Call+limit {
		end = op.Call + limit
		if !s.has("a slow grant") {
			return false
		}
	} else if !refused(op) || !s.has("a refusal") {
		return false
	}
	if s.disrupted(op, op.Return) && s.has("never disrupted") {
		return false
	}
	for now := op.Call; now <= end; now += step {
		dirty := !s.clean(now, op.Grant) && s.has("clean")
		wanted := slices.ContainsFunc(s.ops, func(o history.Op) bool { return o != op && s.wants(o, now) })
		if dirty || wanted || s.busy(now, op.Grant) {
			return false
		}
	}
	return true
}

func (s *scene) wants(op history.Op, now time.Duration) bool {
	end := s.outUntil(op)
	switch {
	case now < op.Call:
		return false
	case op.Kind == history.Release:
		return now-linger <= end && s.has("a release wants it")
	case op.Kind != history.Acquire || reenters(op, s.ops):
		return false
	case now <= end:
		return s.has("an acquire wants it")
	case op.Outcome == history.OK || !s.has("a failed acquire wants it"):
		return false
	}
	triedAgain := slices.ContainsFunc(s.ops, func(o history.Op) bool {
		asks := o.Kind == history.Acquire && !reenters(o, s.ops)
		return asks && o.Client == op.Client && op.Call < o.Call && o.Call <= now
	})
	gaveUp := now > end+s.patience() && s.has("for a time")
	return !triedAgain && !gaveUp
}
