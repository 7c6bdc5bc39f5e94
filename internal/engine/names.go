package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/schedule/workload"
)

// playAcceptedNames is play, without the lock names that the lock refuses. A lock may
// take only some names, such as those with no slash. A name is refused if it gets nothing
// but errors, both in the case and in a second one with a single client and no fault.
func playAcceptedNames(ctx context.Context, p Protocol, s schedule.Schedule, opts Options) (Outcome, error) {
	outcome, err := play(ctx, p, s, opts)
	plain := workload.Locks(s.Workload)[:1]
	refused := slices.DeleteFunc(slices.Clone(s.Locks), func(name string) bool {
		return name == plain[0] || answered(outcome.History, name)
	})
	// A transfer that cannot get its first lock never asks for its second, so silence on a name shows nothing there.
	if err != nil || len(refused) == 0 || p.AcquireAll != nil {
		return outcome, err
	}
	lone, err := schedule.Resolve(schedule.Schedule{
		Seed: s.Seed, Runtime: s.Runtime, Clients: 1, Locks: s.Locks, TTL: s.TTL, Workload: s.Workload,
	})
	if err != nil {
		return Outcome{}, err
	}
	control, err := play(ctx, p, lone, Options{Wall: opts.Wall})
	if err != nil {
		return Outcome{}, err
	}
	refused = slices.DeleteFunc(refused, func(name string) bool { return !onlyErrors(control.History, name) })
	if len(refused) == 0 {
		return outcome, nil
	}
	s.Locks = slices.DeleteFunc(slices.Clone(s.Locks), func(name string) bool { return slices.Contains(refused, name) })
	if len(s.Locks) == 0 {
		s.Locks = plain
	}
	outcome, err = play(ctx, p, s, opts)
	for _, name := range refused {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("the lock refuses the name %q, so it was left out", name))
	}
	return outcome, err
}

// answered reports whether some acquire of a name was granted, or was told that the lock was busy.
func answered(h history.History, name string) bool {
	return slices.ContainsFunc(h.Ops, func(op history.Op) bool {
		return op.Kind == history.Acquire && op.Lock == name && op.Outcome != history.Unknown
	})
}

// onlyErrors reports whether a name could not be opened, or was never answered and got an error with time to spare.
func onlyErrors(h history.History, name string) bool {
	asked, failed := false, false
	for _, op := range h.Ops {
		if op.Kind == history.Acquire && op.Lock == name {
			asked, failed = true, failed || op.Return < op.Deadline
		}
	}
	rejected := failed && !answered(h, name)
	return !asked || rejected
}
