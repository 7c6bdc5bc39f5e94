package gotest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/sim/internal/unfinished"
)

// savedSeeds returns the paths of the saved schedules' files.
func (x *Test) savedSeeds(t testing.TB) []string {
	entries, err := os.ReadDir(x.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("locksim: %v", err)
	}
	var paths []string
	for _, entry := range entries {
		if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name()))) {
			paths = append(paths, filepath.Join(x.dir(), entry.Name()))
		}
	}
	return paths
}

// ReplaySaved replays each saved schedule as a subtest, and reports whether all that could be played passed.
// Any that was running when an earlier process died comes first.
func (x *Test) ReplaySaved(t *testing.T) bool {
	t.Helper()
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
	file.Wall = x.Config.Wall
	if x.Protocol.Patches(file.Schedule, file.Wall) && goruntime.Off() {
		t.Skipf("%s needs the patched runtime, and %v", text.Safe(path), goruntime.ErrOff)
	}
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	result, _ := search.Replay(ctx, x.runner(), x.Protocol, file, x.Config.Accept)
	x.logReplay(ctx, t, path, result)
	return errors.As(result.Undecided, new(*engine.UnpatchedError))
}

// logReplay logs the result of replaying a file, and fails the test unless it is a pass.
func (x *Test) logReplay(ctx context.Context, t *testing.T, path string, result search.Result) {
	for _, f := range result.Findings {
		logFinding(t, f, report.Paths{Seed: path, Report: x.saveReport(t, f, path)}, x.replayCommand(path))
	}
	// Mending a lock can take away the very call that a saved fault waited for.
	if errors.As(result.Undecided, new(*search.Untested)) && !result.Failed() {
		result.Undecided = fmt.Errorf("%s no longer tests what it was saved for: %w. "+
			"If the lock has been mended so that the fault cannot happen, delete the file; "+
			"if not, move the fault to where it can strike", path, result.Undecided)
	}
	x.logConclusion(ctx, t, result)
	t.Logf("%s:\n%s", text.Safe(path), terminal.Summary(result.Standings(), nil))
}

// saveReport writes the report of a saved seed's replay. It keeps a failure's,
// and leaves the others to go test -artifacts.
func (x *Test) saveReport(t *testing.T, f *search.Finding, seed string) string {
	dir := x.dir()
	if !f.Fails() {
		dir = t.ArtifactDir()
	}
	// The report of the finding that a seed was saved for has the seed's name.
	name := report.Stem(seed)
	if !strings.HasPrefix(name, report.Name(f.ID())) {
		name = report.Name(name, f.ID())
	}
	path := filepath.Join(dir, name+".html")
	page, err := report.Report(f, x.replayCommand(seed))
	if err == nil {
		err = report.Write(path, page)
	}
	if err != nil {
		t.Errorf("locksim: could not save: %v", err)
		return ""
	}
	return path
}
