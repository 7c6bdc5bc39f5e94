package engine_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/redis"
)

// assertReleased checks, on both clocks, that A's Release worked. The locks here have
// no expiry, so a Release that was sent on a dead connection leaves them stuck.
func assertReleased(t *testing.T, p sim.Protocol, s sim.Schedule) {
	t.Helper()
	s.Clients, s.TTL, s.OnError = 1, 4*time.Second, schedule.Idle
	for _, wall := range []bool{false, true} {
		c := recipetest.Replay(t, p, seedfile.File{Schedule: s, Wall: wall})
		assert.Len(t, c.Fired, len(s.Faults))
		assert.Empty(t, firstOp(t, c, "A", history.Release).Error)
		assert.Equal(t, checker.OK, c.Check.Verdicts[checker.Progress])
	}
}

func TestMySQLsDriverDiscardsAConnectionThatTheServerClosed(t *testing.T) {
	require.NoError(t, gomysql.SetLogger(&gomysql.NopLogger{}))
	p := sim.Protocol{
		Servers: []sim.Server{mysql.Server()},
		Setup: func(n *sim.Node) error {
			_, err := mysql.DB(n).Exec(`CREATE TABLE held (id INT PRIMARY KEY)`)
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			db, err := sql.Open(mysql.DriverName, mysql.DSN(n)+"?wait_timeout=1")
			if err != nil {
				return nil, err
			}
			n.Cleanup(db.Close)
			exec := func(ctx context.Context, statement string) error {
				_, err := db.ExecContext(ctx, statement)
				return err
			}
			return calls{
				func(ctx context.Context) (sim.Grant, error) {
					return sim.Grant{}, exec(ctx, `INSERT INTO held VALUES (1)`)
				},
				func(ctx context.Context) error { return exec(ctx, `DELETE FROM held`) },
			}, nil
		},
	}
	t.Run("while it worked", func(t *testing.T) { assertReleased(t, p, sim.Schedule{Work: 1500 * time.Millisecond}) })
	t.Run("while it was paused", func(t *testing.T) {
		pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "release", For: 1500 * time.Millisecond}
		assertReleased(t, p, sim.Schedule{Faults: []sim.Fault{pause}})
	})
}

func TestGoRedisDiscardsAConnectionThatWasReset(t *testing.T) {
	p := sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			options := redis.Options(n, 0)
			options.MaxRetries = -1
			client := goredis.NewClient(options)
			n.Cleanup(client.Close)
			return calls{
				func(ctx context.Context) (sim.Grant, error) {
					return sim.Grant{}, client.Do(ctx, "SET", "held", 1, "NX").Err()
				},
				func(ctx context.Context) error { return client.Del(ctx, "held").Err() },
			}, nil
		},
	}
	assertReleased(t, p, sim.Schedule{Faults: []sim.Fault{{Kind: sim.Reset, Mode: "now", Client: "A", At: "work"}}})
}
