package schedule_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
	_ "github.com/locksim/locksim/protocols/etcd"
	_ "github.com/locksim/locksim/protocols/redis"
	"github.com/locksim/locksim/sim"
)

// The engine's switches pass over a kind that they do not know, which then never fires.
func TestTheEngineStrikesEveryKind(t *testing.T) {
	for _, kind := range schedule.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			// Both servers run in this process. Only etcd can restart or fail over, and only SQLite's clock can jump.
			lock := "sqlite-row"
			if schedule.StrikesServer(kind) && kind != schedule.Jump {
				lock = "etcd-cas"
			}
			s := schedule.Schedule{TTL: 5 * time.Second, Faults: []schedule.Fault{{Kind: kind, Client: "B"}}}
			if kind == schedule.Evict {
				lock, s.ServerConfig = "redis-nx", []string{"maxmemory 10mb\nmaxmemory-policy allkeys-lru"}
			}
			h, err := sim.Run(t.Context(), recipetest.Named(t, lock).Protocol, s)
			require.NoError(t, err)
			fired := slices.ContainsFunc(h.Ops, func(op history.Op) bool { return op.Fault == string(kind) })
			assert.True(t, fired, "%s did not fire on %s: does internal/engine have a case for it?", kind, lock)
		})
	}
}
