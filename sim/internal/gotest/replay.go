package gotest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// savedSeeds returns the names of the saved schedules' files.
func (x *Test) savedSeeds(t testing.TB) []string {
	entries, err := os.ReadDir(x.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("locksim: %v", err)
	}
	var names []string
	for _, entry := range entries {
		if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(entry.Name()))) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// ReplaySaved replays each saved schedule as a subtest, and reports whether all passed.
func (x *Test) ReplaySaved(t *testing.T) bool {
	t.Helper()
	passed := true
	for _, name := range x.savedSeeds(t) {
		passed = t.Run(report.Stem(name), func(t *testing.T) { x.replay(t, name) }) && passed
	}
	return passed
}

// replay replays one saved schedule. One whose faults do not all fire fails the test.
func (x *Test) replay(t *testing.T, name string) {
	path := filepath.Join(x.dir(), name)
	file, err := report.ReadSeed(path)
	if err != nil {
		t.Fatalf("locksim: %v", text.Safe(err.Error()))
	}
	file.Wall = x.Config.Wall
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	result, _ := search.Replay(ctx, search.Local{}, x.Protocol, file, x.Config.Accept)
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
