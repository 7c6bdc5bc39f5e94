package cause

import (
	"context"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

// IDs returns the id of the cause of each break in a case that was traced with its servers' state.
// An id is empty if the trace shows no cause.
func IDs(c *engine.Outcome) map[checker.Property]string {
	ids := map[checker.Property]string{}
	for _, f := range breaks(c) {
		found, _ := find(c, f)
		ids[f.Property] = found.ID
	}
	return ids
}

func breaks(c *engine.Outcome) []checker.Finding {
	result, _ := checker.Check(context.Background(), c.History, checker.Options{FactsOnly: true}) // it has been checked before
	return result.Findings
}

func breakOf(c *engine.Outcome, property checker.Property) (checker.Finding, bool) {
	for _, f := range breaks(c) {
		if f.Property == property {
			return f, true
		}
	}
	return checker.Finding{}, false
}

// A Replayer runs a schedule again, traced, under a plan.
type Replayer func(schedule.Schedule, tracer.Plan) (engine.Outcome, error)

// maxTrials bounds the replays that one confirmation makes. A lock may send a withheld request again,
// or leave another entry behind, and each replay makes those harmless too.
const maxTrials = 6

// Confirm returns the cause of a break, with its source, and with what came of a replay in which it was harmless.
// original is a run of s that was traced with its servers' state, and that broke the property.
func Confirm(replay Replayer, s schedule.Schedule, original *engine.Outcome, property checker.Property) Cause {
	f, _ := breakOf(original, property)
	c, trial := find(original, f)
	if trial.locate != nil {
		c.Source = locate(replay, s, trial.locate)
	}
	if trial.isEmpty() {
		return c
	}
	s = trial.apply(s, original)
	for range maxTrials {
		again, err := replay(s, tracer.Plan{Inspect: true, Intervention: trial.Intervention})
		intervenes := trial.Size() > 0
		missed := intervenes && again.Intervened == 0 // the case does not replay
		if err != nil || missed {
			return c
		}
		next, broken := breakOf(&again, property)
		if !broken {
			c.Confirmed = true
			c.Evidence = fmt.Sprintf("In a replay %s, %s held.", trial.describe(original.History.Ops), property)
			return c
		}
		nextCause, more := find(&again, next)
		if nextCause.ID == c.ID && intervenes && trial.add(more) {
			continue
		}
		if isAnotherBreak(f, next, original, &again) {
			c.Confirmed = true
			c.Evidence = fmt.Sprintf("In a replay %s, this break did not happen, though another did.", trial.describe(original.History.Ops))
			return c
		}
		break
	}
	c.Evidence = fmt.Sprintf("In a replay %s, %s still broke.", trial.describe(original.History.Ops), property)
	return c
}

// isAnotherBreak reports whether the first break of a replay is not the original's: it came after that
// was over or, for a break among holds, it came no sooner and concerns none of them.
func isAnotherBreak(f, next checker.Finding, original, again *engine.Outcome) bool {
	if len(f.Acquires) == 0 {
		return next.From > f.To
	}
	for _, i := range f.Acquires {
		was := original.History.Ops[i]
		same := func(j int) bool {
			return again.History.Ops[j].Client == was.Client && again.History.Ops[j].Call == was.Call
		}
		if slices.ContainsFunc(next.Acquires, same) {
			return false
		}
	}
	return next.To >= f.From
}

// add adds another trial's interventions to t, and reports whether any was new.
func (t *Trial) add(more Trial) bool {
	before := t.Size()
	t.Withhold, t.Delay, t.Remove = union(t.Withhold, more.Withhold), union(t.Delay, more.Delay), union(t.Remove, more.Remove)
	return t.Size() > before
}

func union[T comparable](some, more []T) []T {
	return append(some, slices.DeleteFunc(more, func(item T) bool { return slices.Contains(some, item) })...)
}

// locate finds the source of a request that a client wrote from a goroutine of its own.
func locate(replay Replayer, s schedule.Schedule, request *trace.Message) []string {
	again, err := replay(s, tracer.Plan{Locate: []trace.Ref{request.Ref()}})
	if err != nil {
		return nil
	}
	for _, m := range again.Trace.Messages {
		if !m.Reply && m.Ref() == request.Ref() && len(m.Source) > 0 {
			return m.Source
		}
	}
	return nil
}
