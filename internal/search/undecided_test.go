package search_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim"
)

func assertNoPass(t *testing.T, r search.Result, why string) {
	t.Helper()
	require.ErrorContains(t, r.Undecided, why)
	for property, verdict := range r.Verdicts() {
		assert.NotEqual(t, checker.OK, verdict, property)
	}
}

func TestAGroupNamesNoKind(t *testing.T) {
	for list, want := range map[string]string{
		"all": "[]", "client": "[]", "client,jump": "[]", "none": "[]",
		"client,failover": "[failover]", "pause,skew": "[pause skew]", "jump": "[jump]",
		"client,jump,stall,restart,failover": "[]", "client,jump,reject,compact": "[]", "client,reject,compact": "[]",
		"client,compact": "[compact]", "reject": "[reject]", "client,evict": "[evict]",
	} {
		kinds, err := schedule.ParseKinds(list)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(search.Named(kinds)), list)
	}
}

func TestANamedKindMustReachTheLock(t *testing.T) {
	for kind, why := range map[sim.FaultKind]string{sim.Failover: "failover does not apply", sim.Skew: "skew could not reach it"} {
		cfg := config(3, sim.Crash, kind)
		cfg.UntilFired = true
		unnamed := search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), cfg)
		require.NoError(t, unnamed.Undecided)
		assert.Contains(t, fmt.Sprint(unnamed.Notes()), why)

		cfg.Named = cfg.Kinds
		assertNoPass(t, search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), cfg), why)
	}
}

func TestWithoutThePatchSkewIsNotCalledKept(t *testing.T) {
	run := func(unpatched error) search.Result {
		p, cfg := protocol(t, "sqlite-row"), config(3, sim.Crash, sim.Skew)
		p.Unpatched, cfg.UntilFired = unpatched, true
		return search.Run(t.Context(), search.Local{}, p, cfg)
	}
	patched := run(nil)
	require.NoError(t, patched.Undecided)
	assert.NotContains(t, fmt.Sprint(patched.Notes()), "skew")
	assert.Empty(t, patched.Standings().Except)

	failed := run(errors.New("there is no go command"))
	assertNoPass(t, failed, "skew could not reach it; Go's runtime could not be patched")
	assert.Contains(t, fmt.Sprint(failed.Notes()), "The reason: there is no go command")
	assert.GreaterOrEqual(t, failed.Tally.Cases, 3, "the run goes on")

	off := run(goruntime.ErrOff)
	require.NoError(t, off.Undecided)
	assert.Contains(t, terminal.Summary(off.Standings(), nil), "CHECKED under skew")
}

func TestASeedThatNeedsThePatchIsNoPassWithoutIt(t *testing.T) {
	t.Setenv(goruntime.Variable, "stock")
	file := seedfile.File{Schedule: sim.Schedule{Runtime: schedule.Patched}}
	result, _ := search.Replay(t.Context(), search.Local{}, protocol(t, "sqlite-row"), file, nil)
	assertNoPass(t, result, "needs locksim's patch of Go's runtime, which is not in use: LOCKSIM_RUNTIME is stock")
}

func TestASeedReplaysOnTheRuntimeThatItWasSavedOn(t *testing.T) {
	p := protocol(t, "sqlite-row")
	p.Unpatched = nil
	patched := func(file seedfile.File) bool {
		_, c := search.Replay(t.Context(), search.Local{}, p, file, nil)
		return c.Patched
	}
	assert.True(t, patched(seedfile.File{Protocol: p.Name}))
	assert.False(t, patched(seedfile.File{Protocol: p.Name, Digest: "saved"}))
	assert.True(t, patched(seedfile.File{Protocol: "another", Digest: "saved"}))

	found := search.Run(t.Context(), search.Local{}, p, config(30, sim.Pause)).Findings[0].Seed
	assert.Contains(t, string(seedfile.Encode(found)), "runtime: patched")
	_, c := search.Replay(t.Context(), search.Local{}, protocol(t, "sqlite-row"), found, nil)
	assert.Equal(t, found.Digest, c.Digest)
}

func TestASearchGoesOnUntilEachKindHasFired(t *testing.T) {
	p, cfg := protocol(t, "sqlite-row"), config(2, search.DefaultKinds()...)
	cfg.SkipPitfalls = true
	assertNoPass(t, search.Run(t.Context(), search.Local{}, p, cfg), "never fired")

	cfg.UntilFired = true
	result := search.Run(t.Context(), search.Local{}, p, cfg)
	require.NoError(t, result.Undecided)
	assert.Len(t, result.Tally.Fired, len(result.Tried))
	assert.Less(t, result.Tally.Cases, 15, "the extra cases are drawn from the kinds that are missing")
}

func TestAShortSearchTakesEachKindInTurn(t *testing.T) {
	cfg := config(2+len(search.DefaultKinds()), search.DefaultKinds()...)
	cfg.SkipPitfalls = true
	require.NoError(t, search.Run(t.Context(), search.Local{}, protocol(t, "sqlite-row"), cfg).Undecided)
}

func TestAnExtraCaseCanBeRunAgainFromItsViolation(t *testing.T) {
	p, cfg := protocol(t, "sqlite-row"), config(1, search.DefaultKinds()...)
	cfg.UntilFired = true
	var whole search.Result
	inExtraCase := func(f *search.Finding) bool { return f.Seed.Found.Case > cfg.Cases }
	for !slices.ContainsFunc(whole.Findings, inExtraCase) {
		cfg.Seed++
		require.Less(t, cfg.Seed, uint64(30), "no extra case broke anything")
		whole = search.Run(t.Context(), search.Local{}, p, cfg)
	}
	cfg.First = true // which leaves pitfalls until their cases are no longer at hand
	assert.Equal(t, fingerprint(whole), fingerprint(search.Run(t.Context(), search.Local{}, p, cfg)))
}

// alteredLock returns a sound lock with each of its handles changed.
func alteredLock(t *testing.T, change func(*engine.Node, *engine.Handle)) search.Protocol {
	p := protocol(t, "sqlite-row")
	open := p.Open
	p.Open = func(n *engine.Node) (*engine.Handle, error) {
		h, err := open(n)
		if err == nil {
			change(n, h)
		}
		return h, err
	}
	return p
}

func TestALockWhoseLeasesAreAllOverIsNoPass(t *testing.T) {
	p := alteredLock(t, func(_ *engine.Node, h *engine.Handle) {
		acquire := h.Acquire
		h.Renew = nil
		h.Acquire = func(ctx context.Context) (engine.Grant, error) {
			_, err := acquire(ctx)
			time.Sleep(2 * time.Second)
			return engine.Grant{}, err
		}
	})
	p.TTL = time.Second
	p.Promises = map[checker.Property][]sim.FaultKind{}
	result := search.Run(t.Context(), search.Local{}, p, config(2))
	assertNoPass(t, result, "no lease could be checked")
	assert.Equal(t, checker.Unknown, result.Verdicts()[checker.Lease])
}

func TestACallThatNeverReturnsIsNoPass(t *testing.T) {
	p := alteredLock(t, func(n *engine.Node, h *engine.Handle) {
		release := h.Release
		h.Release = func(ctx context.Context) error {
			err := release(ctx)
			if n.Name() == "A" {
				<-n.Context().Done()
			}
			return err
		}
	})
	file := seedfile.File{Schedule: sim.Schedule{Faults: []sim.Fault{{Kind: sim.Pause, Client: "B", For: time.Second}}}}
	result, _ := search.Replay(t.Context(), search.Local{}, p, file, nil)
	assert.True(t, result.Fails(checker.Handover))
	p.Promises[checker.Handover] = nil
	result, _ = search.Replay(t.Context(), search.Local{}, p, file, nil)
	assertNoPass(t, result, "a call to Release never returned")
}

func TestAReplayPassesOnlyIfEachOfItsFaultsFires(t *testing.T) {
	crash := sim.Fault{Kind: sim.Crash, Client: "A"}
	for why, s := range map[string]sim.Schedule{
		"fault 2 of the schedule never fired": {Faults: []sim.Fault{crash, {Kind: sim.Crash, Client: "B", At: "release", Message: 50}}},
		"restart does not apply":              {Faults: []sim.Fault{crash, {Kind: sim.Restart}}},
		"skew could not reach it":             {Faults: []sim.Fault{{Kind: sim.Skew, Client: "A"}}},
		"one client and no fault":             {Clients: 1},
	} {
		result, _ := search.Replay(t.Context(), search.Local{}, protocol(t, "sqlite-row"), seedfile.File{Schedule: s}, nil)
		assertNoPass(t, result, why)
	}

	alone := sim.Schedule{Clients: 1, Faults: []sim.Fault{{Kind: sim.Crash, Client: "A", At: "release"}}}
	result, _ := search.Replay(t.Context(), search.Local{}, protocol(t, "sqlite-row"), seedfile.File{Schedule: alone}, nil)
	require.NoError(t, result.Undecided)
	assert.Equal(t, checker.OK, result.Verdicts()[checker.Progress])
	assert.Equal(t, checker.NotApplicable, result.Verdicts()[checker.Exclusion])
}

// A tamperingRunner runs each job, and then lets a test change what came of it.
type tamperingRunner func(search.Job, *search.Case) error

func (tamperingRunner) Slots() int { return 1 }

func (f tamperingRunner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	c, err := search.Local{}.Run(ctx, p, job)
	if err == nil {
		err = f(job, &c)
	}
	return c, err
}

func TestADisagreementIsReportedEvenWhileShrinking(t *testing.T) {
	for _, breaks := range []int{1, 2} { // the case that was drawn, and then a variant of it
		seen := 0
		result := search.Run(t.Context(), tamperingRunner(func(_ search.Job, c *search.Case) error {
			seen += min(len(c.Check.Findings), 1)
			if seen != breaks || len(c.Check.Findings) == 0 {
				return nil
			}
			c.CheckFailed = true
			return checker.ErrDisagreement
		}), protocol(t, "sqlite-row"), config(30, sim.Pause))
		assertNoPass(t, result, "porcupine and the sweep disagree")
		require.NotNil(t, result.Unjudged.History)
		assert.NotEmpty(t, result.Unjudged.History.Ops)
	}
}

func TestAFirstRunThatDiffersFromItsReplaysIsCounted(t *testing.T) {
	result := search.Run(t.Context(), tamperingRunner(func(job search.Job, c *search.Case) error {
		if !job.Trace {
			c.Digest = "other"
		}
		return nil
	}), protocol(t, "sqlite-row"), config(10, sim.Pause))
	require.NotEmpty(t, result.Findings)
	assert.Equal(t, search.Replays{Tried: 20, Broken: 20, Identical: 19}, result.Findings[0].Replays)
	assert.Contains(t, result.Findings[0].Replays.Caveat(), "does not replay exactly")
}

func TestABrokenPromiseThatCannotBeRunAgainStillFails(t *testing.T) {
	p, cfg := protocol(t, "sqlite-client-clock"), config(10, sim.Skew)
	cfg.SkipPitfalls = true
	first := search.Run(t.Context(), search.Local{}, p, cfg)
	require.True(t, first.Failed())

	gone := tamperingRunner(func(search.Job, *search.Case) error { return errors.New("the server is gone") })
	cfg.Resume = &search.State{Tally: first.Tally}
	again := search.Run(t.Context(), gone, p, cfg)
	assert.Empty(t, again.Findings)
	assert.True(t, again.Fails(checker.Lease))

	cfg.Accept = []string{"lease:skew", "progress:skew"}
	accepted := search.Run(t.Context(), gone, p, cfg)
	assert.False(t, accepted.Failed())
	assertNoPass(t, accepted, "the server is gone")
}
