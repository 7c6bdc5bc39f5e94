package cli

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// An outcome is one protocol's result, and the files that were written for it.
type outcome struct {
	search.Result
	files *report.Keeper
	// failures, if not nil, takes the findings that fail in place of files.
	failures *report.Keeper
	// undecidedCase has the files of a case that could not be judged.
	undecidedCase report.Paths
	// shardFile is the file for simrun merge, if the search was a shard.
	shardFile string
}

// newOutcome returns an outcome whose files go in dir, and start with the prefix.
func (a *App) newOutcome(dir string, prefix ...string) *outcome {
	command := func(f *search.Finding) string {
		return report.ReplayCommand(a.Program.Published, f.Seed, a.Exec.flags()...)
	}
	return &outcome{files: &report.Keeper{Dir: dir, Prefix: report.Name(prefix...), Command: command}}
}

// page is the path of the run's report, or is empty if there is none.
func (o *outcome) page() string {
	if len(o.Findings) == 0 {
		return ""
	}
	return o.paths(o.Findings[0]).Report
}

// paths returns the files that were written for one of o's findings.
func (o *outcome) paths(f *search.Finding) report.Paths {
	if o.failures != nil && f.Fails() {
		return o.failures.Paths(f)
	}
	return o.files.Paths(f)
}

// settle finishes o's files once its search has ended. See [report.Keeper.Settle].
func (a *App) settle(o *outcome) {
	if o.failures != nil {
		o.failures.Settle(search.Result{Findings: o.Findings})
		a.noteWriteError(o.failures.Err())
		for _, f := range o.Findings {
			if !f.Fails() {
				o.files.Save(f)
			}
		}
	}
	o.undecidedCase = o.files.Settle(o.Result)
	a.noteWriteError(o.files.Err())
}

// digest is that of a replay's one history, or of all the histories of a search.
func (o *outcome) digest() string { return cmp.Or(o.Digest, o.Tally.Digest()) }

// server names the servers that ran.
func (o *outcome) server() string {
	return text.Safe(cmp.Or(o.Server, "-"))
}

// status returns the exit status of outcomes. Broken outranks Undecided, since a
// broken promise is certain whatever else happened.
func status(outcomes []*outcome) int {
	switch {
	case slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.Failed() }):
		return Broken
	case slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.Undecided != nil }):
		return Undecided
	}
	return Passed
}

// conclude writes out the outcomes and returns their status. The JUnit file comes
// first, because a reader that has closed standard output ends the process.
func (a *App) conclude(outcomes []*outcome, junit string) error {
	if junit != "" {
		a.noteWriteError(report.Write(junit, a.junit(outcomes)))
	}
	if a.JSON {
		a.printJSON(resultsDocument(outcomes))
	} else {
		a.printOutcomes(outcomes)
	}
	a.printDoubts(outcomes)
	return exitWith(status(outcomes))
}
