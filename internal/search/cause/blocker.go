package cause

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/decide"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A wait is the time for which a free lock kept a call out, or the instant at which it refused one.
type wait struct {
	// op is the call. For progress it is the probe's last acquire, or none.
	op       int
	from, to time.Duration
}

// A blocker is an entry that was in a waiter's way, and that stood for no hold and no waiter of its lock.
type blocker struct {
	mark
	// owner is the operation that made it, and state the change that left it as it was during the wait.
	owner int
	state *trace.Change
}

// liveness explains a lock that nobody held and nobody got. Either a call hung, or something
// on the server was in the way, or the waiter did not ask.
func (a *analysis) liveness() *diagnosis {
	if a.finding.Cycle != nil {
		return a.lockOrder()
	}
	w := a.wait()
	if w.op != none && a.Ops[w.op].Kind == history.Release {
		return a.stuckCall(w.op)
	}
	blockers := a.blockers(w)
	if len(blockers) == 0 {
		// Whatever holds up the head of the queue holds up all of it.
		w.op = a.firstInQueue(w)
		blockers = a.blockers(w)
	}
	if len(blockers) == 0 && w.from < w.to {
		// What was in the way may have expired, and left the waiter too little time.
		early := wait{w.op, w.from, w.from}
		blockers = slices.DeleteFunc(a.blockers(early), func(b blocker) bool { return a.isExcused(b) || b.life.End() < (w.from+w.to)/2 })
		if len(blockers) > 0 {
			w.to = min(w.to, blockers[0].life.End()-time.Millisecond)
		}
	}
	if len(blockers) == 0 {
		return firstDiagnosis(a.leftByOpen(w), a.unblocked(w))
	}
	d := a.leftBehind(blockers[0], w)
	a.showRefusal(d, blockers[0], w)
	if d.trial.isEmpty() {
		same := slices.DeleteFunc(blockers, func(b blocker) bool { return a.leftBehind(b, w).mechanism != d.mechanism })
		for _, b := range same {
			d.trial.Remove = append(d.trial.Remove, a.removals([]mark{b.mark}, max(a.abandonedAt(b, w), b.state.At+time.Millisecond))...)
		}
	}
	return d
}

func (a *analysis) wait() wait {
	f := a.finding
	op := &a.Ops[f.Op]
	if f.Property == checker.Handover {
		if op.Outcome == history.No && op.Return-op.Call < decide.Settle && len(a.requests[f.Op]) > 0 {
			asked := min(a.message(a.mainRequest(f.Op)).Arrived, op.Return)
			return wait{f.Op, asked, asked}
		}
		// At the very end of a wait the lock is already being handed over.
		to := max((f.From+f.To)/2, f.To-5*time.Second)
		return wait{f.Op, min(f.From+decide.Settle, to), to}
	}
	w := wait{none, op.Call, min(op.Until, a.End) - time.Second}
	for i := range a.Ops {
		try := &a.Ops[i]
		if try.Kind == history.Acquire && try.Client == op.Client && try.Lock == op.Lock && try.Call <= w.to {
			w.op = i
		}
	}
	if a.IsSemaphore() {
		return a.waitForPermit(w)
	}
	return w
}

// keptAsking reports whether a waiter asked the server again and again during a wait, and so was not asleep.
func (a *analysis) keptAsking(w wait) bool {
	const tries, apart = 4, 100 * time.Millisecond
	count, latest := 0, w.from-apart
	for i := range a.trace.Messages {
		m := a.message(i)
		tried := w.op != none && m.Call == trace.Acquire && !m.Reply && m.Kind != trace.Heartbeat && m.Client == a.Ops[w.op].Client
		if tried && !m.Lost() && m.Sent >= latest+apart && m.Sent <= w.to {
			count, latest = count+1, m.Sent
		}
	}
	return count >= tries
}

// blockers returns what was in a waiter's way, with what the waiter was queued behind first, and then the oldest.
func (a *analysis) blockers(w wait) (found []blocker) {
	floor, refused := a.usualTier(), a.keptAsking(w)
	for _, life := range a.lives {
		state := life.At(w.to)
		if state == nil {
			continue
		}
		b, ok := a.claimant(life, state, refused)
		if !ok || a.isInUse(b, w) || a.isHeldPermit(b, w) {
			continue
		}
		own := a.Ops[b.owner].Lock == a.Name
		looksLikeALock := a.tierOf(b.mark) >= floor || a.isKeptSlot(b)
		switch {
		case own && looksLikeALock && a.mayBlock(b, w):
			found = append(found, b)
		case !own && a.wasShown(b, w):
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(x, y blocker) int { return a.weight(y, w) - a.weight(x, w) })
	return found
}

// isExcused reports whether a blocker is one that a fault may leave until its time is up.
func (a *analysis) isExcused(b blocker) bool {
	return a.Disrupted(&history.Op{Client: holds.Node(&a.Ops[b.owner]), Return: a.finding.From})
}

// weight says how surely a blocker is the one that matters.
func (a *analysis) weight(b blocker, w wait) (weight int) {
	queuedFor := func(life trace.Life) bool {
		c := life.At(w.to)
		return c != nil && c.Entry.Waiting && c.Entry.Kind == b.entry().Kind
	}
	if b.entry().Transaction || slices.ContainsFunc(a.queued, queuedFor) {
		weight += 8
	} else if a.Ops[b.owner].Kind == history.Release { // anything else that a release makes is mostly a note to itself
		weight -= 8
	}
	if b.life[0].At <= w.from {
		weight += 4
	}
	return weight + int(a.tierOf(b.mark))
}

// usualTier is the tier of the entries on which this lock's holds rest.
func (a *analysis) usualTier() (best tier) {
	for n := range a.Holds {
		if a.Granted(&a.Holds[n]) {
			for _, m := range a.touched(a.Holds[n].Acquire) {
				best = max(best, a.tierOf(m))
			}
		}
	}
	return best
}

// claimant returns an entry as the blocker of the last call that took it. It reports false if none
// did, or if a release has since changed it, which marks it free unless a waiter was refused all the same.
func (a *analysis) claimant(life trace.Life, state *trace.Change, refused bool) (blocker, bool) {
	for n := slices.Index(life, state); n >= 0; n-- {
		c, request := life[n], a.author(life[n])
		if request == nil || a.callBehind(request) == none {
			continue
		}
		changesValue := n == 0 || c.Entry.Value != life[n-1].Entry.Value
		freed := request.Call == trace.Release && c.Entry.Expires == 0 && c.Entry.Session == "" && changesValue
		taken := request.Call == trace.Acquire && changesValue
		switch {
		case freed && !refused:
			return blocker{}, false
		case n == 0 || taken:
			b := blocker{mark: mark{life: life, since: n, request: c.By}, owner: a.callBehind(request), state: state}
			return a.lastAdopter(b), true
		}
	}
	return blocker{}, false
}

// callBehind returns the call that a request was sent for, or none. If that is not known, it is taken to
// be the client's last acquire: a client may write a request after its caller has given up.
func (a *analysis) callBehind(request *trace.Message) int {
	if request.Op != none {
		return request.Op
	}
	for i, op := range slices.Backward(a.Ops) {
		if op.Kind == history.Acquire && isOf(request, &op) && op.Call <= request.Sent+time.Microsecond {
			return i
		}
	}
	return none
}

// lastAdopter passes a blocker on to the last acquire that found it in place and took it for its own.
func (a *analysis) lastAdopter(b blocker) blocker {
	if b.entry().Session == "" || b.entry().Transaction {
		return b
	}
	for i := b.owner + 1; i < len(a.Ops) && a.Ops[i].Call < a.finding.From; i++ {
		if a.Ops[i].Kind != history.Acquire || a.Ops[i].Lock != a.Name || holds.Node(&a.Ops[i]) != b.entry().Node {
			continue
		}
		if m, ok := a.adoption(i, b.life); ok {
			b.owner, b.request, b.adopted = i, m.request, true
		}
	}
	return b
}

// isInUse reports whether an entry is the place in the queue of an acquire that was still out.
func (a *analysis) isInUse(b blocker, w wait) bool {
	op := &a.Ops[b.owner]
	pending := op.Return >= w.to && a.CrashDuring(op) > w.to
	if !pending {
		return false
	}
	if b.entry().Conn != 0 && a.clientGone(b.state, w.to) != none {
		return false
	}
	newer := func(m mark) bool {
		return m.request > b.request && m.change().Lane == b.state.Lane && m.life[0] != b.life[0] && m.life.At(w.to) != nil
	}
	current := b.entry().Transaction || !slices.ContainsFunc(a.touched(b.owner), newer)
	return op.Lock == a.Name && current
}

// mayBlock reports whether an entry of the waiter's own lock can have been in its way.
func (a *analysis) mayBlock(b blocker, w wait) bool {
	e := &b.state.Entry
	if e.Transaction {
		return true
	}
	if e.Expires == 0 && e.Session == "" && a.lapsesByClients(b, w) {
		return false
	}
	isOwnMark := func(m mark) bool { return m.life[0] == b.life[0] }
	isLock := a.tierOf(b.mark) == lockLike || slices.ContainsFunc(a.touched(b.owner), isOwnMark)
	return isLock && !holds.IsAccess(&a.Ops[b.owner])
}

// lapsesByClients reports whether an entry that the server does not expire had outlived its
// lease, and was taken by the next acquire that tried.
func (a *analysis) lapsesByClients(b blocker, w wait) bool {
	n := slices.Index(b.life, b.state)
	if n+1 == len(b.life) {
		return false
	}
	taker := a.author(b.life[n+1])
	old := b.state.At+holds.TTL(&a.Ops[b.owner]) <= a.finding.To
	return taker != nil && taker.Call == trace.Acquire && old && a.wasTroubled(b.owner, w)
}

// wasTroubled reports whether a fault struck the node of an operation between its call and a wait's end.
func (a *analysis) wasTroubled(op int, w wait) bool {
	return len(a.faultsOn(holds.Node(&a.Ops[op]), a.Ops[op].Call, w.to)) > 0
}

// wasShown reports whether the server showed a waiter an entry of another lock's, or the waiter asked for that very entry.
func (a *analysis) wasShown(b blocker, w wait) bool {
	e := b.entry()
	return slices.ContainsFunc(a.requests[w.op], func(i int) bool {
		answer := a.answer(i)
		listed := answer != nil && slices.Contains(answer.Keys, e.Name) && !slices.Contains(a.message(i).Keys, e.Name)
		asked := a.tierOf(b.mark) == lockLike && slices.Contains(a.message(i).Keys, e.Name)
		return listed || asked || a.queuesBehind(i, b, w)
	})
}

// queuesBehind reports whether a request put an entry in its lock's own folder, under which a blocker lay already, and then
// waited on the server until the end of a wait. A server that keeps the queue for its client shows it none of that.
func (a *analysis) queuesBehind(i int, b blocker, w wait) bool {
	made, answer := a.changeBy(i), a.answer(i)
	answered := answer != nil && answer.Sent <= w.to
	if answered || made == nil || made.Step != trace.Created || made.Lane != b.state.Lane {
		return false
	}
	folder, _ := path.Split(made.Entry.Name)
	inTurn := b.life[0].At <= made.At && made.At <= w.to
	return inTurn && strings.HasSuffix(folder, a.Name+"/") && strings.HasPrefix(b.entry().Name, folder)
}

// showRefusal adds the waiter's last request that met the blocker.
func (a *analysis) showRefusal(d *diagnosis, b blocker, w wait) {
	for _, i := range slices.Backward(a.requests[w.op]) {
		if a.message(i).Sent <= w.to && a.names(i, b.entry()) {
			d.show(i)
			return
		}
	}
}

// clientGone returns the Close by which a node had let go of an entry's connection by a given time, or none.
func (a *analysis) clientGone(c *trace.Change, by time.Duration) int {
	conn := &trace.Message{Node: c.Entry.Node, Server: a.server(c), Conn: c.Entry.Conn}
	return slices.IndexFunc(a.trace.Messages, func(m trace.Message) bool {
		return m.Kind == trace.Close && !m.Reply && m.SameConn(conn) && m.Sent <= by && m.Arrived > by
	})
}
