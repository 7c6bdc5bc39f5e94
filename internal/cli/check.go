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
	"github.com/locksim/locksim/internal/text"
)

// CheckFlags are the flags of check, as typed.
type CheckFlags struct {
	TTL, Time string
	// Lock is the only lock to check, or nil for all.
	Lock *string
}

// arguments returns those with which simrun gives the same verdicts on path again.
func (f CheckFlags) arguments(path string) []string {
	args := []string{"check", report.Operand(path)}
	if f.TTL != "" {
		args = append(args, "--ttl", f.TTL)
	}
	if f.Lock != nil {
		args = append(args, "--lock", *f.Lock)
	}
	return args
}

// Check gives the verdicts on a history file, or on standard input if path is "-".
func (a *App) Check(ctx context.Context, path string, flags CheckFlags) error {
	ttl, badTTL := positiveDuration("--ttl", flags.TTL)
	limit, badTime := positiveDuration("--time", flags.Time)
	if err := cmp.Or(badTTL, badTime); err != nil {
		return err
	}
	h, name, err := a.readHistory(ctx, path, ttl)
	if err != nil {
		return err
	}
	if flags.Lock != nil {
		h, err = onlyLock(h, *flags.Lock)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	result, err := a.decide(ctx, h, name, limit)
	if err != nil {
		return err
	}
	doc := checkJSON{
		Version:    1,
		Operations: len(h.Ops),
		Grants:     result.Grants,
		Checkable:  result.Checkable,
		Verdicts:   result.Verdicts,
		DecidedBy:  result.DecidedBy,
		Findings:   a.reportFindings(h, report.Stem(name), result.Findings, a.command(flags.arguments(path)...)),
		Assumed:    list(explain.Assumptions(h)),
		Notes:      []string{},
		Undecided:  checkDoubt(ctx, result),
	}
	if result.Checkable < result.Grants {
		const lapsed = "the lease of %d of %d grants could be checked; the rest had lapsed when they were granted"
		doc.Notes = append(doc.Notes, fmt.Sprintf(lapsed, result.Checkable, result.Grants))
	}
	if a.JSON {
		a.printJSON(doc)
	} else {
		a.printCheck(name, doc)
	}
	var doubt error
	if doc.Undecided != "" {
		doubt = errors.New("could not decide: " + doc.Undecided)
	}
	if len(result.Findings) > 0 {
		return &Exit{Broken, doubt}
	}
	return undecided(doubt)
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
		a.noteWriteError(saveErr)
		return result, undecided(fmt.Errorf("%s: %w, which is saved in %s", name, err, cmp.Or(saved, "no file")))
	case err != nil:
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

// onlyLock leaves out the operations of every other lock. Faults and the ends of
// sessions belong to all.
func onlyLock(h history.History, lock string) (history.History, error) {
	onEveryLock := func(op history.Op) bool { return op.Kind == history.Fault || op.Kind == history.Expire }
	h.Ops = slices.DeleteFunc(h.Ops, func(op history.Op) bool { return op.Lock != lock && !onEveryLock(op) })
	if !slices.ContainsFunc(h.Ops, func(op history.Op) bool { return !onEveryLock(op) }) {
		return h, fmt.Errorf("--lock: no operation is on the lock %q", lock)
	}
	return h, nil
}

// reportFindings draws each finding and saves its report, which shows command as the
// way to check again. Each finding needs a pass over the whole history, so they are drawn in parallel.
func (a *App) reportFindings(h history.History, name string, findings []checker.Finding, command string) []checkFinding {
	explained := make([]checkFinding, len(findings))
	writeErrors := make([]error, len(findings))
	charts := map[string]*timeline.Chart{} // by lock, since a chart costs as much as the check did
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
			page, err := html.HTML([]html.Shown{{Finding: &search.Finding{Finding: f, History: h}, Chart: chart, Command: command}})
			if err == nil {
				explained[i].Report, err = report.Keep(a.Out, report.Name("check", name, string(f.Property)), ".html", page)
			}
			writeErrors[i] = err
		})
	}
	drawing.Wait()
	for _, err := range writeErrors {
		a.noteWriteError(err)
	}
	return explained
}

// readHistory returns the history at path, and the name that messages give it. It
// returns as soon as ctx ends. Opening or reading a pipe cannot be interrupted, so
// the goroutine that reads is left to go on until the process ends.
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

// checkDoubt says why result is no pass even with no finding. It is empty if result is decided.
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
