package systematic

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
)

func TestTheQueueTakesEachKindInTurnAndItsLowRanksFirst(t *testing.T) {
	q := queue{doublings: singleDoublings}
	const pause, crash = 0, 1
	for i := range 6 {
		q.push(stratumKey{kind: schedule.Pause}, placement{effect: pause, rank: int16(1 - i%2)})
	}
	for range 3 {
		q.push(stratumKey{kind: schedule.Crash}, placement{effect: crash})
	}
	var kinds, ranks []int16
	for q.length > 0 {
		p := q.pop()
		kinds, ranks = append(kinds, p.effect), append(ranks, p.rank)
	}
	assert.Equal(t, []int16{pause, crash, pause, crash, pause, crash, pause, pause, pause}, kinds)
	assert.Equal(t, []int16{0, 0, 0, 0, 0, 0, 1, 1, 1}, ranks)
}

func TestEveryKindAndModeHasARule(t *testing.T) {
	for _, kind := range schedule.Kinds() {
		var modes []schedule.Mode
		for _, r := range rules {
			if r.kind == kind {
				modes = append(modes, r.mode)
			}
		}
		assert.NotEmpty(t, modes, kind)
		if kind != schedule.Reject { // whose modes are its servers'
			assert.Subset(t, modes, schedule.Space{}.Modes(kind), kind)
		}
	}
}
