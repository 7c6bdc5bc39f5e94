package gotest

import (
	"context"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/lines"
	"github.com/locksim/locksim/internal/text"
)

// A recordingRunner notes the blocks that run on the nodes of its cases.
type recordingRunner struct {
	search.Runner
	recorder *counter.Recorder
}

// recording returns the test's runner, with its cases counted towards the lines that the test has reached.
func (x *Test) recording() search.Runner { return recordingRunner{x.runner(), &x.reached} }

// Run implements search.Runner. Each node runs Setup or Open before any other code of the user's.
func (r recordingRunner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	defer r.recorder.Forget()
	p.Setup = counter.WatchingSetup(r.recorder, p.Setup)
	p.Open = counter.WatchingOpen(r.recorder, p.Open)
	return r.Runner.Run(ctx, p, job)
}

// A reportingRunner is a worker's. It sends the blocks that each case was the first to reach back with that case.
type reportingRunner struct{ recordingRunner }

// Run implements search.Runner.
func (r reportingRunner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	c, err := r.recordingRunner.Run(ctx, p, job)
	c.Reached = r.recorder.Take()
	return c, err
}

// unreached returns the lines of the lock that none of the test's cases has reached so far.
// An error says why they could not be counted.
func (x *Test) unreached() (lines.Report, error) {
	profiles, err := x.reached.Profiles()
	var home lines.Home
	if info, ok := debug.ReadBuildInfo(); ok {
		home = lines.Home{Module: info.Main.Path, Package: strings.TrimSuffix(info.Path, ".test")}
	}
	return lines.New(profiles, home), err
}

// logLines logs the lines that a search left unreached, unless it ended early or measured nothing.
func (x *Test) logLines(t *testing.T, result search.Result) {
	endedEarly := result.Stopped != nil || x.endedAtFailure(result)
	if counter.Off() || x.Config.Wall || endedEarly {
		return
	}
	report, err := x.unreached()
	switch {
	case err != nil:
		t.Log("note: the lock's unreached lines are not listed, since counters could not be added to it: " + text.Safe(err.Error()))
	case len(report.Files) > 0:
		t.Log(report)
	}
}

func (x *Test) endedAtFailure(result search.Result) bool { return x.Config.First && result.Failed() }
