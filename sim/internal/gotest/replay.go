package gotest

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/unfinished"
)

// savedSeeds returns the paths of the saved schedules' files.
func (x *Test) savedSeeds(t testing.TB) []string {
	paths, err := report.Seeds(x.dir())
	if err != nil {
		t.Fatalf("locksim: %v", err)
	}
	return paths
}

// ReplaySaved replays each saved schedule as a subtest, and reports whether all that could be played passed.
// Any that was running when an earlier process died comes first. If the environment gives a schedule,
// it replays that alone and reports false, since no search is to follow.
func (x *Test) ReplaySaved(t *testing.T) bool {
	t.Helper()
	if scheduleIsGiven() {
		t.Run(scheduleVariable, x.replayGiven)
		return false
	}
	passed := true
	var saved []string
	for _, path := range x.savedSeeds(t) {
		state, contents := unfinished.Inspect(path)
		switch state {
		case unfinished.Foreign:
			saved = append(saved, path)
		case unfinished.Left:
			passed = t.Run(report.Stem(path), func(t *testing.T) { x.replayLeftover(t, path, contents) }) && passed
			x.runner().Tidy()
		}
	}
	for _, path := range saved {
		unplayed := false
		kept := t.Run(report.Stem(path), func(t *testing.T) { unplayed = x.replay(t, path) })
		passed = passed && (kept || unplayed)
	}
	return passed
}

// replay replays one saved schedule. One whose faults do not all fire fails the test.
// So does one that needs the patched runtime where that has failed, and replay then reports true.
func (x *Test) replay(t *testing.T, path string) (unplayed bool) {
	x.forewarn()
	file, err := report.ReadSeed(path)
	if err != nil {
		t.Fatalf("locksim: %v", text.Safe(err.Error()))
	}
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	result := x.play(ctx, t, x.recording(), path, file)
	x.logReplay(ctx, t, path, result)
	return errors.As(result.Undecided, new(*engine.UnpatchedError))
}

// play replays a named schedule on the test's clock. It skips t if that needs a runtime which has been turned off.
func (x *Test) play(ctx context.Context, t *testing.T, runner search.Runner, name string, file seedfile.File) search.Result {
	if x.Protocol.Patches(file.Schedule, x.Config.Wall) && goruntime.Off() {
		t.Skipf("%s needs the patched runtime, and %v", text.Safe(name), goruntime.ErrOff)
	}
	return x.saved.Replay(ctx, runner, x.Protocol, file, x.Config)
}

// logReplay logs the result of replaying a file, and fails the test unless it is a pass.
func (x *Test) logReplay(ctx context.Context, t *testing.T, path string, result search.Result) {
	if len(result.Findings) > 0 {
		page := x.savePage(t, x.pageStem(t, result.Findings[0], path), result.Findings)
		logFindings(t, result.Findings, page, func(*search.Finding) (string, string) { return path, x.replayCommand(path) })
	}
	result.NoteOutdated(path)
	x.logReplayEnd(ctx, t, path, result)
}

// logReplayEnd logs what follows the findings of a named schedule.
func (x *Test) logReplayEnd(ctx context.Context, t *testing.T, name string, result search.Result) {
	x.logConclusion(ctx, t, result)
	t.Logf("%s:\n%s", text.Safe(name), terminal.Summary(result.Standings(), nil))
}

// pageStem returns the path, less its extension, of the page of a saved seed's replay.
// A failure's is kept, and any other is left to go test -artifacts.
func (x *Test) pageStem(t *testing.T, first *search.Finding, seed string) string {
	dir := x.dir()
	if !first.Fails() {
		dir = t.ArtifactDir()
	}
	// The page has the seed's name if it opens with the finding that the seed was saved for.
	name := report.Stem(seed)
	if !strings.HasPrefix(name, report.Name(first.Symptom())) {
		name = report.Name(name, first.Symptom())
	}
	return filepath.Join(dir, name)
}

// savePage writes the page of a replay, and returns its path, or nothing if it could not.
func (x *Test) savePage(t *testing.T, stem string, findings []*search.Finding) string {
	path := stem + ".html"
	page, err := report.Page(findings, x.pageCommand)
	if err == nil {
		err = report.Write(path, page)
	}
	if err != nil {
		t.Errorf("locksim: could not save: %v", err)
		return ""
	}
	return path
}
