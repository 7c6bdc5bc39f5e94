package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

var definitions = map[checker.Property]struct {
	make    func(*oracle.Dice) history.History
	holds   func(oracle.Reading, history.History) bool
	clauses []oracle.Clause
}{
	checker.Notice:    {(*oracle.Dice).Tenures, oracle.Reading.Notice, oracle.NoticeClauses},
	checker.Retention: {(*oracle.Dice).Tenures, oracle.Reading.Retention, oracle.RetentionClauses},
	checker.Handover:  {(*oracle.Dice).Handovers, oracle.Reading.Handover, oracle.HandoverClauses},
}

// sweepsAlone leaves porcupine too few steps to decide anything.
var sweepsAlone = checker.Options{MaxSteps: 1}

// Each clause of a definition must decide some verdicts, or the agreement would say nothing about it.
func TestTheCheckerAgreesWithTheOracle(t *testing.T) {
	const often = 3
	count := *histories / 2
	for p, d := range definitions {
		t.Run(string(p), func(t *testing.T) {
			seen, decisive := map[checker.Verdict]uint64{}, map[oracle.Clause]int{}
			for seed := range count {
				h := d.make(oracle.Seeded(seed, 2+int(seed%3), false))
				holds := d.holds(oracle.Reading{}, h)
				opts := sweepsAlone
				if seed%4 == 0 {
					opts = checker.Options{}
				}
				r, err := checker.Check(t.Context(), h, opts)
				require.NoError(t, err)
				wellFormed(t, r, h)
				verdict := r.Verdicts[p]
				if verdict == checker.Unknown || holds == (verdict == checker.Broken) {
					require.Failf(t, "the checker and the oracle disagree", "checker %s, oracle %v\n%s", verdict, holds, encoded(h))
				}
				seen[verdict]++
				for _, c := range d.clauses {
					if decisive[c] < often && d.holds(oracle.Reading{Without: c}, h) != holds {
						decisive[c]++
					}
				}
			}
			t.Log(seen)
			assert.Greater(t, min(seen[checker.OK], seen[checker.Broken]), count/25, "both verdicts must come up")
			for _, c := range d.clauses {
				assert.Equal(t, often, decisive[c], "too few verdicts rest on %q", c)
			}
		})
	}
}
