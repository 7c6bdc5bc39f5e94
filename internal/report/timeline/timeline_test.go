package timeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

func op(client string, kind history.Kind, call, ret, until time.Duration) history.Op {
	return history.Op{Client: client, Grant: client, Kind: kind, Call: call, Return: ret, Until: until, Outcome: history.OK}
}

// spans makes a span of each two times.
func spans(times ...time.Duration) (all []timeline.Span) {
	for ends := range slices.Chunk(times, 2) {
		all = append(all, timeline.Span{From: ends[0], To: ends[1]})
	}
	return all
}

func TestBeliefAgainstLease(t *testing.T) {
	granted := op("A", history.Acquire, 1, 2, 30)
	for name, c := range map[string]struct {
		ops         []history.Op
		live, stale []timeline.Span
		ending      timeline.Ending
	}{
		"released in time": {[]history.Op{granted, op("A", history.Release, 9, 10, 0)}, spans(2, 9), nil, timeline.Released},
		"released late": {
			[]history.Op{granted, op("A", history.Release, 45, 46, 0)},
			spans(2, 30), spans(30, 45), timeline.RanOut,
		},
		"crashed": {[]history.Op{granted, op("A", history.Stop, 5, 5, 0)}, spans(2, 30), nil, timeline.RanOut},
		"renewed": {
			[]history.Op{granted, op("A", history.Renew, 20, 21, 50), op("A", history.Stop, 45, 45, 0)},
			spans(2, 50), nil, timeline.RanOut,
		},
		"renewal under way when the lease ran out": {
			[]history.Op{granted, op("A", history.Renew, 29, 35, 59), op("A", history.Release, 45, 46, 0)},
			spans(2, 45), nil, timeline.Released,
		},
		"renewal overtaken by another grant": {
			[]history.Op{granted, op("A", history.Renew, 29, 35, 59), op("B", history.Acquire, 31, 32, 62)},
			spans(2, 30, 35, 59), spans(30, 35, 59, history.Never), timeline.RanOut,
		},
		"renewed late": {
			[]history.Op{granted, op("A", history.Renew, 40, 41, 70), op("A", history.Release, 45, 46, 0)},
			spans(2, 30, 41, 45), spans(30, 41), timeline.Released,
		},
		"lapsed on arrival": {[]history.Op{op("A", history.Acquire, 1, 40, 30)}, nil, spans(40, history.Never), timeline.RanOut},
		"inner release": {
			[]history.Op{
				granted, op("A", history.Acquire, 3, 4, 30), op("A", history.Release, 5, 6, 0), op("A", history.Release, 7, 8, 0),
			},
			spans(2, 7), nil, timeline.Released,
		},
		"released after its session ended": {
			[]history.Op{op("A", history.Acquire, 1, 2, 0), op("A", history.Expire, 20, 21, 0), op("A", history.Release, 30, 31, 0)},
			spans(2, 20), spans(20, 30), timeline.Expired,
		},
		"session ended": {
			[]history.Op{op("A", history.Acquire, 1, 2, 0), op("A", history.Expire, 20, 21, 0)},
			spans(2, 20), spans(20, history.Never), timeline.Expired,
		},
	} {
		hold := timeline.New(history.History{Ops: c.ops}, "").Clients[0].Holds[0]
		assert.Equal(t, c.live, hold.Live, name)
		assert.Equal(t, c.stale, hold.Stale, name)
		assert.Equal(t, c.ending, hold.Ending, name)
	}
}

func TestStoryAndTimelineEndASessionAlike(t *testing.T) {
	const s = time.Second
	expire := func(at time.Duration) history.Op { return op("A", history.Expire, at, at, 0) }
	for name, c := range map[string]struct {
		ops []history.Op
		end time.Duration
	}{
		"the first of two": {[]history.Op{op("A", history.Acquire, 0, s, 0), expire(10 * s), expire(20 * s)}, 10 * s},
		"not one from before the grant": {
			[]history.Op{op("A", history.Acquire, 0, 11*s, 0), expire(10 * s), op("A", history.Renew, 12*s, 13*s, 0), expire(20 * s)},
			20 * s,
		},
		"before its lease ran out": {[]history.Op{op("A", history.Acquire, 0, s, 20*s), expire(10 * s)}, 10 * s},
	} {
		for _, outcome := range []history.Outcome{history.Done, history.No} {
			release := op("A", history.Release, 30*s, 31*s, 0)
			release.Outcome = outcome
			h := history.History{Ops: slices.Concat(c.ops, []history.Op{op("B", history.Acquire, 25*s, 26*s, 0), release})}
			result, err := checker.Check(t.Context(), h, checker.Options{})
			require.NoError(t, err)
			hold := timeline.New(h, "").Clients[0].Holds[0]
			assert.Equal(t, c.end, hold.Live[0].To, name)
			assert.Contains(t, result.Findings[0].Witness, hold.EndedBy, name)
			assert.Contains(t, result.Findings[0].Summary, fmt.Sprintf("Its session ended at %.1fs", c.end.Seconds()), name)
		}
	}
}

func TestAFaultStrikesEveryClientOfItsNode(t *testing.T) {
	ops := []history.Op{
		op("A1", history.Acquire, 1, 2, 0), op("A2", history.Acquire, 1, 2, 0), op("B", history.Acquire, 1, 2, 0),
		op("A", history.Fault, 3, 4, 0), op("", history.Fault, 3, 4, 0),
	}
	ops[0].Node, ops[1].Node = "A", "A"
	c := timeline.New(history.History{Ops: ops}, "")
	assert.Equal(t, [][]int{{3}, {3}, nil}, [][]int{c.Clients[0].Faults, c.Clients[1].Faults, c.Clients[2].Faults})
	assert.Equal(t, []int{4}, c.ServerFaults)
}

func TestMarksAgreeWithTheChecker(t *testing.T) {
	files, err := filepath.Glob("../../../testdata/histories/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		h, err := history.Decode(strings.NewReader(string(text)), history.DecodeOptions{})
		require.NoError(t, err)
		result, err := checker.Check(t.Context(), h, checker.Options{})
		require.NoError(t, err)
		c := timeline.New(h, h.Ops[0].Lock)
		assert.Equal(t, result.Verdicts[checker.Exclusion] == checker.Broken, len(c.Overlaps) > 0, file)
		if result.Verdicts[checker.Data] != checker.Broken {
			assert.Empty(t, c.Losses, file)
		}
		for _, f := range result.Findings {
			require.Equal(t, strings.Contains(f.Summary, "update was lost"), f.LostUpdate != nil, file)
			if f.LostUpdate != nil {
				assert.Contains(t, f.Summary, h.Ops[f.LostUpdate.Lost].Client+"'s update was lost", file)
				assert.Subset(t, f.Witness, []int{f.LostUpdate.Lost, f.LostUpdate.Over}, file)
			}
		}
	}
}

func TestALossIsDrawnOnlyWhereTheCheckerFindsOne(t *testing.T) {
	drawn := 0
	for seed := range uint64(3000) {
		h := oracle.Seeded(seed, 6, true).Accesses()
		if len(timeline.New(h, "").Losses) == 0 {
			continue
		}
		drawn++
		result, err := checker.Check(t.Context(), h, checker.Options{VerdictsOnly: true})
		require.NoError(t, err)
		require.Equal(t, checker.Broken, result.Verdicts[checker.Data], "seed %d", seed)
	}
	assert.Greater(t, drawn, 30)
}
