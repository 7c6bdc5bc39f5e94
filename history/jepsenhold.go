package history

import "time"

// A threadLock is one thread's use of one lock.
type threadLock struct {
	thread *process
	lock   stringID
}

func (c *jepsenCall) threadLock() threadLock { return threadLock{c.process.thread, c.row.lock} }

// A threadHolds is what one thread has, or may have, of one lock.
type threadHolds struct {
	// granted is the hold of its last successful acquire, or nil.
	granted *jepsenHold
	// unknown has its unanswered acquires that no release has accounted for. Each
	// is a grant of its own, even a holder's, since it may take effect at any time.
	unknown []*jepsenHold
}

// holdFor returns the hold that c, a release or a renewal, is about, or nil. That is
// the last grant if it can explain c's outcome, and otherwise the last unanswered
// acquire. Here the release is about the second of process 0's acquires:
//
//	0 acquire ok   0 release ok   0 acquire info   0 release ok
func (t *threadHolds) holdFor(c *jepsenCall) *jepsenHold {
	var granted *jepsenHold
	if t.granted.usableBy(c) {
		granted = t.granted
	}
	if granted != nil && granted.canExplain(c) {
		return granted
	}
	n := len(t.unknown)
	if n > 0 && t.unknown[n-1].usableBy(c) {
		return t.unknown[n-1]
	}
	return granted
}

// A jepsenHold is a grant that a thread got, or may have got.
type jepsenHold struct {
	// acquire is the call that began it.
	acquire *jepsenCall
	// user is the last process to have used it.
	user *process
	// minDepth and maxDepth bound its depth at the server. They differ after a call that had no answer.
	minDepth, maxDepth holdDepth
	// believedDepth is its depth for a client that takes each of its releases to have worked.
	believedDepth holdDepth
	// carriedDepth counts the entries of the thread's earlier hold whose releases had
	// no answer. If those releases did nothing, this hold is that much deeper.
	carriedDepth holdDepth
	// releaseMissing says that the history does not show some release as part of
	// this hold, because the release did nothing or was about another hold.
	releaseMissing bool
	// until is when its lease runs out, or zero.
	until time.Duration
	// supersededAt is when a later hold was first known to have the lock, or zero.
	supersededAt time.Duration
}

// mayBeHeld reports whether some entry of h may not have been released.
func (h *jepsenHold) mayBeHeld() bool { return h.maxDepth+h.carriedDepth > 0 }

// usableBy reports whether c can be about h, which may be nil. A thread's new process
// may have a new client, so its call is about an old process's hold only if it can have worked.
func (h *jepsenHold) usableBy(c *jepsenCall) bool {
	if h == nil {
		return false
	}
	if h.user == c.process {
		return true
	}
	owner := h.acquire.owner
	otherOwner := c.owner != "" && owner != "" && c.owner != owner
	failed := c.outcome == No || c.outcome == noEffect
	return h.mayBeHeld() && !otherOwner && !failed
}

// canExplain reports whether h can account for the outcome of c, a release or a renewal.
// It cannot account for a success that was called after a later hold had the lock.
func (h *jepsenHold) canExplain(c *jepsenCall) bool {
	superseded := h.supersededAt != 0 && h.supersededAt <= c.row.call
	if superseded && c.outcome == OK {
		return false
	}
	return h.mayBeHeld()
}

// showsNesting reports whether a thread ever acquires twice and then releases
// twice, all with success. Knossos's mutex forbids that, and the re-entrant
// models of Jepsen's own tests are for workloads that do it all the time.
func showsNesting(calls []*jepsenCall) bool {
	// A run is a thread's latest successful acquires, and the successful releases after them.
	type run struct{ acquires, releases int }
	runs := map[threadLock]run{}
	for _, c := range calls {
		r := runs[c.threadLock()]
		refusedRelease := c.kind == Release && c.outcome == No
		switch {
		case c.outcome == Unknown || refusedRelease:
			r = run{}
		case c.outcome != OK || c.kind == Renew:
			continue
		case c.kind == Release:
			r.releases++
		case r.releases > 0:
			r = run{acquires: 1}
		default:
			r.acquires++
		}
		if r.acquires > 1 && r.releases > 1 {
			return true
		}
		runs[c.threadLock()] = r
	}
	return false
}
