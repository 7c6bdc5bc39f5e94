package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search/cause"
)

// hangsWithStacks returns the hangs of c, which is a run of job. If that run took no
// stacks, the job is run again for them. If nothing hangs then, the stacks stay empty.
func hangsWithStacks(ctx context.Context, r Runner, p Protocol, job Job, c Case) engine.Hangs {
	if len(c.Hung) == 0 || job.TakesStacks() {
		return c.Hung
	}
	job.Trace = true
	again, err := r.Run(ctx, p, job)
	if err != nil || len(again.Hung) == 0 {
		return c.Hung
	}
	return again.Hung
}

// unaccountedHang reports whether c has a call that hung with the lock free, and that
// neither a broken promise nor a fault outside the promise of progress accounts for.
func (c Case) unaccountedHang(p Protocol) bool {
	mustReturn := len(c.Fired) == 0 || p.Promised(checker.Progress, c.Fired)
	return c.Stuck != "" && mustReturn && len(c.brokenPromises(p)) == 0
}

// hasWorseHang reports whether t has a hang to tell in place of other's. That is the first, except that
// one in which only releases hung gives way to any other, since it can be accepted.
func (t Tally) hasWorseHang(other Tally) bool {
	switch {
	case t.Stuck == "" || other.Stuck == "":
		return t.Stuck != ""
	case t.onlyReleasesHung() != other.onlyReleasesHung():
		return other.onlyReleasesHung()
	}
	return t.StuckCase < other.StuckCase
}

func (t Tally) onlyReleasesHung() bool {
	return len(t.Hung) > 0 && !slices.ContainsFunc(t.Hung, func(h engine.Hang) bool { return h.Call != "Release" })
}

// hasUnknownHang reports whether t has a hang that is not an accepted one. A release that
// hangs late in its case has had no time to break handover, and is the same bug.
func (t Tally) hasUnknownHang(accept []string) bool {
	known := t.onlyReleasesHung() && among(cause.StuckRelease, accept)
	return t.Stuck != "" && !known
}

// History runs a job and does not check it. It fails if no fault fired, and yet the
// case did no work or a call hung with the lock free.
func History(ctx context.Context, p Protocol, job Job) (history.History, error) {
	outcome, err := engine.Run(ctx, p.Protocol, job.Schedule, job.Options)
	why := cmp.Or(outcome.Stuck, outcome.Empty)
	if err == nil && why != "" && len(outcome.Fired) == 0 {
		hangs := hangsWithStacks(ctx, Local{}, p, job, Case{Outcome: outcome})
		err = fmt.Errorf("could not decide: %s", hangs.After(why))
	}
	return outcome.History, err
}
