package app

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/locksim/locksim/internal/artifact"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

// An outcome is one protocol's result, and the files that were written for it.
type outcome struct {
	search.Result
	paths map[*search.Finding]artifact.Paths
	// culprit is the saved schedule of a case that could not be judged, and
	// shard the file for merge.
	culprit, shard string
}

// status lets a broken promise outrank a doubt: it is certain whatever else happened.
func status(outcomes []*outcome) int {
	switch {
	case slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.Failed() }):
		return Broken
	case slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.Undecided != nil }):
		return Undecided
	}
	return Passed
}

func (a *App) command(args ...string) string {
	return artifact.Command(slices.Concat(a.Program, args)...)
}

// saver returns the function that writes each of o's findings as it is made.
func (a *App) saver(o *outcome) func(*search.Finding) error {
	o.paths = map[*search.Finding]artifact.Paths{}
	return func(f *search.Finding) error {
		paths := artifact.At(a.Out, artifact.Name(f.Seed.Protocol, f.ID()))
		o.paths[f] = paths
		return artifact.Save(paths, f, a.command("replay", paths.Seed))
	}
}

// settle removes the files of findings that smaller ones replaced, and saves the
// schedule of a case that could not be judged.
func (a *App) settle(o *outcome) error {
	var errs []error
	for f, paths := range o.paths {
		if !slices.ContainsFunc(o.Findings, func(kept *search.Finding) bool { return kept.ID() == f.ID() }) {
			errs = append(errs, os.RemoveAll(paths.Seed), os.RemoveAll(paths.History), os.RemoveAll(paths.Report))
		}
	}
	if o.Culprit != nil {
		o.culprit = artifact.At(a.Out, artifact.Name(o.Protocol, "undecided")).Seed
		errs = append(errs, artifact.Write(o.culprit, schedule.Encode(schedule.File{Protocol: o.Protocol, Schedule: *o.Culprit})))
	}
	return undecided(errors.Join(errs...))
}

// conclude prints the outcomes and returns their status.
func (a *App) conclude(outcomes []*outcome, junit string) error {
	if junit != "" {
		if err := artifact.Write(junit, a.junit(outcomes)); err != nil {
			return undecided(fmt.Errorf("--junit: %w", err))
		}
	}
	if a.JSON {
		if err := printJSON(a, resultsDocument(outcomes)); err != nil {
			return err
		}
	} else {
		a.printOutcomes(outcomes)
	}
	a.printDoubts(outcomes)
	return exitWith(status(outcomes))
}
