package checker_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
	"github.com/locksim/locksim/model"
)

var services = map[string]oracle.Service{
	"try":       {},
	"blocking":  {Blocking: true},
	"data":      {Blocking: true, Data: true},
	"sessions":  {Blocking: true, Sessions: true},
	"reentrant": {Blocking: true, Reentrant: true, Data: true},
	// Tied stamps take re-entrant holds away from the sweep, and to porcupine.
	"coarse": {Blocking: true, Reentrant: true, Data: true, Coarse: 100 * time.Microsecond},
}

func TestLongHistoriesAreDecided(t *testing.T) {
	for name, s := range services {
		t.Run(name, func(t *testing.T) {
			s.Ops, s.Clients, s.Unknown = 20_000, 50, 100
			h := s.History()
			r := check(t, h)
			assert.Empty(t, r.Findings)
			assert.Greater(t, r.Grants, 500)
			for _, p := range []checker.Property{checker.Exclusion, checker.Lease, checker.Token} {
				assert.Equal(t, checker.OK, r.Verdicts[p], p)
			}
			if s.Data {
				assert.Equal(t, checker.OK, r.Verdicts[checker.Data])
			}

			r = check(t, oracle.Spoil(h))
			assert.Equal(t, checker.Broken, r.Verdicts[checker.Lease])
			assert.Equal(t, s.Data, r.Verdicts[checker.Data] == checker.Broken)
			for _, f := range r.Findings {
				assert.Contains(t, f.Summary, "intruder")
			}
		})
	}
}

func TestLongHistoriesOfRenewedHoldsAreDecided(t *testing.T) {
	h := oracle.Shifts(20_000)
	kept, spoilt := check(t, h), check(t, oracle.SpoilShifts(h))
	for _, p := range []checker.Property{checker.Notice, checker.Retention, checker.Handover} {
		assert.Equal(t, checker.OK, kept.Verdicts[p], p)
		assert.Equal(t, checker.Broken, spoilt.Verdicts[p], p)
	}
}

// Long histories have many cut points, which the small random ones seldom do.
func TestPiecesAgreeWithPorcupine(t *testing.T) {
	for seed := range *histories / 40 {
		s := oracle.Service{
			Seed: seed, Ops: 40, Clients: 3, Unknown: 2, Data: true, Reentrant: true,
			Blocking: seed&1 == 0, Sessions: seed&2 == 0, Coarse: 300 * time.Microsecond,
		}
		h := oracle.Nudge(s.History(), seed)
		if h.Validate() == nil {
			agree(t, check(t, h), h)
		}
	}
}

// hard has one value written many times at once, which only a search can decide.
func hard(writers int) history.History {
	var h history.History
	for i := range writers {
		name := strconv.Itoa(i)
		h.Ops = append(h.Ops, history.Op{Client: name, Grant: name, Kind: history.Write, Return: 10, Outcome: history.OK, Value: 1})
	}
	h.Ops = append(h.Ops, history.Op{Client: "R", Kind: history.Read, Call: 11, Return: 12, Outcome: history.OK})
	return h
}

func TestALimitGivesUnknown(t *testing.T) {
	assert.Equal(t, checker.Broken, check(t, hard(8)).Verdicts[checker.Data])
	for name, opts := range map[string]checker.Options{"steps": {MaxSteps: 100}, "memory": {MaxMemory: 20_000}} {
		r, err := checker.Check(t.Context(), hard(8), opts)
		require.NoError(t, err)
		assert.Equal(t, checker.Unknown, r.Verdicts[checker.Data], name)
		assert.Empty(t, r.Findings, name)
	}
	assert.Equal(t, checker.Unknown, check(t, hard(60)).Verdicts[checker.Data], "the default limits")
}

func TestAnUndecidedLeaseLeavesTokenUndecided(t *testing.T) {
	s := services["coarse"]
	s.Ops, s.Clients = 500, 3
	r, err := checker.Check(t.Context(), s.History(), checker.Options{MaxSteps: 1})
	require.NoError(t, err)
	assert.Equal(t, checker.OK, r.Verdicts[checker.Exclusion])
	assert.Equal(t, checker.Unknown, r.Verdicts[checker.Lease])
	assert.Equal(t, checker.Unknown, r.Verdicts[checker.Token])
}

func TestAnEndedContextGivesUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := checker.Check(ctx, oracle.Service{Ops: 50, Clients: 2, Data: true}.History(), checker.Options{})
	require.NoError(t, err)
	for _, p := range checker.Properties() {
		assert.Equal(t, checker.Unknown, r.Verdicts[p], p)
	}

	ctx, cancel = context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	r, err = checker.Check(ctx, hard(60), checker.Options{MaxSteps: 1 << 60, MaxMemory: 1 << 60})
	require.NoError(t, err)
	assert.Equal(t, checker.Unknown, r.Verdicts[checker.Data])
}

func benchmarkCheck(b *testing.B, h history.History, opts checker.Options) {
	b.ReportAllocs()
	for b.Loop() {
		r, err := checker.Check(b.Context(), h, opts)
		if err != nil || r.Verdicts[checker.Lease] == checker.Unknown {
			b.Fatal(r, err)
		}
	}
}

// BenchmarkCase checks a history of the size that the search does for each case.
func BenchmarkCase(b *testing.B) {
	for name, sessions := range map[string]bool{"timed": false, "sessions": true} {
		h := oracle.Service{Ops: 260, Clients: 12, Unknown: 20, Blocking: true, Data: true, Sessions: sessions}.History()
		b.Run(name+"/valid", func(b *testing.B) { benchmarkCheck(b, h, checker.Options{VerdictsOnly: true}) })
		b.Run(name+"/broken", func(b *testing.B) { benchmarkCheck(b, oracle.Spoil(h), checker.Options{VerdictsOnly: true}) })
	}
}

// BenchmarkAgainstPorcupine has few clients and no unknown outcome, so that plain
// porcupine finishes. It decides the lease alone, and the checker every property.
func BenchmarkAgainstPorcupine(b *testing.B) {
	h := oracle.Service{Ops: 100_000, Clients: 3}.History()
	b.Run("checker", func(b *testing.B) { benchmarkCheck(b, h, checker.Options{}) })
	b.Run("porcupine", func(b *testing.B) {
		b.ReportAllocs()
		m, ops := model.Lease(h)
		for b.Loop() {
			if !porcupine.CheckOperations(m, ops) {
				b.Fatal("the history is valid")
			}
		}
	})
}

// BenchmarkShifts checks long histories with checks, renewed holds, faults and calls that never return.
func BenchmarkShifts(b *testing.B) {
	for _, ops := range []int{250_000, 1_000_000} {
		h := oracle.Shifts(ops)
		b.Run(strconv.Itoa(ops)+"/valid", func(b *testing.B) { benchmarkCheck(b, h, checker.Options{}) })
		h = oracle.SpoilShifts(h)
		b.Run(strconv.Itoa(ops)+"/broken", func(b *testing.B) { benchmarkCheck(b, h, checker.Options{}) })
	}
}
