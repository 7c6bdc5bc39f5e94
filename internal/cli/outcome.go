package cli

import (
	"slices"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
)

// An outcome is one protocol's result, and the files that were written for it.
type outcome struct {
	search.Result
	files *report.Keeper
	// culprit has the files of a case that could not be judged.
	culprit report.Paths
	// shard is the file for merge.
	shard string
}

// newOutcome returns an outcome whose files go in dir, and start with the prefix.
func (a *App) newOutcome(dir string, prefix ...string) *outcome {
	return &outcome{files: &report.Keeper{Dir: dir, Prefix: report.Name(prefix...), Replay: a.replayCommand}}
}

// settle ends the saving of o's files.
func (a *App) settle(o *outcome) {
	o.culprit = o.files.Settle(o.Result)
	a.lose(o.files.Err())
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
	return report.Command(slices.Concat(a.Program, args)...)
}

func (a *App) replayCommand(seed string) string { return a.command("replay", report.Operand(seed)) }

// conclude delivers the outcomes and returns their status. The JUnit file comes
// first, because a reader that has closed standard output ends the process.
func (a *App) conclude(outcomes []*outcome, junit string) error {
	if junit != "" {
		a.lose(report.Write(junit, a.junit(outcomes)))
	}
	if a.JSON {
		printJSON(a, resultsDocument(outcomes))
	} else {
		a.printOutcomes(outcomes)
	}
	a.printDoubts(outcomes)
	return exitWith(status(outcomes))
}
