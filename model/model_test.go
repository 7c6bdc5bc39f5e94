package model_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
	"github.com/locksim/locksim/model"
)

var histories = flag.Uint64("histories", 3000, "how many random histories each model is tried on")

var models = map[string]struct {
	model  func(history.History) (porcupine.Model, []porcupine.Operation)
	oracle func(history.History) bool
	make   func(*oracle.Dice) history.History
	// overlapping lets the calls of one grant overlap, where the oracle allows it.
	overlapping bool
}{
	"exclusion": {model.Exclusion, oracle.Exclusion, (*oracle.Dice).Locks, false},
	"lease":     {model.Lease, oracle.Lease, (*oracle.Dice).Locks, true},
	"token":     {model.Token, oracle.Token, (*oracle.Dice).Locks, false},
	"joint":     {model.Joint, oracle.Joint, (*oracle.Dice).Locks, false},
	"data":      {model.Data, oracle.Data, (*oracle.Dice).Accesses, false},
	"notice":    {model.Notice, oracle.Notice, (*oracle.Dice).Tenures, false},
	"retention": {model.Retention, oracle.Retention, (*oracle.Dice).Tenures, false},
}

func TestModelsAgreeWithTheOracle(t *testing.T) {
	for name, m := range models {
		t.Run(name, func(t *testing.T) {
			agree := func(t require.TestingT, h history.History) bool {
				want := m.oracle(h)
				if porcupine.CheckOperations(m.model(h)) != want {
					var file strings.Builder
					require.NoError(t, history.Encode(&file, h))
					require.Failf(t, "the model and the oracle disagree", "oracle: %v\n%s", want, &file)
				}
				return want
			}
			seen := map[bool]uint64{}
			for seed := range *histories {
				seen[agree(t, m.make(oracle.Seeded(seed, 3, m.overlapping)))]++
			}
			assert.Greater(t, min(seen[true], seen[false]), *histories/100, "both verdicts must come up")
			oracle.Check(t, func(t *rapid.T) { agree(t, m.make(oracle.Drawn(t, 3, m.overlapping))) })
		})
	}
}

func TestOperationsPointBackAtTheHistory(t *testing.T) {
	h := history.History{Ops: []history.Op{
		{Client: "B", Kind: history.Acquire, Grant: "2", Call: 5, Return: 6, Outcome: history.OK, TTL: 10, Token: 2},
		{Client: "A", Kind: history.Acquire, Grant: "1", Call: 1, Return: 2, Outcome: history.OK, TTL: 3, Token: 1},
		{Client: "A", Kind: history.Write, Grant: "1", Call: 3, Return: 4, Outcome: history.Unknown, Value: 7},
	}}
	type view struct {
		index, row  int
		step, state string
	}
	for name, want := range map[string]view{
		"exclusion": {1, 0, "A starts believing", "believed held by A"},
		"lease":     {1, 0, "A acquire (token 1)", "held by A until 4ns"},
		"token":     {1, 0, "A acquire (token 1)", "last token 1"},
		"joint":     {1, 0, "A acquire (token 1)", "held by A until 4ns; last token 1"},
		"data":      {2, 0, "A write 7: unknown", "value 7"},
	} {
		m, ops := models[name].model(h)
		first := ops[0]
		ok, state := m.Step(m.Init(), first.Input, first.Output)
		require.True(t, ok, name)
		operation := m.DescribeOperation(first.Input, first.Output)
		assert.Equal(t, want, view{first.Output.(int), first.ClientId, operation, m.DescribeState(state)})
		assert.Nil(t, first.Metadata, "porcupine's page shows metadata as raw HTML")
	}
}
