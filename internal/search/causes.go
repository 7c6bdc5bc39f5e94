package search

import (
	"context"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/cause"
)

// Inspecting is the job that runs a schedule with its messages kept and its servers' state read.
func Inspecting(s schedule.Schedule, wall bool) Job {
	return Job{s, engine.Options{Wall: wall, Trace: true, Plan: tracer.Plan{Inspect: true}}}
}

// causeIDs runs a schedule again to see what its servers did, and returns the id of the cause of each break.
// It has none for a break that did not come back, nor on the wall clock, where no state is read.
func causeIDs(ctx context.Context, r Runner, p Protocol, job Job) map[checker.Property]string {
	if job.Wall {
		return nil
	}
	c, err := r.Run(ctx, p, Inspecting(job.Schedule, false))
	if err != nil {
		return nil
	}
	return cause.IDs(&c.Outcome)
}

// Finding returns c's break of a property, with its cause, which it takes a few more runs to
// confirm. c is a fitted schedule s, as an Inspecting job ran it.
func (c Case) Finding(ctx context.Context, r Runner, p Protocol, s schedule.Schedule, property checker.Property) *Finding {
	f := newFinding(p, s, c, property)
	replay := func(s schedule.Schedule, plan tracer.Plan) (engine.Outcome, error) {
		again, err := r.Run(ctx, p, Job{s, engine.Options{Trace: true, Plan: plan}})
		return again.Outcome, err
	}
	found := cause.Confirm(replay, s, &c.Outcome, f.Property)
	if found.ID == "" {
		f.Cause, f.Summary = cause.Guess(&c.Outcome, f.Finding), strings.TrimSpace(f.Summary+" "+found.Evidence)
		return f
	}
	f.Cause, f.Advice = &found, advice(p, found)
	found.Remedy = strings.TrimSpace(found.Remedy + " " + f.Advice)
	f.explain()
	f.causes = cause.IDs(&c.Outcome)
	for _, other := range c.brokenPromises(p) {
		if f.Promised && f.causes[other] == found.ID {
			f.alsoBreaks(other)
		}
	}
	return f
}

// advice names the settings by which a server gives up a client that has gone without a word, if that is the remedy.
func advice(p Protocol, c cause.Cause) string {
	const why = "The server is not told when a client crashes silently, or closes a connection while it is cut off. "
	i := slices.Index(p.ServerNames(), c.Server)
	if i < 0 {
		return ""
	}
	traits := p.Servers[i].Traits()
	switch {
	case c.Mechanism == cause.DeadSession && traits.SessionAdvice != "":
		return why + "It keeps that session, with its locks, for over two hours by default. " + traits.SessionAdvice
	case c.Mechanism == cause.OpenTransaction && traits.TransactionAdvice != "":
		return why + "If a transaction was open, its row locks outlive any lease, for over two hours by default. " + traits.TransactionAdvice
	}
	return ""
}
