package search

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// Untested is why a run in which some faults did not reach the lock is no pass.
type Untested struct {
	// Inapplicable has the kinds that cannot affect the protocol's servers, Unfired
	// those that never fired, and Unreached those that fired on something that the
	// lock does not use.
	Inapplicable, Unfired, Unreached []schedule.Kind
	// Missed stands for Unfired in a replay. It has the faults' numbers, from 1.
	Missed []int
	// PatchFailed says that the patched runtime would have reached the lock, and could not be had.
	PatchFailed bool
}

func (u *Untested) Error() string {
	var clauses []string
	if len(u.Inapplicable) > 0 {
		clauses = append(clauses, text.Join(u.Inapplicable, ", ")+" does not apply to this protocol on this clock")
	}
	if len(u.Unfired) > 0 {
		clauses = append(clauses, text.Join(u.Unfired, ", ")+" never fired in these cases, so run more")
	}
	for _, number := range u.Missed {
		clauses = append(clauses, fmt.Sprintf("fault %d of the schedule never fired", number))
	}
	if len(u.Unreached) > 0 {
		clauses = append(clauses, "the lock never read Node.Now, so skew could not reach it")
	}
	if len(u.Unreached) > 0 && u.PatchFailed {
		clauses = append(clauses, "Go's runtime could not be patched: mend what the note says, or accept less with "+goruntime.Variable+"=stock")
	}
	return strings.Join(clauses, "; ")
}

// err is nil if every fault was tested.
func (u *Untested) err() error {
	if len(u.Inapplicable)+len(u.Unfired)+len(u.Unreached)+len(u.Missed) == 0 {
		return nil
	}
	return u
}

// Named returns those of kinds that were asked for by name. A whole group (all,
// the default, or client) asks only for those of its kinds that can reach the lock.
// A group is whole without the kinds in which a server says no, or without evict alone.
func Named(kinds []schedule.Kind) []schedule.Kind {
	refusals := schedule.HealthyServerKinds()
	for _, group := range [][]schedule.Kind{
		schedule.Kinds(), schedule.Except(schedule.Kinds(), refusals),
		DefaultKinds(), schedule.Except(DefaultKinds(), refusals),
		slices.Concat(schedule.ClientKinds(), refusals), schedule.ClientKinds(),
	} {
		if schedule.Within(schedule.Except(group, []schedule.Kind{schedule.Evict}), kinds) {
			return schedule.Except(kinds, group)
		}
	}
	return kinds
}

// Unusable returns an *Untested if any of the named kinds is inapplicable, and otherwise nil.
func Unusable(inapplicable, named []schedule.Kind) error {
	return (&Untested{Inapplicable: schedule.Among(inapplicable, named)}).err()
}

// whyUndecided says why the cases of a search are no pass, or returns nil.
func (r Result) whyUndecided(cfg Config) error {
	if cfg.Only == nil {
		return cmp.Or(r.noWork(), r.Tally.unchecked(cfg.Accept), r.untested(cfg.Named).err(), r.Tally.Coverage.fallsShort(cfg.Depth))
	}
	// One given schedule may well do no work, as when every client crashes.
	if r.Tally.Worked == 0 && r.Tally.Unknown == 0 && r.Tally.Stuck == "" {
		return nil
	}
	return r.Tally.unchecked(cfg.Accept)
}

// untested lists the kinds in play that never fired, and the named kinds that
// could not reach the lock. If the patch failed, no kind is let off: the user expects it to reach.
func (r Result) untested(named []schedule.Kind) *Untested {
	u := &Untested{
		Inapplicable: schedule.Among(r.Inapplicable, named),
		Unfired:      r.Unfired(),
		Unreached:    schedule.Among(r.Unreached(), named),
	}
	if r.Unpatched != nil && !errors.Is(r.Unpatched, goruntime.ErrOff) {
		u.Unreached, u.PatchFailed = r.Unreached(), true
	}
	return u
}

// FailedBeforeEveryFault reports whether r has failed, and is undecided only because it did not try every fault. That goes without saying.
func (r Result) FailedBeforeEveryFault() bool {
	return r.Failed() && errors.As(r.Undecided, new(*Untested))
}

// Unfired returns the kinds that were in play and never fired.
func (r Result) Unfired() []schedule.Kind { return r.Tally.unfired(r.Tried) }

// Unreached returns the kinds that fired on something that the lock does not use.
func (r Result) Unreached() []schedule.Kind {
	if r.Tally.Fired[schedule.Skew] > 0 && !r.Tally.ClockRead {
		return []schedule.Kind{schedule.Skew}
	}
	return nil
}

// unchecked says why the cases that ran prove nothing, whatever their faults.
func (t Tally) unchecked(accept []string) error {
	switch {
	case t.Unknown > 0:
		return fmt.Errorf("%s in %d of %d cases", checker.Limit, t.Unknown, t.Cases)
	case t.allLapsed():
		return fmt.Errorf("%s. Grant.Until must be the end of the lease", checker.Lapsed)
	case t.hasUnknownHang(accept):
		return errors.New(t.Hung.After(t.Stuck))
	}
	return nil
}

// allLapsed reports whether there were grants, and every lease was over when it was granted.
func (t Tally) allLapsed() bool { return t.Grants > 0 && t.Checkable == 0 }

// noWork says why no case did any work, if none did and no stuck call says it better.
func (r Result) noWork() error {
	switch {
	case r.Tally.Cases == 0:
		return errors.New("no case ran")
	case r.Tally.Worked == 0 && r.Tally.Stuck == "":
		return errors.New(r.Empty)
	}
	return nil
}
