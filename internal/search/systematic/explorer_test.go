package systematic

import (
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
