package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/cli/matrix"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

func lockOn(server sim.Server) search.Protocol {
	return bridge.Lower(sim.Protocol{Name: "p", Servers: []sim.Server{server}, Open: func(*sim.Node) (sim.Lock, error) { return nil, nil }})
}

// A worker process finds a protocol by its name, and so would run the code's deployment under the flags' name.
func TestAFlagDoesNotReplaceWhatTheCodeSets(t *testing.T) {
	settings := func(config string) deployment {
		return deployment{configs: []string{config}, sources: []string{"a.conf"}}
	}
	configured := lockOn(sim.Configure(redis.Server(), "timeout 5"))

	_, err := deployment{topology: "cluster"}.on(lockOn(redis.Sentinel()))
	require.ErrorIs(t, err, errOwnDeployment)
	_, err = settings("timeout 6").on(configured)
	require.ErrorIs(t, err, errOwnDeployment)
	_, err = deployAsShards(configured, campaign.Terms{})
	require.ErrorContains(t, err, "settings that its shards did not have")

	_, err = settings("# the same\ntimeout 5\n").on(configured)
	require.NoError(t, err)
	both, err := deployment{topology: "Sentinel"}.on(configured)
	require.NoError(t, err)
	topology, configs := both.Deployment()
	assert.Equal(t, "sentinel", topology)
	assert.Equal(t, []string{"timeout 5\n"}, configs)
}

func TestATopologyAddsFailoverToTheMatrix(t *testing.T) {
	plain, clustered := lockOn(redis.Server()), lockOn(redis.Cluster())
	assert.Equal(t, "none,client,reject,compact,jump", matrix.DefaultFaults([]search.Protocol{plain}))
	assert.Equal(t, "none,client,reject,compact,jump,failover", matrix.DefaultFaults([]search.Protocol{plain, clustered}))
}
