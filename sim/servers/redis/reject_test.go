package redis_test

import (
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// oneConnection returns a connection that sends no command twice.
func oneConnection(n *sim.Node) *goredis.Conn {
	options := redis.Options(n, 0)
	options.MaxRetries = -1
	client := goredis.NewClient(options)
	n.Cleanup(client.Close)
	return client.Conn()
}

func TestEachModeRejectsWhatRedisRejectsInThatState(t *testing.T) {
	for _, row := range []struct {
		mode                    schedule.Mode
		code                    string
		cluster, reads, deletes bool
	}{
		{mode: schedule.Busy, code: "BUSY"},
		{mode: schedule.ReadOnly, code: "NOREPLICAS", reads: true},
		{mode: schedule.ReadOnly, code: "NOREPLICAS", reads: true, cluster: true},
		{mode: schedule.OutOfMemory, code: "OOM", reads: true, deletes: true},
	} {
		t.Run(string(row.mode), func(t *testing.T) {
			rejection := recipetest.Rejection{Server: redis.Server(), Mode: row.mode, Cluster: row.cluster}
			text := rejection.Run(t, func(n *sim.Node) (during, after func()) {
				c, ctx := oneConnection(n), n.Context()
				require.NoError(t, c.MSet(ctx, "kept", 1, "deleted", 1).Err())
				during = func() {
					require.ErrorContains(t, c.Set(ctx, "new", 1, 0).Err(), row.code+" ")
					require.ErrorContains(t, c.Eval(ctx, `return redis.call('SET', 'new', 1)`, nil).Err(), row.code+" ")
					assert.Equal(t, row.reads, c.Get(ctx, "kept").Err() == nil)
					assert.Equal(t, row.deletes, c.Del(ctx, "deleted").Err() == nil)
					require.NoError(t, c.Do(ctx, "MULTI").Err())
					require.ErrorContains(t, c.Do(ctx, "SET", "new", 1).Err(), row.code+" ")
				}
				after = func() {
					require.ErrorContains(t, c.Do(ctx, "EXEC").Err(), "EXECABORT")
					assert.Equal(t, row.deletes, c.Exists(ctx, "deleted").Val() == 0)
					assert.True(t, c.SetNX(ctx, "new", 1, 0).Val())
				}
				return during, after
			})
			assert.Equal(t, "redis rejected A's requests with "+row.code, text)
		})
	}
}

func TestABusyServerDiscardsTheTransactionOfAnExec(t *testing.T) {
	recipetest.Rejection{Server: redis.Server(), Mode: schedule.Busy}.Run(t, func(n *sim.Node) (during, after func()) {
		c, ctx := oneConnection(n), n.Context()
		require.NoError(t, c.Do(ctx, "MULTI").Err())
		require.NoError(t, c.Do(ctx, "SET", "new", 1).Err())
		during = func() {
			require.ErrorContains(t, c.Do(ctx, "EXEC").Err(), "EXECABORT Transaction discarded because of: BUSY Redis is busy")
		}
		return during, func() { require.ErrorIs(t, c.Get(ctx, "new").Err(), goredis.Nil) }
	})
}

func TestARejectFiresOnlyIfRedisSaysNo(t *testing.T) {
	for script, fires := range map[string]bool{
		`return redis.call('EXISTS', 'new')`:    false,
		`redis.pcall('SET', 'new', 1) return 1`: true,
	} {
		text := recipetest.Rejection{Server: redis.Server(), Mode: schedule.ReadOnly}.Run(t, func(n *sim.Node) (during, after func()) {
			c := oneConnection(n)
			return func() { require.NoError(t, c.Eval(n.Context(), script, nil).Err()) }, func() {}
		})
		assert.Equal(t, fires, text != "", script)
	}
}
