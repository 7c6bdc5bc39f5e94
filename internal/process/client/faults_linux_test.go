package client_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

const ttl = 30 * time.Second

func with(faults ...sim.Fault) sim.Schedule { return sim.Schedule{TTL: ttl, Faults: faults} }

func TestAPauseStopsTheWatchdogToo(t *testing.T) {
	p := protocol(t, command("watchdog", `declare={"lease":"renewed"}`))
	overrun := run(t, p, with(sim.Fault{Kind: sim.Overrun, Client: "A", For: 3 * ttl}), engine.Options{})
	assert.Equal(t, checker.OK, overrun.Check.Verdicts[checker.Retention])
	assert.Greater(t, first(t, overrun, "A", history.Write).Call, 3*ttl)

	schedule := with(sim.Fault{Kind: sim.Pause, Client: "A", At: "work", For: 3 * ttl})
	schedule.Work = ttl / 2
	paused := run(t, p, schedule, engine.Options{})
	pause := first(t, paused, "A", history.Fault)
	assert.False(t, slices.ContainsFunc(paused.Trace.Messages, func(m trace.Message) bool {
		return m.Node == "A" && !m.Reply && m.Sent > pause.Call && m.Sent < pause.Return-time.Microsecond
	}))
	assert.InDelta(t, pause.Return, first(t, paused, "A", history.Stop).Call, float64(10*time.Millisecond), "it is told of the loss as it wakes")
}

func TestALostUpdateIsTheSameOnBothClocks(t *testing.T) {
	p := protocol(t, command())
	schedule := sim.Schedule{TTL: 2 * time.Second, Faults: []sim.Fault{{Kind: sim.Pause, Client: "A", At: "before-write", For: 4 * time.Second}}}
	for _, wall := range []bool{false, true} {
		c := run(t, p, schedule, engine.Options{Wall: wall})
		assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Data], "wall: %v", wall)
		assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Lease], "wall: %v", wall)
	}
}

func TestSkewMovesOneProcessClock(t *testing.T) {
	c := run(t, protocol(t, command("clock")), with(sim.Fault{Kind: sim.Skew, Client: "A", At: "start", By: time.Hour}), engine.Options{})
	for client, ahead := range map[string]time.Duration{"A": time.Hour, "B": 0} {
		acquire := first(t, c, client, history.Acquire)
		assert.WithinDuration(t, driver.Epoch.Add(acquire.Return+ahead), time.Unix(0, acquire.Token), 2*time.Second, client)
	}
	assert.True(t, c.ClockRead)
}

func TestUntilIsReadOnTheProcessOwnClock(t *testing.T) {
	c := run(t, protocol(t, command()), with(sim.Fault{Kind: sim.Skew, Client: "A", At: "start", By: time.Hour}), engine.Options{})
	acquire := first(t, c, "A", history.Acquire)
	assert.InDelta(t, acquire.Call+ttl, acquire.Until, float64(time.Millisecond))
}

func TestACrashedProcessDoesNoMore(t *testing.T) {
	p := protocol(t, command("watchdog"))
	for _, wall := range []bool{false, true} {
		schedule := sim.Schedule{TTL: time.Second, Faults: []sim.Fault{{Kind: sim.Crash, Client: "A", At: "work"}}}
		c := run(t, p, schedule, engine.Options{Wall: wall})
		assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Progress], "its watchdog would keep the lock for ever")
		assert.Empty(t, c.Warnings)
	}
}

func TestAProcessSeesTheNetworkErrors(t *testing.T) {
	p := protocol(t, command())
	for name, test := range map[string]struct {
		fault sim.Fault
		want  string
		after time.Duration
	}{
		"reset":   {sim.Fault{Kind: sim.Reset, At: "acquire", Mode: "reply", Message: 1}, "ConnectionResetError", 0},
		"refused": {sim.Fault{Kind: sim.Partition, At: "start", Mode: "refuse", For: 8 * time.Second}, "ConnectionRefusedError", 0},
		"silent":  {sim.Fault{Kind: sim.Partition, At: "start", For: 8 * time.Second}, "timed out", 5 * time.Second},
		"late":    {sim.Fault{Kind: sim.Delay, At: "acquire", Mode: "reply", Message: 1, For: 8 * time.Second}, "timed out", 5 * time.Second},
	} {
		test.fault.Client = "A"
		acquire := first(t, run(t, p, with(test.fault), engine.Options{}), "A", history.Acquire)
		assert.Contains(t, acquire.Error, test.want, name)
		assert.InDelta(t, test.after, acquire.Return-acquire.Call, float64(10*time.Millisecond), name)
	}
}

func TestTheNetworkObeysAProcessKeepAlive(t *testing.T) {
	c := run(t, protocol(t, command("keep-alive")), with(
		sim.Fault{Kind: sim.Stall, At: "start", For: time.Minute},
		sim.Fault{Kind: sim.Partition, Client: "A", At: "start", After: time.Second, For: time.Minute},
	), engine.Options{})
	acquire := first(t, c, "A", history.Acquire)
	assert.Contains(t, acquire.Error, "TimeoutError(110")
	assert.InDelta(t, 5*time.Second, acquire.Return, float64(10*time.Millisecond), "2 s idle, and three probes 1 s apart")
}

func TestACancelReachesTheProcess(t *testing.T) {
	schedule := with(sim.Fault{Kind: sim.Cancel, Client: "B", At: "acquire", After: time.Second})
	schedule.Work = 10 * time.Second
	acquire := first(t, run(t, protocol(t, command()), schedule, engine.Options{}), "B", history.Acquire)
	assert.Equal(t, history.No, acquire.Outcome)
	assert.InDelta(t, time.Second, acquire.Return-acquire.Call, float64(10*time.Millisecond))
}

func TestAChildOfTheProcessIsOnSimulatedTime(t *testing.T) {
	acquire := first(t, run(t, protocol(t, command("child")), with(), engine.Options{}), "A", history.Acquire)
	assert.Equal(t, history.OK, acquire.Outcome)
	assert.InDelta(t, 10*time.Second, acquire.Return-acquire.Call, float64(10*time.Millisecond))
}

func TestCasesRepeatInOldProcessesAndInNewOnes(t *testing.T) {
	p := protocol(t, command("watchdog", `declare={"workers":2}`))
	schedules := search.Schedules(p, search.Plan{Seed: 1})
	digest := func(number int) string {
		c, err := search.Local{}.Run(t.Context(), p, search.Job{Schedule: schedules(number)})
		require.NoError(t, err)
		return c.Digest
	}
	var digests [12]string
	for i := range digests {
		digests[i] = digest(i + 1)
	}
	p.Program.Stop()
	for i, want := range slices.Backward(digests[:]) {
		assert.Equal(t, want, digest(i+1), "case %d", i+1)
	}
}

func TestTheSearchFindsABugAndTheLineThatDidIt(t *testing.T) {
	cfg := search.Config{Plan: search.Plan{Seed: 1}, Cases: 500, First: true, SkipPitfalls: true}
	result := search.Run(t.Context(), search.Local{}, protocol(t, command("blind")), cfg)
	require.True(t, result.Failed(), result.Undecided)
	f := result.Findings[0]
	assert.Equal(t, "wrong-delete:release:DEL", f.ID())
	assert.True(t, f.Cause.Confirmed)
	assert.Regexp(t, `^testdata/adapter.py:\d+$`, f.Cause.Place())
	assert.Equal(t, search.Replays{Tried: 20, Broken: 20, Identical: 20}, f.Replays)
	assert.Contains(t, f.Replays.Caveat(), "all gave the same history")
}

func TestAByteOrderMarkAndBlankLinesChangeNothing(t *testing.T) {
	clean := run(t, protocol(t, command()), with(), engine.Options{})
	assert.Equal(t, clean.Digest, run(t, protocol(t, command("windows")), with(), engine.Options{}).Digest)
}
