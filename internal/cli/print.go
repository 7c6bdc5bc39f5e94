package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

func (a *App) printOutcomes(outcomes []*outcome) {
	several := len(outcomes) > 1
	if several {
		a.printOverview(outcomes)
	}
	for _, o := range outcomes {
		if several {
			a.printf("\n")
		}
		name := a.style().Bold(true).Underline(true).Render(o.Protocol)
		if o.Tally.Cases == 0 {
			a.printf("%s: %s\n", name, a.conclusion(o))
			continue
		}
		a.printf("%s on %s, %s: %s\n", name, o.server(), o.cases(), a.conclusion(o))
		a.printf("%s\n%s", terminal.Summary(o.Standings(), a.paint), text.Wrap(o.summary(), "  "))
		a.printf("%s", terminal.Covered(o.Tally.Coverage))
		for _, note := range o.Notes() {
			a.printf("%s", text.Wrap("Note: "+note+".", "  "))
		}
		if o.shardFile != "" {
			a.printf("  This shard's file, for merge: %s\n", text.Safe(o.shardFile))
		}
		main := o.mainFinding()
		for _, f := range o.Findings {
			// Among several protocols, a pitfall gets only its summary.
			worthTelling := !several || f.Fails()
			a.printFinding(o, f, f == main && worthTelling)
		}
		for _, violation := range o.Unexplained {
			a.printf("\n%s\n", a.style().Bold(true).Foreground(red).Render(terminal.Unexplained(violation)))
		}
		a.printPage(o.page())
	}
}

// cases counts the cases that ran, in words.
func (o *outcome) cases() string {
	if o.Tally.Cases == 1 {
		return "1 case"
	}
	return fmt.Sprint(o.Tally.Cases, " cases")
}

// summary says how much ran, and what it takes to run the same again.
func (o *outcome) summary() string {
	t := o.Tally
	var fired []string
	for _, kind := range schedule.Kinds() {
		if t.Fired[kind] > 0 {
			fired = append(fired, fmt.Sprint(kind, " ", t.Fired[kind]))
		}
	}
	line := fmt.Sprintf("%.0f simulated seconds in %.1f s, with %d grants.", t.Simulated.Seconds(), o.Elapsed.Seconds(), t.Grants)
	if o.Digest == "" {
		line += fmt.Sprintf(" Seed %d.", o.Seed)
	}
	return fmt.Sprintf("%s Digest %s. Faults fired: %s.", line, o.digest(), cmp.Or(strings.Join(fired, ", "), "none"))
}

// mainFinding is the finding to show in full: the first broken promise, or else
// the lost update, or else the first pitfall.
func (o *outcome) mainFinding() *search.Finding {
	if len(o.Findings) == 0 {
		return nil
	}
	lost := slices.IndexFunc(o.Findings, func(f *search.Finding) bool { return f.Property == checker.Data })
	if o.Findings[0].Promised || lost < 0 {
		return o.Findings[0]
	}
	return o.Findings[lost]
}

func (a *App) printFinding(o *outcome, f *search.Finding, full bool) {
	colour := yellow
	if f.Fails() || f.Standing() == search.Damage {
		colour = red
	}
	a.printf("\n%s\n", a.style().Bold(true).Foreground(colour).Render(terminal.Headline(f)))
	paths := o.paths(f)
	// The schedule of a broken promise is printed if it could not be saved.
	unsavedFailure := f.Fails() && paths.Seed == ""
	if full || unsavedFailure {
		a.printf("\n%s\n", terminal.Finding(f))
	} else {
		a.printf("%s", terminal.Brief(f))
	}
	if paths.Seed != "" {
		a.printf("  replay  %s\n", text.Safe(a.replayCommand(paths.Seed)))
	}
}

// printPage names the report of a run, if there is one.
func (a *App) printPage(path string) {
	if path != "" {
		a.printf("\n  report  %s\n", text.Safe(path))
	}
}

func (a *App) printDoubts(outcomes []*outcome) {
	for _, o := range outcomes {
		if o.Undecided != nil && !o.FailedBeforeEveryFault() {
			fmt.Fprintf(a.Stderr, "\nsimrun: %s: could not decide: %s\n", o.Protocol, text.Safe(o.Undecided.Error()))
		}
		if o.undecidedCase.Seed != "" {
			fmt.Fprintf(a.Stderr, "To run that case again: %s\n", text.Safe(a.replayCommand(o.undecidedCase.Seed)))
		}
		if o.undecidedCase.History != "" {
			fmt.Fprintf(a.Stderr, "Its history: %s\n", text.Safe(o.undecidedCase.History))
		}
	}
}
