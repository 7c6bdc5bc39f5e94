package schedule_test

import (
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// A search's seed stands for its schedules only while the generator makes the same
// draws, and rapid's Generator.Example gives the same bits, which rapid does not promise.
// A new kind of fault changes the draws too, so it needs new values here and a line in the changelog.
func TestASeedKeepsItsSchedule(t *testing.T) {
	quorum := schedule.Space{
		Kinds: schedule.Kinds(), Promised: [][]schedule.Kind{{}, schedule.ClientKinds()}, Servers: 5, Workers: 3,
		Targets: map[schedule.Kind][]int{
			schedule.Compact: {0}, schedule.Jump: {0, 3}, schedule.Stall: {1}, schedule.Restart: {2}, schedule.Failover: {4},
		},
	}
	file := func(space schedule.Space, seed int) []byte {
		return seedfile.Encode(seedfile.File{Schedule: space.Generator().Example(seed)})
	}
	assert.Equal(t, `version: 2
seed: 830782
clients: 2
cluster: true
ttl: 30s
rounds: 8
work: 600ms
think: 1.5s
patience: 30s
renew: false
reenter: true
shared: true
on-wake: reenter
faults:
  - {kind: partition, client: B, at: before-write, for: 33s, mode: reply}
  - {kind: skew, client: A, at: start, drift: 1}
  - {kind: partition, client: B, at: release, round: 2, message: 2, for: 45s, mode: refuse, servers: [1]}
`, string(file(quorum, 2)))

	// Many seeds are needed to reach the rarer draws.
	for want, space := range map[string]schedule.Space{
		"202d3a5d22eb389c": quorum,
		"c0f76e1952796fa9": {Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1, Workload: "inventory"},
		"84beba69d61fac21": {
			Kinds: []schedule.Kind{schedule.Delay, schedule.Reset}, Servers: 1, Workers: 1, Short: true, Workload: "upload",
		},
	} {
		sum := sha256.New()
		for seed := range 500 {
			sum.Write(file(space, seed))
		}
		assert.Equal(t, want, hex.EncodeToString(sum.Sum(nil)[:8]), "%+v", space)
	}
}
