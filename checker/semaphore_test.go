package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

// The sweeps, porcupine on the models, and the oracle each decide the same histories.
func TestAllAgreeOnSemaphores(t *testing.T) {
	type definition = func(history.History) bool
	for name, c := range map[string]struct {
		make        func(*oracle.Dice) history.History
		count       uint64
		definitions map[checker.Property]definition
	}{
		"locks": {(*oracle.Dice).Locks, *histories / 6, map[checker.Property]definition{
			checker.Exclusion: oracle.Exclusion, checker.Lease: oracle.Lease, checker.Token: oracle.Token,
		}},
		"tenures":   {(*oracle.Dice).Tenures, *histories / 12, map[checker.Property]definition{checker.Notice: oracle.Notice, checker.Retention: oracle.Retention}},
		"handovers": {(*oracle.Dice).Handovers, *histories / 12, map[checker.Property]definition{checker.Handover: oracle.Reading{}.Handover}},
	} {
		t.Run(name, func(t *testing.T) {
			kept, broken := map[checker.Property]int{}, map[checker.Property]int{}
			for seed := range c.count {
				overlapping := name == "locks" && seed%3 == 0 // which the oracle cannot judge
				h := oracle.Semaphore(c.make(oracle.Seeded(seed, 6, overlapping)), 2+int(seed%5/4))
				r := check(t, h)
				agree(t, r, h)
				for p, holds := range c.definitions {
					if !overlapping && holds(h) == (r.Verdicts[p] == checker.Broken) {
						require.Failf(t, "the checker and the oracle disagree", "%s is %s\n%s", p, r.Verdicts[p], encoded(h))
					}
					if r.Verdicts[p] == checker.OK {
						kept[p]++
					}
				}
				for _, f := range r.Findings {
					forWantOfAPermit := len(f.Acquires) > 2
					if forWantOfAPermit || f.Property == checker.Token || f.Property == checker.Handover {
						broken[f.Property]++
					}
				}
			}
			t.Log(kept, broken)
			for p := range c.definitions {
				assert.GreaterOrEqual(t, min(kept[p], broken[p]), 3, "both verdicts on %s must come up", p)
			}
		})
	}
}
