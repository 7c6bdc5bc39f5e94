package postgres_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// A keepAliveChoice is the ways in which a client can choose its keep-alives.
type keepAliveChoice struct {
	setup      string            // run once, before any client connects
	parameters map[string]string // sent as a client connects
	statement  string            // run on each connection
}

func (c keepAliveChoice) open(n *sim.Node) *sql.DB {
	config := postgres.Config(n)
	config.RuntimeParams = c.parameters
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, c.statement)
		return err
	}))
	n.Cleanup(db.Close)
	return db
}

func (c keepAliveChoice) advisoryLock(t *testing.T) sim.Protocol {
	p := sqltest.SessionLock(t, postgres.Server(), func(ctx context.Context, n *sim.Node) (session int64, err error) {
		err = c.open(n).QueryRowContext(ctx, `SELECT pg_backend_pid() FROM pg_advisory_lock(1)`).Scan(&session)
		return session, err
	})
	p.Setup = func(n *sim.Node) error {
		_, err := postgres.DB(n).Exec(c.setup)
		return err
	}
	return p
}

func TestKeepAlivesFreeTheLockOfASilentCrash(t *testing.T) {
	const (
		short    = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;`
		defaults = 7200 + 9*75
	)
	parameters := map[string]string{"tcp_keepalives_idle": "20", "tcp_keepalives_count": "1"}
	options := map[string]string{"options": "-c tcp_keepalives_idle=5 --tcp-keepalives-interval=1"}
	for name, c := range map[string]struct {
		keepAliveChoice
		seconds float64
	}{
		"no setting": {keepAliveChoice{}, defaults},
		"SET":        {keepAliveChoice{statement: short}, 10 + 3*2},
		"set_config": {keepAliveChoice{statement: `SELECT set_config('tcp_keepalives_idle', '1min', false)`}, 60 + 9*75},
		"RESET":      {keepAliveChoice{statement: short + `RESET tcp_keepalives_count`}, 10 + 9*2},
		"RESET ALL":  {keepAliveChoice{statement: short + `RESET ALL`}, defaults},
		"SET LOCAL":  {keepAliveChoice{statement: `BEGIN; SET LOCAL tcp_keepalives_idle = 10; COMMIT`}, defaults},
		"parameters": {keepAliveChoice{parameters: parameters}, 20 + 75},
		"options":    {keepAliveChoice{parameters: options}, 5 + 9},
		"ALTER ROLE": {keepAliveChoice{setup: `ALTER ROLE locksim SET tcp_keepalives_idle = 30`}, 30 + 9*75},
		// It replaces the count, and is looked at when a probe is due.
		"tcp_user_timeout": {keepAliveChoice{statement: short + `SET tcp_user_timeout = '25s'`}, 26},
		// Linux refuses more than 127 probes, and PostgreSQL only logs that.
		"a count beyond Linux's limit": {keepAliveChoice{statement: short + `SET tcp_keepalives_count = 128`}, 10 + 3*2},
	} {
		t.Run(name, func(t *testing.T) {
			assert.InDelta(t, c.seconds, sqltest.SilentCrash(t, c.advisoryLock(t), time.Hour).Seconds(), 0.1)
		})
	}
}

func TestKeepAlivesFreeTheLockOnTheWallClock(t *testing.T) {
	choice := keepAliveChoice{
		statement: `SET tcp_keepalives_idle = 1; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 1`,
	}
	assert.Positive(t, sqltest.SilentCrash(t, choice.advisoryLock(t), 10*time.Second, sim.WallClock()))
}

func TestKeepAliveSettingsReadBack(t *testing.T) {
	const show = `SELECT string_agg(setting, ' ' ORDER BY name) FROM pg_settings WHERE name LIKE 'tcp\_%'`
	for _, clock := range [][]sim.Option{nil, {sim.WallClock()}} {
		sqltest.During(t, postgres.Server(), func(n *sim.Node) {
			conn := sqltest.Conn(t, n, postgres.DB(n))
			assert.Equal(t, "9 7200 75 0", sqltest.Value[string](t, conn, show))
			sqltest.Exec(t, conn, `SET tcp_keepalives_count = 1; SET tcp_keepalives_idle = 2`)
			sqltest.Exec(t, conn, `SET tcp_keepalives_interval = 3; SET tcp_user_timeout = 4000`)
			assert.Equal(t, "1 2 3 4000", sqltest.Value[string](t, conn, show))
			sqltest.Exec(t, conn, `RESET ALL`)
			assert.Equal(t, "9 7200 75 0", sqltest.Value[string](t, conn, show))
		}, clock...)
	}
}

func TestConnectTimeoutBoundsADialInAPartition(t *testing.T) {
	took, err := sqltest.DialInAPartition(t, postgres.Server(), func(n *sim.Node) error {
		config := postgres.Config(n)
		config.ConnectTimeout = 5 * time.Second
		_, err := pgx.ConnectConfig(context.Background(), config)
		return err
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.InDelta(t, 5, took.Seconds(), 0.01)
}
