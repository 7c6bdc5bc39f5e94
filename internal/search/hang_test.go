package search_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// A wedgingLock's first Release fails, and its second blocks until the case is over. Both free the lock.
type wedgingLock struct {
	sim.Lock
	node   *sim.Node
	failed bool
}

func (l *wedgingLock) Release(ctx context.Context) error {
	_ = l.Lock.Release(ctx)
	if l.failed {
		l.wait(42)
	}
	l.failed = true
	return errors.New("disk on fire")
}

func (l *wedgingLock) wait(int) { <-l.node.Context().Done() }

func wedging(t *testing.T) sim.Protocol {
	p := recipetest.Named(t, "sqlite-row").Protocol
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		lock, err := open(n)
		if n.Name() != "A" {
			return lock, err
		}
		return &wedgingLock{Lock: lock, node: n}, err
	}
	return p
}

// wedged matches all that is said of the lock's hang, to the end of the text.
const wedged = `A's Release never returned\.
 +The last error before it came from Release: disk on fire
 +It was waiting in:
 +\S+/search_test\.\(\*wedgingLock\)\.wait
 +\S+/hang_test\.go:\d+
 +\S+/search_test\.\(\*wedgingLock\)\.Release
 +\S+/hang_test\.go:\d+\n?$`

var twoRounds = sim.Schedule{Rounds: 2, TTL: time.Second}

func TestAHangIsShownWithItsStackAndTheErrorBeforeIt(t *testing.T) {
	var messages []string
	for _, opts := range [][]sim.Option{nil, {sim.WallClock()}} {
		h, err := sim.Run(t.Context(), wedging(t), twoRounds, opts...)
		require.Error(t, err)
		assert.Regexp(t, wedged, err.Error())
		assert.NotEmpty(t, h.Ops)
		messages = append(messages, err.Error())
	}
	assert.Equal(t, messages[0], messages[1], "both clocks give the same text")
}

func TestAHangWithNoFaultIsCheckedAndIsNoPass(t *testing.T) {
	p, cfg := recipe.Lower(wedging(t)), config(3)
	p.Promises = nil
	cfg.Only, cfg.SkipPitfalls = &twoRounds, true
	stacks := 0
	result := search.Run(t.Context(), tamperingRunner(func(_ search.Job, c *search.Case) error {
		stacks += min(len(c.Hung[0].Stack), 1)
		return nil
	}), p, cfg)
	assertNoPass(t, result, "although nothing went wrong")
	assert.Regexp(t, wedged, result.Undecided.Error())
	assert.Equal(t, 3, result.Tally.Cases)
	assert.Equal(t, 1, stacks, "only the hang that is shown has its stack taken")
	assert.NotNil(t, result.Unjudged)

	var merged, shard search.Tally
	data, err := json.Marshal(result.Tally)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &shard))
	merged.Add(search.Tally{Stuck: "in a later case", StuckCase: 9, Hung: engine.Hangs{{Call: "Release"}}})
	merged.Add(shard)
	assert.Regexp(t, wedged, merged.Hung.String())
}

func TestAFindingCarriesTheHangsOfItsCase(t *testing.T) {
	p := recipe.Lower(wedging(t))
	p.Promises = map[checker.Property][]sim.FaultKind{checker.Deadline: {}}
	cfg := config(1)
	cfg.Only = &twoRounds
	result := search.Run(t.Context(), search.Local{}, p, cfg)
	require.True(t, result.Fails(checker.Deadline))
	require.NoError(t, result.Undecided, "the broken promise accounts for the hang")

	var stored search.Finding
	data, err := json.Marshal(result.Findings[0])
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &stored))
	assert.Regexp(t, wedged, terminal.Brief(&stored))
	assert.Contains(t, terminal.Finding(&stored), "(*wedgingLock).wait")
}

func TestAnOpenThatHangsWithNoFaultFailsItsCase(t *testing.T) {
	p := alteredLock(t, func(n *engine.Node, _ *engine.Handle) {
		if n.Name() == "A" {
			<-n.Context().Done()
		}
	})
	result, c := search.Replay(t.Context(), search.Local{}, p, seedfile.File{}, nil)
	assertNoPass(t, result, "a call to Open never returned")
	require.ErrorContains(t, result.Undecided, "hang_test.go:")
	assert.Empty(t, c.Digest)
}

func TestABusyAnswerDoesNotHideTheErrorBeforeAHang(t *testing.T) {
	p := alteredLock(t, func(n *engine.Node, h *engine.Handle) {
		answers := []error{errors.New("disk on fire"), engine.No(sim.ErrBusy)}
		if n.Name() != "A" {
			return
		}
		h.Acquire = func(context.Context) (engine.Grant, error) {
			if len(answers) == 0 {
				<-n.Context().Done()
				return engine.Grant{}, n.Context().Err()
			}
			err := answers[0]
			answers = answers[1:]
			return engine.Grant{}, err
		}
	})
	_, c := search.Replay(t.Context(), search.Local{}, p, seedfile.File{Schedule: sim.Schedule{OnError: "retry"}}, nil)
	assert.Contains(t, c.Hung.String(), "came from Acquire: disk on fire")
}

func TestAnAcceptedStuckReleaseAccountsForItsHang(t *testing.T) {
	p, file := recipe.Lower(wedging(t)), seedfile.File{Schedule: twoRounds}
	p.Promises = nil // so that no broken promise accounts for it
	unknown, _ := search.Replay(t.Context(), search.Local{}, p, file, nil)
	require.ErrorContains(t, unknown.Undecided, "never returned")

	known, _ := search.Replay(t.Context(), search.Local{}, p, file, []string{"stuck-call:release"})
	require.NoError(t, known.Undecided)
	assert.False(t, known.Failed())
	assert.Empty(t, known.Gone)
}
