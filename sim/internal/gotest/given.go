package gotest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/text"
)

// scheduleVariable may hold the text of a schedule, which a test then replays in place of all else.
const scheduleVariable = "LOCKSIM_SCHEDULE"

func scheduleIsGiven() bool { return os.Getenv(scheduleVariable) != "" }

// replayGiven replays the schedule in scheduleVariable. Its page is an artifact of the test.
func (x *Test) replayGiven(t *testing.T) {
	const name = "$" + scheduleVariable
	file, err := seedfile.Decode(strings.NewReader(os.Getenv(scheduleVariable)))
	if err != nil {
		t.Fatalf("locksim: %s: %s", name, text.Safe(err.Error()))
	}
	ctx, cancel := beforeTimeout(t)
	defer cancel()
	result := x.play(ctx, t, search.Local{}, name, file)
	page := "(go test -artifacts keeps one)"
	if len(result.Findings) > 0 && keepsArtifacts() {
		page = x.savePage(t, filepath.Join(t.ArtifactDir(), report.Name(result.Findings[0].Symptom())), result.Findings)
	}
	logFindings(t, result.Findings, page, func(*search.Finding) (string, string) { return name, "the same command" })
	x.logReplayEnd(ctx, t, name, result)
}

func keepsArtifacts() bool {
	artifacts := flag.Lookup("test.artifacts")
	return artifacts != nil && artifacts.Value.String() == "true"
}
