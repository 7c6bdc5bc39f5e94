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
// A new kind of fault changes the draws wherever it applies, so it needs new values here and a line in the changelog.
func TestASeedKeepsItsSchedule(t *testing.T) {
	quorum := schedule.Space{
		Kinds: schedule.Except(schedule.Kinds(), []schedule.Kind{schedule.Evict}), Promised: [][]schedule.Kind{{}, schedule.ClientKinds()}, Servers: 5, Workers: 3,
		Targets: map[schedule.Kind][]int{
			schedule.Compact: {0}, schedule.Jump: {0, 3}, schedule.Stall: {1}, schedule.Restart: {2}, schedule.Failover: {4},
		},
	}
	file := func(space schedule.Space, seed int) []byte {
		return seedfile.Encode(seedfile.File{Schedule: space.Generator().Example(seed)})
	}
	assert.Equal(t, `version: 2
seed: 830782
clients: 3
locks: [lock.b, lock]
ttl: 20s
rounds: 8
work: 10s
think: 1s
together: true
renew: false
reenter: true
linger: true
on-wake: reenter
faults:
  - {kind: skew, client: B, at: acquire, round: 3, message: 3, by: -30s}
  - {kind: partition, client: B, at: before-write, for: 24s, servers: [2]}
`, string(file(quorum, 2)))

	// Many seeds are needed to reach the rarer draws.
	for want, space := range map[string]schedule.Space{
		"0ac5653c11faf583": quorum,
		"4c1e74f415c6b47f": {Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1, Workload: "inventory"},
		"3819ba42dc3be914": {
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
