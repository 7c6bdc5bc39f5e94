package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/explain"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// CheckFlags are the flags of check, as typed.
type CheckFlags struct {
	TTL, Time string
	// Lock is the only lock to check, or nil for all.
	Lock *string
}

// Check gives the verdicts on a history file, or on standard input if path is "-".
func (a *App) Check(ctx context.Context, path string, flags CheckFlags) error {
	ttl, badTTL := positiveDuration("--ttl", flags.TTL)
	limit, badTime := positiveDuration("--time", flags.Time)
	if err := cmp.Or(badTTL, badTime); err != nil {
		return err
	}
	name := inputName(path)
	h, err := readInput(ctx, path, a.Stdin, func(in io.Reader) (history.History, error) {
		return history.Decode(in, history.DecodeOptions{TTL: ttl})
	})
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
		Findings:   a.reportFindings(h, report.Stem(name), result.Findings, a.checkCommand(h, path, flags)),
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
