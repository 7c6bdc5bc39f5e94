package postgres_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

func TestTimeIsSimulated(t *testing.T) {
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		db := sqltest.Open(t, n, postgres.DriverName, postgres.DSN(n))
		const now = `SELECT to_char(now(), 'YYYY-MM-DD HH24:MI:SS')`
		assert.Equal(t, "2036-01-01 00:00:00", sqltest.Value[string](t, db, now))
		sqltest.Takes(t, 41*time.Second, func() { sqltest.Exec(t, db, `SELECT pg_sleep(41)`) })
		assert.Equal(t, "2036-01-01 00:00:41", sqltest.Value[string](t, db, now))
	})
}

func TestWaitsEndOnSimulatedTime(t *testing.T) {
	const lock = `SELECT pg_advisory_lock(1)`
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		db := postgres.DB(n)
		a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
		sqltest.Exec(t, a, lock)

		sqltest.Exec(t, b, `SET lock_timeout = '7s'`)
		sqltest.Takes(t, 7*time.Second, func() { sqltest.Fails(t, b, lock, "lock timeout") })
		sqltest.Exec(t, b, `RESET ALL; SET statement_timeout = '2500ms'`)
		sqltest.Takes(t, 2500*time.Millisecond, func() { sqltest.Fails(t, b, lock, "statement timeout") })
		sqltest.Exec(t, b, `RESET ALL`)

		sqltest.Later(t, 5*time.Second, a, `SELECT pg_advisory_unlock(1)`)
		sqltest.Takes(t, 5*time.Second, func() { sqltest.Exec(t, b, lock) })

		sqltest.Exec(t, b, `SET idle_session_timeout = '9s'`)
		sqltest.Takes(t, 9*time.Second, func() { sqltest.Exec(t, a, lock) })

		sqltest.Exec(t, a, `SET idle_in_transaction_session_timeout = '4s'; BEGIN`)
		sqltest.Takes(t, 4*time.Second, func() { sqltest.Exec(t, db, lock) })
	})
}

func TestADeadlockIsFoundOnSimulatedTime(t *testing.T) {
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		db := postgres.DB(n)
		a, b := sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)
		sqltest.Exec(t, a, `BEGIN; SELECT pg_advisory_xact_lock(1)`)
		sqltest.Exec(t, b, `BEGIN; SELECT pg_advisory_xact_lock(2)`)
		sqltest.Later(t, time.Second/2, b, `SELECT pg_advisory_xact_lock(1)`)
		sqltest.Takes(t, time.Second, func() { sqltest.Fails(t, a, `SELECT pg_advisory_xact_lock(2)`, "deadlock detected") })
		time.Sleep(time.Second)
	})
}

func TestOneSessionWakesAnother(t *testing.T) {
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		ctx, db := n.Context(), postgres.DB(n)
		conn, err := pgx.ConnectConfig(ctx, postgres.Config(n))
		require.NoError(t, err)
		defer conn.Close(context.Background())

		time.AfterFunc(3*time.Second, func() { assert.NoError(t, conn.PgConn().CancelRequest(ctx)) })
		sqltest.Takes(t, 3*time.Second, func() { _, err = conn.Exec(ctx, `SELECT pg_sleep(60)`) })
		require.ErrorContains(t, err, "user request")

		_, err = conn.Exec(ctx, `LISTEN news`)
		require.NoError(t, err)
		sqltest.Later(t, 2*time.Second, db, `NOTIFY news`)
		sqltest.Takes(t, 2*time.Second, func() { _, err = conn.WaitForNotification(ctx) })
		require.NoError(t, err)

		sqltest.Later(t, time.Second, db, fmt.Sprintf(`SELECT pg_terminate_backend(%d)`, conn.PgConn().PID()))
		sqltest.Takes(t, time.Second, func() { _, err = conn.WaitForNotification(ctx) })
		require.ErrorContains(t, err, "administrator command")
		time.Sleep(time.Second)
	})
}

// Everyone who waits to insert a key wakes when its holder rolls back.
func TestSessionsThatWakeTogetherDoNotRace(t *testing.T) {
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		db := postgres.DB(n)
		holder := sqltest.Conn(t, n, db)
		rivals := []sqltest.Runner{sqltest.Conn(t, n, db), sqltest.Conn(t, n, db), sqltest.Conn(t, n, db)}
		sqltest.Exec(t, holder, `CREATE TABLE t (key int PRIMARY KEY, rival int)`)
		for key := range 30 {
			sqltest.Exec(t, holder, fmt.Sprintf(`BEGIN; INSERT INTO t VALUES (%d)`, key))
			var done sync.WaitGroup
			for i, rival := range rivals {
				done.Go(func() {
					sqltest.Exec(t, rival, fmt.Sprintf(`INSERT INTO t VALUES (%d, %d) ON CONFLICT DO NOTHING`, key, i))
				})
			}
			time.Sleep(100 * time.Millisecond)
			sqltest.Exec(t, holder, `ROLLBACK`)
			done.Wait()
		}
		assert.Equal(t, 30, sqltest.Value[int](t, holder, `SELECT count(*) FROM t WHERE rival = 0`))
	})
}

func TestMessagesLargerThanASocketsBuffer(t *testing.T) {
	sqltest.During(t, postgres.Server(), func(n *sim.Node) {
		text := strings.Repeat("locksim", 300_000)
		echoed := sqltest.Value[string](t, postgres.DB(n), `SELECT $1::text`, text)
		assert.Equal(t, sha256.Sum256([]byte(text)), sha256.Sum256([]byte(echoed)))
	})
}

func TestEachCaseStartsAfresh(t *testing.T) {
	for range 2 {
		sqltest.During(t, postgres.Server(), func(n *sim.Node) {
			db := postgres.DB(n)
			assert.Equal(t, "0", sqltest.Value[string](t, db, `SHOW lock_timeout`))
			assert.True(t, sqltest.Value[bool](t, db, `SELECT pg_try_advisory_lock(1)`))
			sqltest.Exec(t, db, `
				CREATE SCHEMA app; CREATE TABLE app.t (); CREATE SEQUENCE s; CREATE TYPE mood AS ENUM ();
				CREATE EXTENSION pgcrypto; SELECT lo_create(7); ALTER ROLE locksim SET lock_timeout = 5;
				ALTER DATABASE postgres SET lock_timeout = 6; ALTER ROLE locksim IN DATABASE postgres SET lock_timeout = 7`)
			assert.Equal(t, 1, sqltest.Value[int](t, db, `SELECT nextval('s')`))
			// This is still running when the case ends.
			go func() { _, _ = db.Exec(`SELECT pg_sleep(3600)`) }()
			time.Sleep(time.Second)
		})
	}
}

func TestAPlainURLWorksOnTheWallClock(t *testing.T) {
	for range 2 {
		sqltest.During(t, postgres.Server(), func(n *sim.Node) {
			db := sqltest.Open(t, n, postgres.DriverName, "postgres://locksim@"+n.Addr(0)+"/postgres")
			assert.WithinDuration(t, time.Now(), sqltest.Value[time.Time](t, db, `SELECT now()`), time.Minute)
			// This still has its table locked when the case ends.
			sqltest.Exec(t, db, `CREATE TABLE t ()`)
			go func() { _, _ = db.Exec(`BEGIN; LOCK t; SELECT pg_sleep(3600)`) }()
			time.Sleep(100 * time.Millisecond)
		}, sim.WallClock())
	}
}
