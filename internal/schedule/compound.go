package schedule

import (
	"slices"
	"time"
)

// A compound fault is a pattern whose kinds, anchors and lengths are drawn
// together, to hit a window that independent draws take hundreds of cases to hit.
//
// Each pattern is fitted to a bug that is already known, and its comment says
// which. That the search finds those bugs quickly is therefore no measure of how it
// does on others. A pattern may add a kind that the Space allows and that the case
// had not turned on.

// compoundFaults draws the patterns that do not build on another fault.
func (g generator) compoundFaults(kinds []Kind, s Schedule) []Fault {
	return slices.Concat(g.betweenRequests(kinds, s), g.bareMajority(kinds, s), g.staleRequest(kinds, s))
}

// compoundReset sometimes follows the last fault of s, if that delays a request,
// with a reset of the same link. The request then lands after its sender has
// reconnected. It may also change the delay, so that it holds a release, and ends
// when the sender has the lock again.
//
// It is fitted to the late Unlock of etcd's mutex (etcd-io/etcd#22082).
func (g generator) compoundReset(kinds []Kind, s Schedule) []Fault {
	delay := &s.Faults[len(s.Faults)-1]
	if delay.Kind != Delay || delay.Mode != Request {
		return nil
	}
	mayReset := slices.Contains(kinds, Reset)
	if !mayReset && g.allows(Reset) {
		mayReset = oneIn(g.t, 2)
	}
	if !mayReset || oneIn(g.t, 4) {
		return nil
	}
	if oneIn(g.t, 2) {
		delay.At = AtRelease
		delay.Message = pick(g.t, 1, 1, 1, 2)
	}
	if !oneIn(g.t, 4) {
		delay.Round = max(1, min(delay.Round, s.Rounds-1))
		delay.For = g.untilNextHold(s)
	}
	return []Fault{{
		Kind: Reset, Mode: Now, Client: delay.Client, At: delay.At, Round: delay.Round,
		After: Stagger, Servers: slices.Clone(delay.Servers),
	}}
}

// untilNextHold estimates the time from a failed call to the middle of the same
// worker's next hold. A worker that retries backs off first, and then mostly queues
// behind the others. A worker that goes on to its next round mostly does not.
func (g generator) untilNextHold(s Schedule) time.Duration {
	wait := s.Think + s.Work/2
	queues := oneIn(g.t, 4)
	if s.OnError == Retry {
		wait += Backoff(s)
		queues = !queues
	}
	if queues {
		wait = max(wait, s.Work*time.Duration(2*s.Clients*s.Workers-1)/2)
	}
	return wait.Round(time.Millisecond)
}

// onAnyClient returns a fault of the kind, with its client and its round drawn.
func (g generator) onAnyClient(kind Kind, s Schedule) Fault {
	client := below(g.t, s.Clients)
	return Fault{Kind: kind, Client: clientName(s, client), Round: 1 + below(g.t, s.Rounds)}
}

// betweenRequests stops a node, for longer than its lease, after the first request
// of a call and before the second. That exposes a step that should be atomic and
// takes two requests, but only if they are the call's first two.
//
// It is fitted to redis-get-del and redis-setnx-expire.
func (g generator) betweenRequests(kinds []Kind, s Schedule) []Fault {
	stops := Among([]Kind{Pause, Crash}, kinds)
	if len(stops) == 0 || oneIn(g.t, 2) {
		return nil
	}
	f := g.onAnyClient(pick(g.t, stops...), s)
	f.At, f.Message = pick(g.t, AtAcquire, AtAcquire, AtRelease), 2
	if f.Kind == Pause {
		f.For = s.TTL * pick[time.Duration](g.t, 12, 15) / 10
	} else {
		f.Mode = pick(g.t, shapes[Crash].modes...)
	}
	return []Fault{f}
}

// bareMajority has a client take the lock while it is cut off from a minority of
// the servers, and then has one of the others lose the lock's key. A second client
// can then win a majority too, since the server that the two share has forgotten.
//
// It is fitted to Redlock's known failures under a restart and a clock jump.
func (g generator) bareMajority(kinds []Kind, s Schedule) []Fault {
	losses := Among([]Kind{Restart, Jump}, kinds)
	if g.Servers < 3 || len(losses) == 0 || !g.allows(Partition) || oneIn(g.t, 3) {
		return nil
	}
	cut := g.onAnyClient(Partition, s)
	loss := Fault{Kind: pick(g.t, losses...), Client: cut.Client, Round: cut.Round, At: AtGrant}
	loss.Servers = []int{pick(g.t, g.Targets[loss.Kind]...)}
	if loss.Kind == Restart {
		loss.Mode, loss.For = Forget, (s.Work / 10).Round(time.Millisecond)
	} else {
		loss.By = s.TTL * 3 / 2
	}
	cut.At = AtAcquire
	cut.Mode = pick(g.t, Refuse, Both)
	cut.For = s.TTL * 3 / 2
	for i := range (g.Servers - 1) / 2 {
		cut.Servers = append(cut.Servers, (loss.Servers[0]+1+i)%g.Servers)
	}
	slices.Sort(cut.Servers)
	return []Fault{cut, loss}
}

// staleRequest holds up a request until its sender has given up on it and won the
// lock. It uses the mode Stale and not a length, because the client's timeout and
// the time of its next grant are not known beforehand.
//
// It is fitted to redsync's late clean-up, which frees the sender's next hold.
func (g generator) staleRequest(kinds []Kind, s Schedule) []Fault {
	if !slices.Contains(kinds, Delay) || oneIn(g.t, 3) {
		return nil
	}
	f := g.onAnyClient(Delay, s)
	f.Mode, f.For = Stale, s.TTL*5/2
	f.Round = (f.Round + 1) / 2 // early, so that the sender has a later grant
	f.At = pick(g.t, AtAcquire, AtWaiting, AtWaiting, AtRelease, AtRenew)
	if f.At == AtAcquire || f.At == AtWaiting {
		f.Message = pick(g.t, 1, 2, 2, 3, 4)
	}
	return []Fault{f}
}
