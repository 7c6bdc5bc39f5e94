package etcd

import (
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/version"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver"

	"github.com/locksim/locksim/sim"
)

func TestAWatchLetsSimulatedTimePass(t *testing.T) {
	require.True(t, foundWatchChannel, "clientv3.valCtxCh is gone: see what a watch stream's context now waits on")
	withClient(t, false, func(n *sim.Node, c *clientv3.Client) error {
		events := c.Watch(n.Context(), "key")
		time.Sleep(time.Second)
		_, err := c.Put(n.Context(), "key", "value")
		assert.Len(t, (<-events).Events, 1)
		return err
	})
}

func TestLeasesOfOneTickAreRevokedInOrder(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		withClient(t, cluster, func(n *sim.Node, c *clientv3.Client) error {
			time.Sleep(100 * time.Millisecond) // the next tick of the lessor is then far off
			var want, got []string
			var leases []clientv3.LeaseID
			for i := range 20 {
				lease, err := c.Grant(n.Context(), 2)
				if err != nil {
					return err
				}
				want, leases = append(want, fmt.Sprint("key", i)), append(leases, lease.ID)
				if _, err := c.Put(n.Context(), want[i], "", clientv3.WithLease(lease.ID)); err != nil {
					return err
				}
			}
			// The first now runs out last, so etcd's own order is not that of the ids.
			if _, err := c.KeepAliveOnce(n.Context(), leases[0]); err != nil {
				return err
			}
			for watch := c.Watch(n.Context(), "key", clientv3.WithPrefix()); len(got) < len(want); {
				for _, event := range (<-watch).Events {
					got = append(got, string(event.Kv.Key))
				}
			}
			assert.Equal(t, want, got, "the lessor no longer hands expired leases to the server through expiredC")
			return nil
		})
	})
}

func TestAStalledLeaderStillBelievesThatItLeads(t *testing.T) {
	c := prepareCluster(t)
	synctest.Test(t, func(t *testing.T) {
		env := &directEnv{t: t}
		defer func() { assert.NoError(t, c.Finish()) }()
		require.NoError(t, c.Begin(env), "the members' peer traffic is no longer diverted")
		stalled := c.leader()
		time.AfterFunc(9*time.Second, func() {
			assert.NotSame(t, stalled, c.leader())
			assert.True(t, stalled.process.Load().leads(), "stopping the raft node's ticker no longer stops its clock")
		})
		require.NoError(t, c.Stall(10*time.Second))
		assert.NoError(t, c.awaitHealthy(c.formLimit()))
	})
}

func TestAFieldThatHasChangedIsNamed(t *testing.T) {
	type inner struct{ count int }
	root := reflect.ValueOf(&struct{ part any }{&inner{7}})
	var count *int
	require.NoError(t, find(&count, root, "part", "count"))
	assert.Equal(t, 7, *count)
	require.EqualError(t, find(&count, root, "part", "total"), "it has no field [part total]")
	var text *string
	assert.EqualError(t, find(&text, root, "part", "count"), "its field [part count] is a int, not a string")
}

func TestAClientWithNoWatchChannelStopsTheCaseAndNamesTheRelease(t *testing.T) {
	found, once := foundWatchChannel, configureOnce
	defer func() { foundWatchChannel, configureOnce = found, once }()
	foundWatchChannel, configureOnce = false, configure
	_, err := sim.Run(t.Context(), sessionProtocol(), sim.Schedule{})
	assert.ErrorContains(t, err, "cannot drive etcd "+version.Version+" (clientv3 has no valCtxCh)")
}

func TestAServerThatCannotBeReachedIntoNamesItsRelease(t *testing.T) {
	// A server that was never started has no lessor to look into.
	_, err := reachInto(&etcdserver.EtcdServer{})
	require.ErrorContains(t, err, "cannot drive etcd "+version.Version)
	assert.ErrorContains(t, err, "it has no field [lessor mu]")
}
