package checker_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
	"github.com/locksim/locksim/model"
)

var histories = flag.Uint64("histories", 12_000, "how many random histories each shortcut is tried on")

func encoded(h history.History) string {
	var b strings.Builder
	if err := history.Encode(&b, h); err != nil {
		return err.Error()
	}
	return b.String()
}

// agree holds the checker to porcupine on the unreduced models, and its findings
// to their contract.
func agree(t require.TestingT, r checker.Result, h history.History) {
	lease := porcupine.CheckOperations(model.Lease(h))
	token := porcupine.CheckOperations(model.Token(h))
	joint := false
	for _, name := range []string{"", "other"} {
		elsewhere := func(op history.Op) bool { return op.Lock != name && op.Kind != history.Expire }
		one := history.History{Ops: slices.DeleteFunc(slices.Clone(h.Ops), elsewhere)}
		if token && porcupine.CheckOperations(model.Lease(one)) && !porcupine.CheckOperations(model.Joint(one)) {
			joint = true
		}
	}
	for p, holds := range map[checker.Property]bool{
		checker.Exclusion: porcupine.CheckOperations(model.Exclusion(h)),
		checker.Lease:     lease,
		checker.Token:     token && !joint,
		checker.Data:      porcupine.CheckOperations(model.Data(h)),
		checker.Notice:    porcupine.CheckOperations(model.Notice(h)),
		checker.Retention: porcupine.CheckOperations(model.Retention(h)),
	} {
		v := r.Verdicts[p]
		if r.Doubts[p] == checker.Limit || holds == (v == checker.Broken) {
			require.Failf(t, "the checker and porcupine disagree", "%s: checker %s, porcupine %v\n%s", p, v, holds, encoded(h))
		}
	}
	for _, f := range r.Findings {
		require.Equal(t, joint && f.Property == checker.Token, f.Joint)
	}
	wellFormed(t, r, h)
}

// wellFormed holds the findings to their contract.
func wellFormed(t require.TestingT, r checker.Result, h history.History) {
	for _, f := range r.Findings {
		culpritCited := f.Culprit == -1 || slices.Contains(f.Witness, f.Culprit)
		kept := len(f.Witness) > 0 && f.From <= f.To && strings.HasSuffix(f.Summary, ".") && culpritCited &&
			slices.IsSortedFunc(f.Witness, func(a, b int) int { return int(h.Ops[a].Call - h.Ops[b].Call) }) &&
			!strings.Contains(f.Summary, "922337") && !strings.Contains(f.Summary, "  ")
		if !kept {
			require.Failf(t, "a finding breaks its contract", "%+v\n%s", f, encoded(h))
		}
	}
}

func check(t *testing.T, h history.History) checker.Result {
	t.Helper()
	r, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	return r
}

func TestShortcutsAgreeWithPorcupine(t *testing.T) {
	for name, c := range map[string]struct {
		make       func(*oracle.Dice) history.History
		count      uint64
		properties []checker.Property
	}{
		"locks":    {(*oracle.Dice).Locks, *histories, []checker.Property{checker.Exclusion, checker.Lease, checker.Token}},
		"accesses": {(*oracle.Dice).Accesses, *histories, []checker.Property{checker.Data}},
		"tenures":  {(*oracle.Dice).Tenures, *histories / 8, []checker.Property{checker.Notice, checker.Retention}},
	} {
		t.Run(name, func(t *testing.T) {
			seen := map[checker.Property]map[checker.Verdict]uint64{}
			for _, p := range c.properties {
				seen[p] = map[checker.Verdict]uint64{}
			}
			for seed := range c.count {
				h := c.make(oracle.Seeded(seed, 6, seed%2 == 0))
				r := check(t, h)
				agree(t, r, h)
				for _, p := range c.properties {
					seen[p][r.Verdicts[p]]++
				}
			}
			t.Log(seen)
			for _, p := range c.properties {
				assert.Greater(t, seen[p][checker.OK], c.count/25, "too few histories keep %s", p)
				assert.Greater(t, seen[p][checker.Broken], c.count/25, "too few histories break %s", p)
			}
		})
	}
}

func TestShortcutsAgreeOnDrawnHistories(t *testing.T) {
	oracle.Check(t, func(rt *rapid.T) {
		d := oracle.Drawn(rt, 6, true)
		for _, h := range []history.History{d.Locks(), d.Accesses(), d.Tenures(), d.Handovers()} {
			agree(rt, check(t, h), h)
		}
	})
}

func TestOrderOfLinesChangesNothing(t *testing.T) {
	for seed := range *histories / 8 {
		d := oracle.Seeded(seed, 6, true)
		for _, h := range []history.History{d.Locks(), d.Accesses(), d.Tenures(), d.Handovers()} {
			want := check(t, h)
			rand.New(rand.NewPCG(seed, 2)).Shuffle(len(h.Ops), func(i, j int) { h.Ops[i], h.Ops[j] = h.Ops[j], h.Ops[i] })
			require.Equal(t, want.Verdicts, check(t, h).Verdicts, encoded(h))
		}
	}
}
