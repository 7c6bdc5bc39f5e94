package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/artifact"
	"github.com/locksim/locksim/internal/lanes"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/show"
)

// CheckFlags are the flags of check, as typed.
type CheckFlags struct{ TTL, Time string }

type checkDocument struct {
	Version    int            `json:"version"`
	Operations int            `json:"operations"`
	Grants     int            `json:"grants"`
	Checkable  int            `json:"checkable_grants"`
	Verdicts   verdictsJSON   `json:"verdicts"`
	Findings   []checkFinding `json:"findings"`
	Undecided  string         `json:"undecided,omitempty"`
}

type checkFinding struct {
	Property checker.Property `json:"property"`
	Lock     string           `json:"lock,omitempty"`
	Summary  string           `json:"summary"`
	Witness  []string         `json:"witness"`
	Report   string           `json:"report,omitempty"`
	timeline string
}

func positive(flag, typed string) (time.Duration, error) {
	if typed == "" {
		return 0, nil
	}
	d, err := schedule.ParseDuration(typed)
	if err == nil && d <= 0 {
		err = errors.New("it must be above zero")
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	return d, nil
}

// Check gives the verdicts on a history file, or on standard input if path is "-".
func (a *App) Check(ctx context.Context, path string, flags CheckFlags) error {
	ttl, badTTL := positive("--ttl", flags.TTL)
	limit, badTime := positive("--time", flags.Time)
	if err := cmp.Or(badTTL, badTime); err != nil {
		return err
	}
	h, name, err := a.readHistory(path, ttl)
	if err != nil {
		return err
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	result, err := checker.Check(ctx, h, checker.Options{})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	doc := checkDocument{1, len(h.Ops), result.Grants, result.Checkable, result.Verdicts, nil, checkDoubt(result)}
	again := []string{"check", path}
	if flags.TTL != "" {
		again = append(again, "--ttl", flags.TTL)
	}
	doc.Findings = a.illustrate(h, stem(name), result.Findings, a.command(again...))
	if a.JSON {
		err = printJSON(a, doc)
	} else {
		a.printCheck(name, h, result, doc)
	}
	if err == nil && len(result.Findings) == 0 && doc.Undecided != "" {
		return undecided(errors.New("could not decide: " + doc.Undecided))
	}
	return cmp.Or(err, exitWith(min(len(result.Findings), Broken)))
}

// illustrate draws each finding and saves its report. Each reads the whole history,
// so they go side by side.
func (a *App) illustrate(h history.History, name string, findings []checker.Finding, again string) []checkFinding {
	explained, unsaved := make([]checkFinding, len(findings)), make([]error, len(findings))
	charts := map[string]*lanes.Chart{} // one costs as much as the check did
	var drawing sync.WaitGroup
	for i, f := range findings {
		if charts[f.Lock] == nil {
			charts[f.Lock] = lanes.New(h, f.Lock)
		}
		chart := charts[f.Lock]
		drawing.Go(func() {
			report := artifact.At(a.Out, artifact.Name("check", name, string(f.Property))).Report
			unsaved[i] = artifact.SaveReport(report, &search.Finding{Finding: f, History: h}, chart, again)
			explained[i] = checkFinding{f.Property, f.Lock, f.Summary, show.Witness(h, f), report, show.TimelineOn(chart, h, f)}
		})
	}
	drawing.Wait()
	// The verdict is the answer, and is given even where no report can be kept.
	for i, err := range unsaved {
		if err != nil {
			fmt.Fprintf(a.Stderr, "simrun: no report was written: %s\n", show.Safe(err.Error()))
			explained[i].Report = ""
		}
	}
	return explained
}

func (a *App) readHistory(path string, ttl time.Duration) (h history.History, name string, err error) {
	in, name := a.Stdin, "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return h, name, err
		}
		defer file.Close()
		in, name = file, path
	}
	if h, err = history.Decode(in, history.DecodeOptions{TTL: ttl}); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return h, name, err
}

func checkDoubt(result checker.Result) string {
	verdicts := slices.Collect(maps.Values(result.Verdicts))
	switch {
	case slices.Contains(verdicts, checker.Unknown):
		return "the checker reached its limit of time or memory"
	case !slices.Contains(verdicts, checker.OK) && len(result.Findings) == 0:
		return "the history has nothing to check"
	}
	return ""
}

func (a *App) printCheck(name string, h history.History, result checker.Result, doc checkDocument) {
	a.printf("%s: %d operations, %d grants\n\n", show.Safe(name), len(h.Ops), result.Grants)
	var rows [][]string
	for _, property := range checker.Properties() {
		rows = append(rows, []string{string(property), a.verdict(result.Verdicts[property], true)})
	}
	a.printf("%s", a.table([]string{"property", "verdict"}, rows))
	if result.Checkable < result.Grants {
		a.printf("\nnote: the lease of %d of %d grants could be checked; the rest had lapsed when they were granted.\n", result.Checkable, result.Grants)
	}
	for i, f := range result.Findings {
		a.printf("\n%s\n\n%s\n%s", a.style().Bold(true).Render(fmt.Sprint(f.Property, ": ", show.Meaning(f.Property))),
			show.Wrap(f.Summary, "  "), show.Indent(doc.Findings[i].timeline, "  "))
		if report := doc.Findings[i].Report; report != "" {
			a.printf("\n  report  %s\n", show.Safe(report))
		}
	}
}
