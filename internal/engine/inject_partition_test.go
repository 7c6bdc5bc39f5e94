package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

func cutOff(at schedule.Anchor, mode schedule.Mode, length time.Duration) sim.Fault {
	return sim.Fault{Kind: sim.Partition, Client: "A", At: at, Mode: mode, For: length}
}

func TestASessionOutlivesItsClientWhenAPartitionLosesTheClose(t *testing.T) {
	crash := sim.Fault{Kind: sim.Crash, Client: "A", At: "work", Mode: "close", After: time.Millisecond}
	reset := sim.Fault{Kind: sim.Reset, Client: "A", At: "work", Mode: "now", After: time.Millisecond}
	for name, row := range map[string]struct {
		faults   []sim.Fault
		progress checker.Verdict
	}{
		"50s":                 {[]sim.Fault{cutOff("release", "both", 50*time.Second)}, checker.OK},
		"60s":                 {[]sim.Fault{cutOff("release", "both", time.Minute)}, checker.Broken},
		"1h":                  {[]sim.Fault{cutOff("release", "both", time.Hour)}, checker.Broken},
		"requests":            {[]sim.Fault{cutOff("release", "request", time.Minute)}, checker.Broken},
		"replies":             {[]sim.Fault{cutOff("release", "reply", time.Minute)}, checker.OK},
		"refused":             {[]sim.Fault{cutOff("release", "refuse", time.Minute)}, checker.OK},
		"a crash within 50s":  {[]sim.Fault{cutOff("work", "both", 50*time.Second), crash}, checker.OK},
		"a crash within 60s":  {[]sim.Fault{cutOff("work", "both", time.Minute), crash}, checker.Broken},
		"a reset within 0.1s": {[]sim.Fault{cutOff("work", "both", time.Second/10), reset}, checker.Broken},
	} {
		for _, recipe := range []string{"postgres-advisory", "mysql-getlock"} {
			t.Run(recipe+"/"+name, func(t *testing.T) {
				c := replayWithFaults(t, recipetest.Named(t, recipe).Protocol, sim.Schedule{Clients: 1}, row.faults...)
				assert.Equal(t, row.progress, c.Check.Verdicts[checker.Progress])
			})
		}
	}
}

// The probe has three TTLs, which are over long before the close is sent again.
func TestTheProbeWaitsUntilTCPHasGotOverAPartition(t *testing.T) {
	p := recipetest.Named(t, "postgres-advisory").Protocol
	c := replayWithFaults(t, p, sim.Schedule{Clients: 1, TTL: 2 * time.Second}, cutOff("release", "both", 28*time.Second))
	assert.Empty(t, c.Check.Findings)
	assert.Empty(t, c.Warnings)
	assert.Equal(t, []sim.FaultKind{sim.Partition}, c.Fired)

	partition := firstOp(t, c, "A", history.Fault)
	assert.InDelta(t, 53.2, (partition.Return - partition.Call).Seconds(), 1)
	assert.Equal(t, "A was cut off from postgres for 28s, and TCP then backed off", partition.Text)
	assert.GreaterOrEqual(t, firstOp(t, c, "probe", history.Probe).Call, partition.Return)
}

// The write has timed out, and the partition has ended, before B reads.
func TestAWriteThatIsResentLateIsBlamedOnThePartition(t *testing.T) {
	s := sim.Schedule{TTL: 10 * time.Second, Work: 30 * time.Second, Faults: []sim.Fault{cutOff("write", "both", 28*time.Second)}}
	result, _ := search.Replay(t.Context(), search.Local{}, recipe.Lower(rowLock(t)), seedfile.File{Schedule: s}, nil)
	i := slices.IndexFunc(result.Findings, func(f *search.Finding) bool { return f.Property == checker.Data })
	require.GreaterOrEqual(t, i, 0)
	assert.Contains(t, result.Findings[i].Summary, "A was cut off from the resource for 28s, and TCP then backed off")
}

func TestACallThatWaitsForAResendIsNotStuck(t *testing.T) {
	p := rowLock(t)
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		// A dial with no timeout, whose SYN gets through at 67s.
		if _, err := n.Dial(n.Context(), "tcp", n.Addr(0)); err != nil {
			return nil, err
		}
		return open(n)
	}
	c := replayWithFaults(t, p, sim.Schedule{Clients: 1, TTL: time.Second}, cutOff("open", "both", 36*time.Second))
	assertNear(t, 67, firstOp(t, c, "A", history.Acquire).Return)
	assert.Empty(t, c.Empty)
	assert.Empty(t, c.Warnings)
}

func TestAPartitionThatDropsNothingEndsOnTime(t *testing.T) {
	c := replayWithFaults(t, rowLock(t), sim.Schedule{Clients: 1, Work: 5 * time.Second}, cutOff("work", "both", time.Second))
	partition := firstOp(t, c, "A", history.Fault)
	assertNear(t, 1, partition.Return-partition.Call)
	assert.Equal(t, "A was cut off from sqlite", partition.Text)
}

func TestBothClocksBackOff(t *testing.T) {
	s := sim.Schedule{Clients: 1, TTL: 10 * time.Second, Faults: []sim.Fault{cutOff("release", "both", time.Second)}}
	for _, wall := range []bool{false, true} {
		release := firstOp(t, recipetest.Replay(t, rowLock(t), seedfile.File{Schedule: s, Wall: wall}), "A", history.Release)
		assert.Empty(t, release.Error)
		assert.Greater(t, release.Return-release.Call, time.Second)
	}
}
