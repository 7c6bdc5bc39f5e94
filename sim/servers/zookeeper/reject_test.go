package zookeeper_test

import (
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

func TestABusyServerThrottlesRequestsAndKeepsTheSession(t *testing.T) {
	const throttledOp = "-127"
	for _, cluster := range []bool{false, true} {
		rejection := recipetest.Rejection{Server: zookeeper.Server(), Mode: schedule.Busy, Cluster: cluster}
		text := rejection.Run(t, func(n *sim.Node) (during, after func()) {
			c, _, err := zookeeper.Client(n)
			require.NoError(t, err)
			_, err = c.Create("/kept", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
			require.NoError(t, err)
			during = func() {
				_, err := c.Create("/new", nil, 0, zk.WorldACL(zk.PermAll))
				require.ErrorContains(t, err, throttledOp)
				require.ErrorContains(t, c.Delete("/kept", -1), throttledOp)
				_, _, err = c.Children("/")
				require.ErrorContains(t, err, throttledOp)
			}
			after = func() {
				children, _, err := c.Children("/")
				require.NoError(t, err)
				assert.ElementsMatch(t, []string{"kept", "zookeeper"}, children)
			}
			return during, after
		})
		assert.Equal(t, "zookeeper rejected A's requests with THROTTLEDOP", text)
	}
}
