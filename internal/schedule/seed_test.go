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
			schedule.Jump: {0, 3}, schedule.Stall: {1}, schedule.Restart: {2}, schedule.Failover: {4},
		},
	}
	file := func(space schedule.Space, seed int) []byte {
		return seedfile.Encode(seedfile.File{Schedule: space.Generator().Example(seed)})
	}
	assert.Equal(t, `version: 2
seed: 830782
clients: 2
locks: [jobs, jobs/1]
cluster: true
ttl: 30s
rounds: 8
work: 6s
think: 3s
together: true
renew: false
reenter: true
linger: true
on-error: reuse
faults:
  - {kind: pause, client: B, at: after-grant, for: 45s}
  - {kind: pause, client: A, at: waiting, round: 5, for: 75s}
  - {kind: pause, client: B, at: after-grant, round: 2, for: 33s}
`, string(file(quorum, 2)))

	// Many seeds are needed to reach the rarer draws.
	for want, space := range map[string]schedule.Space{
		"f852a86df1f19f74": quorum,
		"c7b5be1514bf5d4f": {Kinds: schedule.ClientKinds(), Servers: 1, Workers: 1, Workload: "inventory"},
		"adfd5db2246e240a": {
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
