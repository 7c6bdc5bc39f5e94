package cli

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
	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/html"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// CheckFlags are the flags of check, as typed.
type CheckFlags struct {
	TTL, Time string
	// Lock is the only lock to check, or nil for all.
	Lock *string
}

func positive(flag, typed string) (time.Duration, error) {
	if typed == "" {
		return 0, nil
	}
	d, err := seedfile.ParseDuration(typed)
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
	h, name, err := a.readHistory(ctx, path, ttl)
	if err != nil {
		return err
	}
	again := []string{"check", report.Operand(path)}
	if flags.TTL != "" {
		again = append(again, "--ttl", flags.TTL)
	}
	if flags.Lock != nil {
		again = append(again, "--lock", *flags.Lock)
		if h, err = onlyLock(h, *flags.Lock); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	result, err := a.decide(ctx, h, name, limit)
	if err != nil {
		return err
	}
	doc := checkDocument{
		Version: 1, Operations: len(h.Ops), Grants: result.Grants, Checkable: result.Checkable,
		Verdicts: result.Verdicts, DecidedBy: result.DecidedBy, Assumed: list(explain.Assumptions(h)), Notes: []string{},
		Findings: a.illustrate(h, report.Stem(name), result.Findings, a.command(again...)), Undecided: checkDoubt(ctx, result),
	}
	if result.Checkable < result.Grants {
		doc.Notes = append(doc.Notes, fmt.Sprintf("the lease of %d of %d grants could be checked; the rest had lapsed when they were granted", result.Checkable, result.Grants))
	}
	if a.JSON {
		printJSON(a, doc)
	} else {
		a.printCheck(name, doc)
	}
	exit := &Exit{Status: Undecided}
	if doc.Undecided != "" {
		exit.Err = errors.New("could not decide: " + doc.Undecided)
	}
	switch {
	case len(result.Findings) > 0:
		exit.Status = Broken
	case doc.Undecided == "":
		return nil
	}
	return exit
}

// decide checks h within the limit, unless that is zero.
func (a *App) decide(ctx context.Context, h history.History, name string, limit time.Duration) (checker.Result, error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	result, err := checker.Check(ctx, h, checker.Options{})
	switch {
	case errors.Is(err, checker.ErrDisagreement):
		saved, saveErr := report.KeepHistory(a.Out, report.Name("check", report.Stem(name), "undecided"), h)
		a.lose(saveErr)
		return result, undecided(fmt.Errorf("%s: %w, which is saved in %s", name, err, cmp.Or(saved, "no file")))
	case err != nil:
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// onlyLock leaves out the operations of every other lock. Faults and the ends of
// sessions belong to all.
func onlyLock(h history.History, lock string) (history.History, error) {
	shared := func(op history.Op) bool { return op.Kind == history.Fault || op.Kind == history.Expire }
	h.Ops = slices.DeleteFunc(h.Ops, func(op history.Op) bool { return op.Lock != lock && !shared(op) })
	if !slices.ContainsFunc(h.Ops, func(op history.Op) bool { return !shared(op) }) {
		return h, fmt.Errorf("--lock: no operation is on the lock %q", lock)
	}
	return h, nil
}

// illustrate draws each finding and saves its report. Each reads the whole history,
// so they go side by side.
func (a *App) illustrate(h history.History, name string, findings []checker.Finding, again string) []checkFinding {
	explained, unsaved := make([]checkFinding, len(findings)), make([]error, len(findings))
	charts := map[string]*timeline.Chart{} // one costs as much as the check did
	var drawing sync.WaitGroup
	for i, f := range findings {
		if charts[f.Lock] == nil {
			charts[f.Lock] = timeline.New(h, f.Lock)
		}
		chart := charts[f.Lock]
		drawing.Go(func() {
			explained[i] = checkFinding{
				Property: f.Property, Lock: f.Lock, OtherLocks: f.OtherLocks, Summary: f.Summary,
				Witness: terminal.Witness(h, f), timeline: terminal.TimelineOn(chart, h, f),
			}
			page, err := html.HTML(&search.Finding{Finding: f, History: h}, chart, again)
			if err == nil {
				explained[i].Report, err = report.Keep(a.Out, report.Name("check", name, string(f.Property)), ".html", page)
			}
			unsaved[i] = err
		})
	}
	drawing.Wait()
	for _, err := range unsaved {
		a.lose(err)
	}
	return explained
}

// readHistory returns as soon as ctx ends. Opening or reading a pipe cannot be
// interrupted, so that is left to go on until the process ends.
func (a *App) readHistory(ctx context.Context, path string, ttl time.Duration) (history.History, string, error) {
	name := path
	if path == "-" {
		name = "stdin"
	}
	var h history.History
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		h, err = a.decodeHistory(path, name, ttl)
	}()
	select {
	case <-done:
		return h, name, err
	case <-ctx.Done():
		return history.History{}, name, undecided(fmt.Errorf("could not decide: %w while reading %s", search.ErrInterrupted, name))
	}
}

func (a *App) decodeHistory(path, name string, ttl time.Duration) (history.History, error) {
	in := a.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return history.History{}, err
		}
		defer file.Close()
		in = file
	}
	h, err := history.Decode(in, history.DecodeOptions{TTL: ttl})
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return h, err
}

// checkDoubt says why the lack of a finding proves nothing, if it does not.
func checkDoubt(ctx context.Context, result checker.Result) string {
	doubts := slices.Compact(slices.Sorted(maps.Values(result.Doubts)))
	checked := len(result.Findings) > 0 || slices.Contains(slices.Collect(maps.Values(result.Verdicts)), checker.OK)
	switch {
	case len(doubts) > 0 && ctx.Err() != nil:
		return search.ErrInterrupted.Error()
	case len(doubts) > 0:
		return text.Join(doubts, "; ")
	case !checked:
		return "the history has nothing to check"
	}
	return ""
}
