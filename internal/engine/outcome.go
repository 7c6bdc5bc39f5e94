package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/goruntime"
)

func (w *world) outcome() Outcome {
	patched, shimmed := goruntime.InCase(), w.children != nil && !w.opts.Wall
	out := Outcome{
		History: history.History{Protocol: w.protocol.Name, Damage: w.record.damage, Ops: slices.Clone(w.record.ops)},
		Fired:   slices.Clone(w.faults.fired),
		Wall:    w.opts.Wall, Simulated: w.record.now(), Active: w.lastCallEnd,
		Contended: w.contended, Messages: w.net.Delivered, ClockRead: w.clockRead.Load() || patched || shimmed, Shares: w.shares,
		Patched: patched, Empty: w.whyEmpty(), Trace: w.tracer.Trace(w.record.ops), Steps: w.survey.Steps(),
	}
	if w.tracer != nil {
		out.Intervened, out.Warnings = w.tracer.Intervened, w.tracer.Warnings()
	}
	out.Statuses, out.FaultOps = w.faults.statuses()
	w.reportHangs(&out)
	shared := goruntime.SharedMutex()
	if shared != "" {
		out.Warnings = append(out.Warnings, "one node waited for a mutex that another held, in "+shared+
			". Nodes share package variables, as real processes do not, so that wait may hide a bug or cause a false finding")
	}
	if w.sharesIdentity {
		out.Warnings = append(out.Warnings, "the lock sent this process's real hostname and process id, as it does if it reads them in init. "+
			"Every node has the same ones, so if they are all that names an owner, a finding may be false")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	out.Log = slices.Clone(w.log)
	if w.refused != "" {
		out.Warnings = append(out.Warnings, w.refused)
	}
	return out
}

// whyEmpty says why the case checked next to nothing, if it did.
func (w *world) whyEmpty() string {
	var cause string
	switch {
	case !w.record.has(history.Acquire, history.OK):
		cause = "nothing was granted"
	case w.protocol.isSemaphore():
		if slices.ContainsFunc(w.record.ops, isHoldersRead) {
			return ""
		}
		cause = "no holder's read completed"
	case !w.record.has(history.Write, history.OK):
		cause = "no write completed"
	default:
		return ""
	}
	hung := w.hungWorkers()
	if len(hung) > 0 {
		cause = fmt.Sprintf("%s: %s's %s never returned", cause, hung[0].client, hung[0].call.name)
	} else if w.lastError != nil {
		cause = fmt.Sprintf("%s. The last error was: %v", cause, w.lastError)
	}
	if !slices.ContainsFunc(w.processes[:w.schedule.Clients], (*process).hasSentRequests) {
		cause += ". No request crossed the simulated network: " + w.howToConnect()
	}
	return cause
}

func isHoldersRead(op history.Op) bool {
	return op.Kind == history.Read && op.Outcome == history.OK && op.Grant != ""
}

// howToConnect says what a client needs in order to use the simulated network.
func (w *world) howToConnect() string {
	const address = "the client needs Node.Addr as its address"
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.refused != "":
		return w.refused
	case w.protocol.Program != nil:
		return "the client needs the address that its node is given"
	case w.opts.Wall || goruntime.InCase():
		return address + ", and Go's own dialer or Node.Dial"
	}
	return address + " and, since this case ran on Go's stock runtime, Node.Dial as its dialer"
}

// reportHangs reports the calls that are still pending when the case ends. They are
// to be expected if the probe could not get the lock either. If the lock was free,
// they simply block for ever. A call that is not in the history, such as Open, leaves
// the checker nothing to judge, so it fails the case if no fault fired.
func (w *world) reportHangs(out *Outcome) {
	hung := w.hungWorkers()
	out.Hung = w.hangsOf(hung, w.opts.TakesStacks())
	if len(out.Hung) == 0 || w.record.has(history.Probe, history.No) {
		return
	}
	const faultless = "a call to %s never returned, although nothing went wrong and the lock was free"
	unrecorded := slices.IndexFunc(hung, func(wk *worker) bool { return wk.call.ctx == nil })
	switch {
	case len(hung) == 0:
		out.Stuck = "goroutines of the lock are in a deadlock"
	case len(out.Fired) > 0:
		out.Stuck = fmt.Sprintf("a call to %s never returned, although the faults were over and the lock was free", hung[0].call.name)
	case unrecorded < 0:
		out.Stuck = fmt.Sprintf(faultless, hung[0].call.name)
	default:
		w.fail(errors.New(w.hangsOf(hung, true).After(fmt.Sprintf(faultless, hung[unrecorded].call.name))))
	}
}
