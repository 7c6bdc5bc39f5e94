package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/loop"
)

// signals are the ways in which a lock tells a holder of a loss.
type signals struct {
	lost  <-chan struct{} // nil once it has been seen closed
	valid func() bool
	// closed is the loop's time at which lost closed, if it was open at the grant.
	closed atomic.Int64
	// invalid says that valid has returned false.
	invalid bool
	// lapsed says that Until has passed, after which the lock has claimed nothing.
	lapsed bool
	// assurance is the check that holds the last time at which a signal said yes, or -1.
	assurance int
}

// The reasons for which a worker stops believing.
const (
	reasonLost      = "it was told that the lock was lost"
	reasonExpired   = "its lease ran out"
	reasonCancelled = "its request was cancelled"
)

// watchLost tells the worker when the hold's Lost is closed, unless held ends first.
func (wk *worker) watchLost(held context.Context, h *hold) {
	lost, w := h.lost, wk.world
	if lost == nil {
		return
	}
	// This needs a source of its own, since one event can both close Lost and end the worker's call.
	source := w.loop.Source(loop.Rank{rankWorker, wk.process.host.ID, int32(wk.index), 1}, &wk.process.host.Gate)
	go func() {
		select {
		case <-lost:
		case <-held.Done():
			return
		}
		h.closed.Store(int64(w.loop.Now()))
		source.After(0, func() {
			if h.lost == nil || h.over || h.cancelled {
				return
			}
			wk.checkLost(h)
			if h.watching {
				wk.actor.Wake()
			}
		})
	}()
}

// extend takes note of a new Until, and plans the next renewal.
func (wk *worker) extend(h *hold, grant Grant) {
	now, ttl := wk.world.record.now(), wk.process.ttl
	h.renewAt = now + ttl/3
	h.expiry.Cancel()
	h.until = wk.grantEnd(grant)
	if h.until == 0 && wk.mayOutwait(h) {
		h.until = now + ttl*9/10
	}
	if h.until == 0 {
		return
	}
	h.renewAt = now + max(min(h.until-now, ttl)/3, ttl/20)
	// A lease that is over already is no lease to renew.
	if wk.world.protocol.Renewed && !h.bounded && h.until > now {
		h.until = 0
		return
	}
	h.expiry = wk.source.After(h.until-now, func() {
		h.lapsed = true
		if h.watching && h.believed {
			wk.stopBelieving(h, reasonExpired)
			wk.actor.Wake()
		}
	})
}

// validCall names a call of Grant.Valid, which makes no request.
const validCall = "Valid"

// check asks Lost and Valid, and records what they say.
func (wk *worker) check(h *hold) {
	if h.cancelled {
		return
	}
	if h.lost != nil {
		wk.checkLost(h)
	}
	if h.valid != nil {
		wk.checkValid(h)
	}
}

func (wk *worker) checkLost(h *hold) {
	record := &wk.world.record
	select {
	case <-h.lost:
		closed := time.Duration(h.closed.Load())
		if closed <= wk.process.host.Gate.Until() {
			closed = min(closed, wk.process.pausedAt) // nobody is told anything during a pause
		}
		if closed != 0 {
			wk.assure(h, closed-record.origin, "Lost was open")
		}
		h.lost = nil
		wk.tell(h, "Lost had closed")
	default:
		wk.assure(h, record.now(), "Lost was open")
	}
}

func (wk *worker) checkValid(h *hold) {
	now, valid := wk.world.record.now(), false
	wk.callUnrecorded(validCall, func() error {
		valid = h.valid()
		return nil
	})
	if valid {
		wk.assure(h, now, "Valid was true")
	} else if !h.invalid {
		h.invalid = true
		wk.tell(h, "Valid was false")
	}
}

// assure records that a signal said yes at a given time. A hold has one such check, which
// moves: the last says all that the earlier ones did.
func (wk *worker) assure(h *hold, at time.Duration, text string) {
	record := &wk.world.record
	pastUntil := h.until != 0 && at >= h.until
	if h.lapsed || pastUntil {
		return
	}
	if h.assurance < 0 {
		op := wk.newCall("", "", history.Check, h).op
		op.Call, op.Outcome = record.ops[h.acquires[0].index].Return, history.OK
		h.assurance, record.ops = len(record.ops), append(record.ops, op)
	}
	op := &record.ops[h.assurance]
	op.Call = max(op.Call, at)
	op.Return, op.Text = op.Call, text
}

// tell records that a signal has reported the loss. A worker that is watching stops believing.
func (wk *worker) tell(h *hold, text string) {
	record := &wk.world.record
	op := wk.newCall("", "", history.Check, h).op
	op.Text = text
	i := record.mark(op)
	record.ops[i].Outcome = history.No
	if h.watching {
		wk.stopBelieving(h, reasonLost)
	}
}

func (wk *worker) stopBelieving(h *hold, reason string) {
	if h.believed {
		h.believed = false
		op := wk.newCall("", "", history.Stop, h).op
		op.Text = reason
		wk.world.record.mark(op)
	}
}

func (wk *worker) stopBelievingAll(reason string) {
	for _, h := range wk.holds() {
		wk.stopBelieving(h, reason)
	}
}

// stillBelieves checks Lost, Valid and Until, and reports whether the worker still believes in its hold.
func (wk *worker) stillBelieves(h *hold) bool {
	wk.check(h)
	// A careful worker leaves itself time to make the next call.
	margin := wk.process.ttl / 50
	if h.until != 0 && wk.world.record.now()+margin >= h.until {
		wk.stopBelieving(h, reasonExpired)
	}
	return h.believed
}
