package protocols_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// A write that is held up lands after its holder has released the lock. No lock
// can stop it, and a short search seldom draws it.
func TestOnlyAFenceStopsALateWrite(t *testing.T) {
	delay := sim.Fault{Kind: sim.Delay, Client: "A", At: "write", For: 45 * time.Second}
	late := seedfile.File{Schedule: sim.Schedule{Faults: []sim.Fault{delay}}}
	for _, r := range recipe.All() {
		if r.Class != recipe.Sound || r.Permits > 1 { // a semaphore's holders do not write
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			c := recipetest.Replay(t, r.Protocol, late)
			fenced := r.Fence != sim.Unfenced
			data := checker.Broken
			if fenced {
				data = checker.OK
			}
			assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Exclusion])
			assert.Equal(t, data, c.Check.Verdicts[checker.Data])
			assert.Equal(t, fenced, recipe.Lower(r.Protocol).Promised(checker.Data, c.Fired))
		})
	}
}
