package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// The main job runs one lock of each family, plain and fenced.
var families = []string{"etcd-cas", "zk-queue", "redis-nx", "sqlite-row"}

const (
	fencedSuffix = "-fenced"
	// DemoCases is the number of cases of each lock in the main job.
	DemoCases = 60
)

// DemoProtocols returns the names of the main job's locks.
func DemoProtocols() (names []string) {
	for _, family := range families {
		names = append(names, family, family+fencedSuffix)
	}
	return names
}

// DemoPlan is the plan of each of the main job's searches.
func DemoPlan(seed uint64) search.Plan {
	return search.Plan{Seed: seed, Kinds: []schedule.Kind{schedule.Pause, schedule.Crash, schedule.Delay, schedule.Partition}}
}

// Demo is the main job: it shows a lease lock losing an update, and fencing saving it.
func (a *App) Demo(ctx context.Context, seed uint64) error {
	workers, err := a.prepare("")
	if err != nil {
		return err
	}
	defer workers.Close()
	var outcomes []*outcome
	missing := map[string]*driver.MissingError{}
	protocols, err := a.lookupAll(DemoProtocols())
	if err != nil {
		return undecided(err)
	}
	for _, p := range protocols {
		reason := missingServer(p, false)
		if reason != nil {
			missing[strings.TrimSuffix(p.Name, fencedSuffix)] = reason
			continue
		}
		cfg := search.Config{Plan: DemoPlan(seed), Cases: DemoCases, UntilFired: true}
		outcomes = append(outcomes, a.search(ctx, workers, p, cfg, ""))
	}
	if a.JSON || status(outcomes) != Passed || len(a.writeErrors) > 0 {
		err = a.conclude(outcomes, "")
	} else {
		a.printDemoVerdicts(outcomes)
		err = a.explainLostUpdate(ctx, workers, outcomes)
	}
	for _, family := range slices.Sorted(maps.Keys(missing)) {
		fmt.Fprintf(a.Stderr, "Left out %s: %s\n", family, text.Safe(missing[family].Error()))
	}
	return err
}

// printDemoVerdicts prints the table of a main job that passed, for a reader who is new to its columns.
func (a *App) printDemoVerdicts(outcomes []*outcome) {
	a.printf("Each lock ran against its real server, under GC pauses, crashes, delays and partitions.\n")
	a.printf("No promise failed. A fenced lock also lets the storage reject a write from an earlier holder.\n\n")
	a.printOverview(outcomes)
	a.printf("\nA pitfall is a property that gave way, but only under faults that the lock never claimed to survive.\n")
	var meanings [][]string
	for _, property := range checker.Properties() {
		meanings = append(meanings, []string{string(property), terminal.Meaning(property)})
	}
	a.printf("\n%s\n\n%s", a.style().Bold(true).Render("What it means when a property gives way"),
		text.Indent(a.table(nil, meanings), "  "))
}

// lostUpdate picks the lost update of an unfenced lock that is easiest to explain:
// the first that needs only a pause, or else the first. It returns nils if there is none.
func lostUpdate(outcomes []*outcome) (firstOutcome *outcome, first *search.Finding) {
	for _, o := range outcomes {
		for _, f := range o.Findings {
			if f.Property != checker.Data || strings.HasSuffix(o.Protocol, fencedSuffix) {
				continue
			}
			if slices.Equal(f.Faults, []schedule.Kind{schedule.Pause}) {
				return o, f
			}
			if first == nil {
				firstOutcome, first = o, f
			}
		}
	}
	return firstOutcome, first
}

// explainLostUpdate shows one lost update, and then runs its schedule on the fenced lock.
func (a *App) explainLostUpdate(ctx context.Context, runner search.Runner, outcomes []*outcome) error {
	o, lost := lostUpdate(outcomes)
	if lost == nil {
		a.printf("\nNo update was lost in these cases. Try: %s\n", a.command("run", families[0], "--faults", string(schedule.Pause)))
		return nil
	}
	heading := a.style().Bold(true)
	a.printf("\n%s\n\n%s", heading.Render("How "+o.Protocol+" lost an update"), terminal.Finding(lost))

	p, err := a.lookup(o.Protocol + fencedSuffix)
	if err != nil {
		return undecided(err)
	}
	result, c := search.Replay(ctx, runner, p, lost.Seed, nil)
	if result.Undecided != nil {
		return undecided(result.Undecided)
	}
	a.printf("\n%s\n\n", heading.Render("The same schedule on "+p.Name))
	a.printf("%s", text.Wrap(terminal.Rejections(c.History)+" "+fencingResult(c.Check), "  "))

	paths := o.files.Paths(lost)
	a.printf("\n%s\n\n%s", heading.Render("Next"), text.Indent(a.table(nil, [][]string{
		{"open the report", paths.Report},
		{"replay it", a.replayCommand(paths.Seed)},
		{"with fencing", a.replayCommand(paths.Seed, "--protocol", p.Name)},
		{"find a real bug", a.command("run", "etcd-concurrency", "--first", "--seed", "1")},
		{"take the lessons", a.command("learn")},
	}), "  "))
	return nil
}

// fencingResult says what fencing changed in a schedule that lost an update without it.
func fencingResult(check checker.Result) string {
	exclusion, data := check.Verdicts[checker.Exclusion], check.Verdicts[checker.Data]
	if exclusion == checker.Broken && data == checker.OK {
		return "Two clients still believed at once that they held the lock, but no update was lost."
	}
	return fmt.Sprintf("With fencing, exclusion is %s and data is %s.", exclusion, data)
}
