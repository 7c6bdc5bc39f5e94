package explain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/check/explain"
)

func op(client string, kind history.Kind, grant string, ttl time.Duration) history.Op {
	return history.Op{Client: client, Kind: kind, Grant: grant, TTL: ttl, Outcome: history.OK}
}

func TestAssumptions(t *testing.T) {
	full := []history.Op{
		op("A", history.Release, "a", 0),
		op("A", history.Write, "a", 0),
		op("A", history.Read, "a", 0),
		op("A", history.Acquire, "a", time.Second),
	}
	assert.Empty(t, explain.Assumptions(history.History{Ops: full}))

	for want, more := range map[string][]history.Op{
		`claims no lease has no end.*\(1 of 2 grants\)\.$`:   {op("B", history.Acquire, "b", 0), op("B", history.Stop, "b", 0)},
		`less than a millisecond.*\(1 of 2 grants\)\.$`:      {op("B", history.Acquire, "b", 30), op("B", history.Stop, "b", 0)},
		`no release and no stop.*\(1 of 2 grants\)\.$`:       {op("B", history.Acquire, "b", 1e9), op("B", history.Acquire, "b", 0)},
		`builds on its client's last read \(1 of 2 writes\)`: {op("B", history.Read, "", 0), op("B", history.Write, "b", 0)},
		`writes without reading.*\(1 of 2 writes\)\.$`:       {op("B", history.Write, "", 0)},
	} {
		got := explain.Assumptions(history.History{Assumed: []string{"First."}, Ops: append(more, full...)})
		if assert.Len(t, got, 2, want) {
			assert.Equal(t, "First.", got[0])
			assert.Regexp(t, want, got[1])
		}
	}
}

func BenchmarkAssumptions(b *testing.B) {
	var h history.History
	for n := range 250_000 {
		client, grant := fmt.Sprint(n%50), fmt.Sprint(n)
		for _, kind := range []history.Kind{history.Acquire, history.Read, history.Write, history.Release} {
			h.Ops = append(h.Ops, op(client, kind, grant, 0))
		}
	}
	for b.Loop() {
		explain.Assumptions(h)
	}
}
