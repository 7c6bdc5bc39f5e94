package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

const adapter = "python3 ../internal/process/client/testdata/adapter.py"

func TestCheckTakesALockInAnotherProcess(t *testing.T) {
	p := sim.Exec(adapter, redis.Server())
	setUps := 0
	p.Setup = func(n *sim.Node) error {
		setUps++
		return redis.Client(n).Ping(n.Context()).Err()
	}
	sim.Check(t, p, sim.Faults(sim.Crash), sim.Cases(12), sim.Seed(1))
	assert.GreaterOrEqual(t, setUps, 12)
}

func TestExecFillsInWhatTheAdapterDeclares(t *testing.T) {
	p := sim.Exec(adapter+` 'declare={"lease":"session","ttl":1500,"fence":"tokens","workers":3,"promises":{"deadline":[]}}'`, redis.Server())
	assert.Equal(t, []any{"exec:plain", sim.Session, 1500 * time.Millisecond, sim.FenceTokens, 3}, []any{p.Name, p.Lease, p.TTL, p.Fence, p.Workers})
	assert.Equal(t, sim.Promises{checker.Deadline: {}}, p.Promises)

	p.Open = func(*sim.Node) (sim.Lock, error) { return nil, nil }
	_, err := sim.Run(t.Context(), p, sim.Schedule{})
	require.ErrorContains(t, err, "neither Open nor ShareHandle")
	_, err = sim.Run(t.Context(), sim.Exec("exit 4", redis.Server()), sim.Schedule{})
	require.ErrorContains(t, err, "exit status 4")
}
