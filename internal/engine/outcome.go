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
		Wall: w.opts.Wall, Simulated: w.record.now(), Active: w.active,
		Contended: w.contended, Messages: w.net.Delivered, ClockRead: w.clockRead.Load(),
		Empty: w.emptiness(), Wire: w.messages(),
	}
	w.reportStuck(&out)
	w.mu.Lock()
	defer w.mu.Unlock()
	out.Log = slices.Clone(w.log)
	return out
}

// emptiness says why the case checked next to nothing, if it did.
func (w *world) emptiness() string {
	var cause string
	switch {
	case !w.record.has(history.Acquire, history.OK):
		cause = "nothing was granted"
	case !w.record.has(history.Write, history.OK):
		cause = "no write completed"
	default:
		return ""
	}
	if k := w.stuckWorker(); k != nil {
		cause = fmt.Sprintf("%s: %s's %s never returned", cause, k.client, k.call.name)
	} else if w.lastError != nil {
		cause = fmt.Sprintf("%s. The last error was: %v", cause, w.lastError)
	}
	if !slices.ContainsFunc(w.processes[:w.schedule.Clients], (*process).talked) {
		cause += ". No request crossed the simulated network: the client needs Node.Addr as its address, " +
			"and either Node.Dial as its dialer or the wall clock"
	}
	return cause
}

func (w *world) stuckWorker() *worker {
	for _, k := range w.workers {
		if k.call != nil && !k.process.crashed {
			return k
		}
	}
	return nil
}

// reportStuck deals with a call that is still out when the case ends. Behind a
// lock that is itself stuck that is to be expected; on a free lock with no
// faults, the run shows nothing but a call that blocks for ever.
func (w *world) reportStuck(out *Outcome) {
	k := w.stuckWorker()
	if k == nil || w.record.has(history.Probe, history.No) {
		return
	}
	if len(out.Fired) == 0 {
		w.fail(fmt.Errorf("%s's %s never returned, although its context had ended, nothing went wrong and the lock was free", k.client, k.call.name))
	}
	out.Stuck = fmt.Sprintf("a call to %s never returned, although the faults were over and the lock was free", k.call.name)
}
