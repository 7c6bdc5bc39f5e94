package systematic

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
)

func TestOnlyALockWithASharedModeGetsFaultsAmongReaders(t *testing.T) {
	for _, shares := range []bool{false, true} {
		e := New(schedule.Space{Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1}, 1, 1)
		programs, amongReaders := 0, 0
		for wave := e.Next(); wave != nil; wave = e.Next() {
			for _, c := range wave {
				if c.Depth == 0 {
					programs++
				} else if c.role == schedule.Readers {
					amongReaders++
				}
				r := sampleReading(c)
				r.Shares = shares
				e.Learn(c, r, false)
			}
		}
		assert.Equal(t, Level{Placements: programs, Known: true}, e.Plan().Levels[0])
		assert.Equal(t, shares, amongReaders > 0)
	}
}

func TestEachLengthOfAFaultMeetsTheServersFaultsAtARivalsRequests(t *testing.T) {
	space := schedule.Space{
		Kinds: []schedule.Kind{schedule.Pause, schedule.Compact, schedule.Reset}, Servers: 1, Workers: 1,
		Targets: map[schedule.Kind][]int{schedule.Compact: {0}},
	}
	e := New(space, 1, 2)
	moments := map[Moment]bool{}
	for wave := e.Next(); wave != nil; wave = e.Next() {
		for _, c := range wave {
			if c.Depth == 2 && c.Point.Kind == Query {
				assert.Equal(t, schedule.Compact, c.last().Kind, "a rival's own faults have been tried there")
				if c.parent.ends != nil {
					moments[c.parent.ends.Moment] = true
				}
			}
			if c.Scout {
				e.Learn(c, sampleReading(c), false)
			}
		}
	}
	assert.ElementsMatch(t, rules[0].moments, slices.Collect(maps.Keys(moments)))
}
