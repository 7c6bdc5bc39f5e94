package cause

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// A Trial is a change to a case that makes a cause harmless. If the break goes with it, the cause is confirmed.
// Its ints are faults, as indices into the history.
type Trial struct {
	tracer.Intervention
	// Without has the faults that made a request late or lost it, or that changed the server's state themselves.
	Without []int
	// Shorten has the faults that are to end well before the time Before, at which a hold ran out.
	Shorten []int
	Before  time.Duration

	// reorders says that Delay holds up another request, so that the one to blame comes before it.
	reorders bool
	// locate is the request whose source has yet to be found, or nil.
	locate *trace.Message
}

func (t Trial) isEmpty() bool {
	return t.Size()+len(t.Without)+len(t.Shorten) == 0
}

// faultsOn returns the faults that were in force on a node, or with "" on a server, at some time in a span.
// It leaves out skews and compacts, which hold nothing up.
func (a *analysis) faultsOn(node string, from, to time.Duration) (found []int) {
	for _, i := range a.Faults {
		f := &a.Ops[i]
		hinders := f.Fault != history.FaultSkew && f.Fault != history.FaultCompact
		if holds.Node(f) == node && hinders && f.Call <= to+time.Millisecond && f.Return >= from-time.Millisecond {
			found = append(found, i)
		}
	}
	return found
}

// faultOfServer returns the last fault of a kind that had begun on the named server by a given time, or none.
func (a *analysis) faultOfServer(server string, by time.Duration, kind string) int {
	for _, i := range slices.Backward(a.Faults) {
		f := &a.Ops[i]
		if f.Fault == kind && f.Call <= by+time.Microsecond && tracer.Strikes(f, server) {
			return i
		}
	}
	return none
}

// afterHold is the trial in which request i is held up until h's client has let go. It is empty if that never happened.
func (a *analysis) afterHold(i int, h *holds.Hold) (t Trial) {
	belief, _ := a.Belief(h)
	if belief.To != history.Never {
		t.Delay = []tracer.Delay{{Ref: a.message(i).Ref(), Until: belief.To + 10*time.Millisecond}}
	}
	return t
}

// removals takes each mark's entry off its server at a given time.
func (a *analysis) removals(marks []mark, at time.Duration) (removals []tracer.Removal) {
	for _, m := range marks {
		removals = append(removals, tracer.Removal{Server: a.server(m.change()), Entry: *m.entry(), At: at})
	}
	return removals
}

// apply returns the schedule of t's replay. original is the run of s in which t was found.
func (t Trial) apply(s schedule.Schedule, original *engine.Outcome) schedule.Schedule {
	s = schedule.Clone(s)
	var kept []schedule.Fault
	for n, f := range s.Faults {
		among := func(ops []int) int {
			return slices.IndexFunc(ops, func(op int) bool { return slices.Contains(original.FaultOps[n], op) })
		}
		if i := among(t.Shorten); i >= 0 {
			// TCP's back-off can double a partition, so a third leaves room.
			f.For = max((t.Before-original.History.Ops[t.Shorten[i]].Call)/3, time.Millisecond).Truncate(time.Millisecond)
		}
		if among(t.Without) < 0 {
			kept = append(kept, f)
		}
	}
	s.Faults = kept
	return s
}

// describe says how t's replay differs: a clause that follows "in a replay".
func (t Trial) describe(ops []history.Op) string {
	kinds := func(faults []int) string {
		var names []string
		for _, i := range faults {
			owner := "the "
			if ops[i].Client != "" {
				owner = ops[i].Client + "'s "
			}
			names = append(names, owner+ops[i].Fault)
		}
		return list(slices.Compact(names))
	}
	switch {
	case len(t.Withhold) == 1:
		return "in which that request never reached the server"
	case len(t.Withhold) > 1:
		return fmt.Sprintf("in which that request and %d more like it never reached the server", len(t.Withhold)-1)
	case t.reorders:
		return "in which that request came before the lock was freed"
	case len(t.Delay) == 1:
		return "in which that request came only after the hold had ended"
	case len(t.Delay) > 1:
		return fmt.Sprintf("in which that request and %d more like it each came only after the hold had ended", len(t.Delay)-1)
	case len(t.Remove) == 1:
		return fmt.Sprintf("in which that %s was removed at %s", t.Remove[0].Entry.Kind, seconds(t.Remove[0].At))
	case len(t.Remove) > 1:
		kind := t.Remove[0].Entry.Kind
		return fmt.Sprintf("in which that %s and %d more like it were removed", kind, len(t.Remove)-1)
	case len(t.Shorten) > 0:
		return fmt.Sprintf("in which %s ended before %s", kinds(t.Shorten), seconds(t.Before))
	}
	return "without " + kinds(t.Without)
}
