package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/cli/bench"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

type benchJSON struct {
	Version int            `json:"version"`
	TTL     float64        `json:"ttl_seconds"`
	Window  float64        `json:"window_seconds"`
	Plot    string         `json:"plot"`
	Results []bench.Result `json:"results"`
}

// Bench measures the named protocols, or every sound one whose server is installed.
func (a *App) Bench(ctx context.Context, names []string, contenders []int, typedWindow string) error {
	window, err := positiveDuration("--time", cmp.Or(typedWindow, "0s")) // an empty --time is refused, as zero is
	if err != nil {
		return err
	}
	if len(contenders) == 0 || slices.Min(contenders) < 1 || slices.Max(contenders) > schedule.MaxClients {
		return fmt.Errorf("--contenders must be from 1 to %d", schedule.MaxClients)
	}
	protocols, err := a.benchProtocols(ctx, names)
	if err != nil {
		return err
	}
	if len(protocols) == 0 {
		return undecided(errors.New("could not decide: there is no protocol left to measure"))
	}
	workers, err := a.prepare("") // one measurement runs at a time, so one worker starts
	if err != nil {
		return err
	}
	defer workers.Close()
	doc := benchJSON{Version: 1, TTL: bench.TTL.Seconds(), Window: window.Seconds(), Plot: filepath.Join(a.Out, "bench.svg")}
	for _, p := range protocols {
		bar := a.progress(p.Name, search.Config{Cases: len(contenders) + 1}) // the last measurement is of recovery
		state := &search.State{}
		doc.Results = append(doc.Results, bench.Run(ctx, workers, p, contenders, window, func() {
			state.Tally.Cases++
			bar.show(state)
		}))
		bar.clear()
		if ctx.Err() != nil {
			break
		}
	}
	a.noteWriteError(report.Write(doc.Plot, bench.Plot(doc.Results)))
	if a.JSON {
		a.printJSON(doc)
	} else {
		a.printBench(doc, protocols)
	}
	return a.benchStatus(doc.Results)
}

// benchProtocols returns the named protocols. With no names it returns the sound recipes,
// or a user's own locks, that can run here on the wall clock, and says which it left out.
func (a *App) benchProtocols(ctx context.Context, names []string) ([]search.Protocol, error) {
	protocols, err := a.choose(ctx, names, recipe.Own, recipe.Sound)
	if err != nil || len(names) > 0 {
		return protocols, err
	}
	return slices.DeleteFunc(protocols, func(p search.Protocol) bool {
		reason := whyLeftOut(p)
		if reason != "" {
			fmt.Fprintf(a.Stderr, "Left out %s: %s\n", text.Safe(p.Name), text.Safe(reason))
		}
		return reason != ""
	}), nil
}

// whyLeftOut says why bench does not measure p unless it is named, or is empty if it does.
func whyLeftOut(p search.Protocol) string {
	topology, _ := p.Deployment()
	switch {
	case topology != "":
		return "a topology runs only on simulated time"
	case p.Permits > 1 || p.AcquireAll != nil:
		return "the figures are for one lock with one holder"
	}
	missing := missingServer(p, true)
	if missing != nil {
		return missing.Error()
	}
	return ""
}

func (a *App) benchStatus(results []bench.Result) error {
	exit := Passed
	for _, r := range results {
		if r.Undecided != "" {
			fmt.Fprintf(a.Stderr, "simrun: %s: could not decide: %s\n", r.Protocol, text.Safe(r.Undecided))
			exit = cmp.Or(exit, Undecided)
		}
		if len(r.Broken) > 0 {
			exit = Broken
		}
	}
	return exitWith(exit)
}

const benchLegend = "Each point is %g s of real time, with a TTL of %g s, a hold of one read, 1 ms and one write, and " +
	"links of 0.5 to 0.8 ms each way. Fairness is Jain's index: 1 is even. Messages are to and from the lock's servers, " +
	"for each hand-over. Recovery is from a holder's crash to the next grant."

func (a *App) printBench(doc benchJSON, protocols []search.Protocol) {
	var rows [][]string
	durability := map[string]string{}
	for i, r := range doc.Results {
		rows = append(rows, benchRows(r)...)
		durability[cmp.Or(r.Server, protocols[i].Servers[0].Name())] = r.Durability
	}
	headers := []string{
		"protocol", "contenders", "median ms", "p99 ms", "hand-overs/s", "fairness", "messages", "recovery s", "promises",
	}
	a.printf("%s\n", a.table(headers, rows))
	a.printf("%s\n", text.Wrap(fmt.Sprintf(benchLegend, doc.Window, doc.TTL), ""))
	for _, p := range protocols {
		if p.TTL != 0 {
			a.printf("%s has its own TTL, of %g s.\n", text.Safe(p.Name), p.TTL.Seconds())
		}
	}
	a.printf("Durability decides the ranking, and production settings are slower:\n")
	for _, server := range slices.Sorted(maps.Keys(durability)) {
		a.printf("  %s: %s\n", server, durability[server])
	}
	a.printf("\nplot  %s\n", text.Safe(doc.Plot))
}

// benchRows returns a row for each of r's points. What is true of the whole of r is only in the first row.
func benchRows(r bench.Result) (rows [][]string) {
	protocol, recovery, promises := r.Protocol, "never", "ok"
	if r.Recovery != nil {
		recovery = fmt.Sprintf("%.2f", *r.Recovery)
	}
	if len(r.Broken) > 0 {
		promises = "BROKEN " + strings.Join(r.Broken, " ")
	} else if r.Undecided != "" {
		recovery, promises = "-", "unknown"
	}
	for _, p := range r.Points {
		rows = append(rows, []string{
			protocol, fmt.Sprint(p.Contenders), bench.Figure(p.Median), bench.Figure(p.P99), bench.Figure(p.HandOvers),
			fmt.Sprintf("%.2f", p.Fairness), bench.Figure(p.Messages), recovery, promises,
		})
		protocol, recovery, promises = "", "", ""
	}
	return rows
}
