package systematic

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// A Length is how long a fault must last in order to end at some moment.
type Length struct {
	For    time.Duration
	Moment Moment
	// Rest is, for ShortOfExpiry, the time from then until just past another node's grant. It is zero if none came.
	Rest time.Duration
}

// A Moment is something that happened while a fault was in force.
type Moment int

// The moments.
const (
	PastGrant      Moment = iota // another node's next grant
	PastTimeout                  // the first thing that the struck node did by a timer: give up, try again or renew
	ShortOfTimeout               //
	ShortOfExpiry                // of the struck node's lease or session, or of the holder's if a server is struck
	PastExpiry                   //
	PastRelease                  // another node's next release
	PastRenewal                  // another node's next renewal
	PastLongLease                // of a lock that had yet to change hands when the fault ended
)

// nearMiss reports whether a node that outlives a fault which ends at m has only just done so.
func (m Moment) nearMiss() bool { return m == ShortOfTimeout || m == ShortOfExpiry }

// past is how long after a moment a fault ends: time for a few messages, and less than any poll.
const past = 5 * time.Millisecond

// margin is how long before a lease's end a fault ends. A worker stops trusting its lease a little before the end, and must still trust it.
func margin(lease time.Duration) time.Duration { return lease / 25 }

// A window is the time for which a fault was in force.
type window struct {
	fault    schedule.Fault
	from, to time.Duration
	engine.Outcome
}

// lengths reads off a run the moments that passed during the last fault of s, which op records. Up to its end a
// shorter fault gives the same run, so two lengths can differ only if such a moment lies between them.
func lengths(s schedule.Schedule, op history.Op, shortestLease time.Duration, outcome engine.Outcome) (found []Length) {
	f := s.Faults[len(s.Faults)-1]
	w := window{f, op.Call, min(op.Return, op.Call+f.For), outcome}
	node := w.atRisk()
	length := lease(s, node, shortestLease)
	grant, timeout, expiry := w.rivalDid(history.Acquire), w.timeout(), w.expiry(node, length)
	add := func(moment Moment, at, shift time.Duration) {
		next := Length{For: (at + shift - w.from).Round(time.Millisecond), Moment: moment}
		if moment == ShortOfExpiry && grant != history.Never {
			next.Rest = (grant + past - w.from - next.For).Round(time.Millisecond)
		}
		repeats := slices.ContainsFunc(found, func(l Length) bool { return (l.For - next.For).Abs() < past })
		if w.has(at) && next.For > 0 && !repeats {
			found = append(found, next)
		}
	}
	short := margin(length)
	add(PastGrant, grant, past)
	add(PastTimeout, timeout, past)
	add(ShortOfTimeout, timeout, -min(short, (timeout-w.from)/10))
	if grant >= expiry-past { // or the lease was keeping nobody out
		add(ShortOfExpiry, expiry, -short)
		add(PastExpiry, expiry, past)
	}
	add(PastRelease, w.rivalDid(history.Release), past)
	if !w.holding() {
		add(PastRenewal, w.rivalRenewed(), past)
	}
	if grant == history.Never && w.rivalWaits() {
		found = append(found, Length{For: 3 * f.For, Moment: PastLongLease})
	}
	return found
}

func (w window) has(at time.Duration) bool { return w.from < at && at < w.to }

// rivalDid returns when another node's acquire or release first succeeded in w, or history.Never.
func (w window) rivalDid(kind history.Kind) time.Duration {
	first := history.Never
	for _, op := range w.History.Ops {
		succeeded := op.Outcome == history.OK || op.Outcome == history.Done
		if op.Kind == kind && succeeded && holds.Node(&op) != w.fault.Client && w.has(op.Return) {
			first = min(first, op.Return)
		}
	}
	return first
}

// rivalWaits reports whether another node was waiting for the lock when w ended.
func (w window) rivalWaits() bool {
	return slices.ContainsFunc(w.History.Ops, func(op history.Op) bool {
		return op.Kind == history.Acquire && holds.Node(&op) != w.fault.Client && op.Call < w.to && op.Return > w.to
	})
}

// first returns the time of the first step in w that passes, or history.Never.
func (w window) first(passes func(survey.Step) bool) time.Duration {
	for _, step := range w.Steps {
		if w.has(step.At) && passes(step) {
			return step.At
		}
	}
	return history.Never
}

func keepsAlive(step survey.Step) bool {
	return step.Kind == survey.Request && (step.Line.Kind == trace.Command || step.Line.Kind == trace.Heartbeat)
}

func (w window) rivalRenewed() time.Duration {
	return w.first(func(step survey.Step) bool {
		return step.Node != w.fault.Client && step.Holding && keepsAlive(step) && cmp.Or(step.Call, "Renew") == "Renew"
	})
}

// timeout returns when the struck node first did something that the strike itself had not set off.
func (w window) timeout() time.Duration {
	return w.first(func(step survey.Step) bool {
		acts := step.Kind == survey.Request || step.Kind == survey.Close || step.Kind == survey.Return
		toResource := schedule.CallsResource(step.From.Anchor) && step.Kind != survey.Return
		return step.Node == w.fault.Client && acts && !toResource && step.At > w.from+schedule.Stagger
	})
}

// holding reports whether the struck node held the lock as w began.
func (w window) holding() bool {
	for _, step := range slices.Backward(w.Steps) {
		if step.Node == w.fault.Client && step.At <= w.from+instant {
			return step.Holding
		}
	}
	return false
}

// atRisk returns the node whose lease w may end. A server's fault strikes every node,
// whichever one's request set it off, so that is the last to have been granted the lock.
func (w window) atRisk() string {
	node, latest := w.fault.Client, time.Duration(0)
	if !schedule.StrikesServer(w.fault.Kind) {
		return node
	}
	for _, op := range w.History.Ops {
		granted := op.Kind == history.Acquire && op.Outcome == history.OK
		if granted && latest < op.Return && op.Return <= w.from+instant {
			node, latest = holds.Node(&op), op.Return
		}
	}
	return node
}

// expiry returns when a node's session ended. Failing that, it is a
// lease after the last request of the node's that could have begun or renewed one.
func (w window) expiry(node string, lease time.Duration) time.Duration {
	for _, op := range w.History.Ops {
		if op.Kind == history.Expire && holds.Node(&op) == node && w.has(op.Return) {
			return op.Return
		}
	}
	for _, step := range slices.Backward(w.Steps) {
		reached := step.Arrived && step.ArrivedAt < w.to && !schedule.CallsResource(step.From.Anchor)
		if step.Node == node && keepsAlive(step) && reached {
			return step.ArrivedAt + lease
		}
	}
	return history.Never
}
