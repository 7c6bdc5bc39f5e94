package etcd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
)

func TestEachModeRejectsWhatEtcdRejectsInThatState(t *testing.T) {
	for _, row := range []struct {
		mode     schedule.Mode
		cluster  bool
		put, del error
		code     string
	}{
		{schedule.Busy, false, rpctypes.ErrTooManyRequests, rpctypes.ErrTooManyRequests, `"too many requests"`},
		{schedule.OutOfMemory, true, rpctypes.ErrNoSpace, nil, `"database space exceeded"`},
	} {
		t.Run(string(row.mode), func(t *testing.T) {
			rejection := recipetest.Rejection{Server: etcd.Server(), Mode: row.mode, Cluster: row.cluster}
			text := rejection.Run(t, func(n *sim.Node) (during, after func()) {
				c, err := etcd.Client(n)
				require.NoError(t, err)
				ctx := n.Context()
				lease, err := c.Grant(ctx, 30)
				require.NoError(t, err)
				during = func() {
					_, err := c.Put(ctx, "new", "1")
					require.ErrorIs(t, err, row.put)
					_, err = c.Txn(ctx).Else(clientv3.OpPut("new", "1")).Commit()
					require.ErrorIs(t, err, row.put, "a put in either branch counts")
					_, err = c.Grant(ctx, 30)
					require.ErrorIs(t, err, row.put)
					_, err = c.Txn(ctx).Then(clientv3.OpDelete("new")).Commit()
					require.ErrorIs(t, err, row.del)
					_, err = c.Txn(ctx).Then(clientv3.OpGet("new")).Commit()
					require.NoError(t, err)
					_, err = c.KeepAliveOnce(ctx, lease.ID)
					require.NoError(t, err)
				}
				after = func() {
					put, err := c.Put(ctx, "new", "2", clientv3.WithLease(lease.ID))
					require.NoError(t, err)
					assert.EqualValues(t, 2, put.Header.Revision, "it is the first write")
				}
				return during, after
			})
			assert.Equal(t, "etcd rejected A's requests with "+row.code, text)
		})
	}
}
