package etcd

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

func liveObjects() int {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&memory)
	return int(memory.HeapObjects)
}

// In a minute the members exchange about 3,000 messages, or redial a dead one 2,400 times.
func TestMemoryDoesNotGrowWithAFaultsLength(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.Pause, Client: "A"}, {Kind: sim.Failover, Mode: "kill"}} {
		t.Run(string(fault.Kind), func(t *testing.T) {
			var growth int
			p := sessionProtocol()
			p.Setup = func(*sim.Node) error {
				time.AfterFunc(time.Minute, func() {
					before := liveObjects()
					time.Sleep(time.Minute)
					growth = liveObjects() - before
				})
				return nil
			}
			fault.For = 130 * time.Second
			s := sim.Schedule{Cluster: true, TTL: 2 * time.Second, Faults: []sim.Fault{fault}}
			outcome, err := engine.Run(t.Context(), recipe.Lower(p).Protocol, s, engine.Options{Trace: true})
			require.NoError(t, err)
			require.Len(t, outcome.Fired, 1)
			assert.NotEmpty(t, outcome.Trace.Messages)
			assert.Less(t, growth, 1500)
		})
	}
}
