package bugbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/testkit/bugbench/results"
)

// errEnough ends a search that has found all its bugs, or has reached its cap.
var errEnough = errors.New("the benchmark has seen enough")

// measure makes the job's search in this process. It calls save with the record
// so far: at the start, after each case, and at the end.
func (j job) measure(ctx context.Context, lock Lock, save func(record any) error) error {
	lock.Protocol.Name = cmp.Or(lock.Protocol.Name, lock.Name)
	p := bridge.Lower(lock.Protocol)
	cfg, err := j.config(p)
	if err != nil {
		return err
	}
	record := newRecord(j.Key, lock, cfg.Cases)
	if j.Cap > 0 {
		record.Planned = min(record.Planned, j.Cap)
	}
	if err := save(record); err != nil {
		return err
	}
	began := time.Now()
	var saveErr error
	cfg.NoShrinking = true
	cfg.OnCase = func(state *search.State) error {
		record.Seconds = time.Since(began).Seconds()
		observe(&record, state.Tally)
		record.Capped = record.Cases == j.Cap && !record.FoundAll()
		saveErr = save(record)
		if record.Capped || record.FoundAll() {
			return errEnough
		}
		return saveErr
	}
	result := search.Run(ctx, search.Local{}, p, cfg)
	if err := cmp.Or(saveErr, toolFailure(result)); err != nil {
		return err
	}
	if result.Stopped != nil && !errors.Is(result.Stopped, errEnough) {
		record.Seconds = time.Since(began).Seconds()
		undecided(&record, record.Cases+1, result.Stopped.Error())
	}
	return save(record)
}

// config returns the job's search, or says why p cannot be searched as go test searches it.
func (j job) config(p search.Protocol) (search.Config, error) {
	if p.Unpatched != nil {
		return search.Config{}, fmt.Errorf("the benchmark needs the patched runtime: %w", p.Unpatched)
	}
	if err := p.Validate(); err != nil {
		return search.Config{}, err
	}
	if _, err := search.Servers(p, false); err != nil {
		return search.Config{}, err
	}
	plan := search.Plan{Seed: j.Seed, AlsoPromised: true}
	if j.Search == results.Random {
		return randomSearch(plan, j.Cap), nil
	}
	return defaultSearch(plan), nil
}

// toolFailure returns why the search stopped, if that was the fault of a server or of locksim, and not of the lock.
func toolFailure(result search.Result) error {
	_, died := errors.AsType[*driver.DiedError](result.Stopped)
	_, missing := errors.AsType[*driver.MissingError](result.Stopped)
	checkerFailed := result.Unjudged != nil && result.Unjudged.History != nil
	if died || missing || checkerFailed || errors.Is(result.Stopped, search.ErrInterrupted) {
		return result.Stopped
	}
	return nil
}

func newRecord(key results.Key, lock Lock, planned int) results.Record {
	record := results.Record{Key: key, Group: lock.Group, Mutant: lock.Mutant, Planned: planned}
	for _, id := range lock.Causes {
		record.Bugs = append(record.Bugs, results.Bug{ID: id, Missed: lock.Missed[id]})
	}
	if len(lock.Causes) == 0 {
		record.Bugs = []results.Bug{{ID: results.AnyBreak}}
	}
	return record
}

// bugID is the id under which a lock lists a break: its cause, or its property if no cause is found for it.
func bugID(cause string, property checker.Property) string { return cmp.Or(cause, string(property)) }

// observe adds to a record what is new in the tally.
func observe(record *results.Record, tally search.Tally) {
	record.Cases, record.Unchecked = tally.Cases, tally.Unknown
	for _, v := range tally.Violations {
		if !v.Promised {
			continue
		}
		cause := cmp.Or(v.Cause, search.Symptom(v.Property, v.Kinds))
		seen := results.Sighting{Cause: cause, Case: v.Case, Seconds: record.Seconds, Faults: new(v.Faults)}
		i := slices.IndexFunc(record.Bugs, func(b results.Bug) bool { return b.ID == bugID(v.Cause, v.Property) || b.ID == results.AnyBreak })
		switch {
		case i >= 0:
			record.Bugs[i].Found = cmp.Or(record.Bugs[i].Found, &seen)
		case !slices.ContainsFunc(record.Unlisted, func(s results.Sighting) bool { return s.Cause == cause }):
			record.Unlisted = append(record.Unlisted, seen)
		}
	}
	if tally.Stuck != "" {
		undecided(record, tally.StuckCase, tally.Stuck)
	}
}

// undecided records a hang, a panic or a freeze in the given case. That shows the bug of a lock that lists no cause.
func undecided(record *results.Record, number int, why string) {
	record.Undecided, _, _ = strings.Cut(why, "\n")
	if record.Bugs[0].ID == results.AnyBreak && record.Bugs[0].Found == nil {
		record.Bugs[0].Found = &results.Sighting{Cause: "undecided", Case: number, Seconds: record.Seconds}
	}
}
