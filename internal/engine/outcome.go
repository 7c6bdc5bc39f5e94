package engine

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
)

func (w *world) outcome() Outcome {
	out := Outcome{
		History:  history.History{Protocol: w.protocol.Name, Damage: w.record.damage, Ops: slices.Clone(w.record.ops)},
		Statuses: w.faults.statuses(), Fired: slices.Clone(w.faults.fired),
		Wall: w.opts.Wall, Simulated: w.record.now(), Active: w.lastCallEnd,
		Contended: w.contended, Messages: w.net.Delivered, ClockRead: w.clockRead.Load(),
		Empty: w.whyEmpty(), Wire: w.tracedMessages(),
	}
	w.reportStuck(&out)
	w.mu.Lock()
	defer w.mu.Unlock()
	out.Log = slices.Clone(w.log)
	return out
}

// whyEmpty says why the case checked next to nothing, if it did.
func (w *world) whyEmpty() string {
	var cause string
	switch {
	case !w.record.has(history.Acquire, history.OK):
		cause = "nothing was granted"
	case !w.record.has(history.Write, history.OK):
		cause = "no write completed"
	default:
		return ""
	}
	wk := w.stuckWorker()
	if wk != nil {
		cause = fmt.Sprintf("%s: %s's %s never returned", cause, wk.client, wk.call.name)
	} else if w.lastError != nil {
		cause = fmt.Sprintf("%s. The last error was: %v", cause, w.lastError)
	}
	if !slices.ContainsFunc(w.processes[:w.schedule.Clients], (*process).hasSentRequests) {
		cause += ". No request crossed the simulated network: the client needs Node.Addr as its address, " +
			"and either Node.Dial as its dialer or the wall clock"
	}
	return cause
}

// stuckWorker returns a live worker whose call is still pending, or nil.
func (w *world) stuckWorker() *worker {
	for _, wk := range w.workers {
		if wk.call != nil && !wk.process.crashed {
			return wk
		}
	}
	return nil
}

// reportStuck reports a call that is still pending when the case ends. That is
// to be expected if the probe could not get the lock either. If the lock was
// free and no fault fired, the call simply blocks for ever, and the case fails.
func (w *world) reportStuck(out *Outcome) {
	wk := w.stuckWorker()
	if wk == nil || w.record.has(history.Probe, history.No) {
		return
	}
	if len(out.Fired) == 0 {
		w.fail(fmt.Errorf("%s's %s never returned, although its context had ended, nothing went wrong and the lock was free",
			wk.client, wk.call.name))
	}
	out.Stuck = fmt.Sprintf("a call to %s never returned, although the faults were over and the lock was free", wk.call.name)
}
