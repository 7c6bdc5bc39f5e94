package mysql_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func TestOnlyMariaDBTakesALongName(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		isMariaDB := sqltest.IsMariaDB(t)
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			assert.True(t, sqltest.Value[bool](t, db, `SELECT GET_LOCK(?, 0)`, strings.Repeat("x", 64)))
			if isMariaDB {
				assert.True(t, sqltest.Value[bool](t, db, `SELECT GET_LOCK(REPEAT('x', 65), 0)`))
			} else {
				sqltest.Fails(t, db, `SELECT GET_LOCK(REPEAT('x', 65), 0)`, "should not exceed 64 characters")
			}
		})
	})
}

func TestOnlyMySQLWaitsOnATimeoutOfMinusOne(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		wait := sqltest.ByProduct(t, 0, 30*time.Second)
		want := sqltest.ByProduct(t, sql.NullBool{}, sql.NullBool{Bool: true, Valid: true})
		sqltest.During(t, mysql.Server(), func(n *sim.Node) {
			db := mysql.DB(n)
			holder := sqltest.Conn(t, n, db)
			sqltest.Exec(t, holder, `DO GET_LOCK('l', 0)`)
			sqltest.Later(t, 30*time.Second, holder, `DO RELEASE_LOCK('l')`)
			sqltest.Takes(t, wait, func() { assert.Equal(t, want, sqltest.Value[sql.NullBool](t, db, `SELECT GET_LOCK('l', -1)`)) })
			time.Sleep(31*time.Second - wait)
		})
	})
}

// A namedLock takes a lock by one statement, and trusts it unless it fails or selects 0.
type namedLock struct {
	conn *sql.Conn
	take string
}

func (l namedLock) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	var won sql.NullBool
	err = l.conn.QueryRowContext(ctx, `SELECT CONNECTION_ID(), `+l.take).Scan(&grant.Session, &won)
	if won.Valid && !won.Bool {
		return sim.Grant{}, sim.ErrBusy
	}
	return grant, err
}

func (l namedLock) Release(ctx context.Context) error {
	_, err := l.conn.ExecContext(ctx, `DO RELEASE_ALL_LOCKS()`)
	return err
}

// Each of these locks excludes on MySQL and not on MariaDB, so neither server can stand in for the other.
func TestAVerdictIsThatOfTheProductThatRan(t *testing.T) {
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		for name, statements := range map[string][2]string{
			"two spellings of a name": {`GET_LOCK('jobs', 99)`, `GET_LOCK('JOBS', 99)`},
			"a timeout of -1":         {`GET_LOCK('jobs', -1)`, `GET_LOCK('jobs', -1)`},
		} {
			t.Run(name, func(t *testing.T) {
				p := sim.Protocol{Name: t.Name(), Servers: []sim.Server{mysql.Server()}, Lease: sim.Session}
				p.Open = func(n *sim.Node) (sim.Lock, error) {
					take := statements[0]
					if n.Name() == "B" {
						take = statements[1]
					}
					return namedLock{sqltest.Conn(t, n, mysql.DB(n)), take}, nil
				}
				c := recipetest.Replay(t, p, seedfile.File{Schedule: sim.Schedule{Work: 5 * time.Second}})
				assert.Equal(t, sqltest.ByProduct(t, checker.Broken, checker.OK), c.Check.Verdicts[checker.Exclusion])
			})
		}
	})
}

func TestATraceSpellsANamedLockAsTheServerDoes(t *testing.T) {
	sqltest.OnMySQL(t, func(t *testing.T) {
		tr := script().Pair(t, func(a, b *sql.Conn) {
			sqltest.Exec(t, a, `DO GET_LOCK('Jobs', 0), GET_LOCK('other', 0)`)
			sqltest.Blocked(t, b, `DO GET_LOCK(UPPER('jobs'), 9)`, func() { sqltest.Exec(t, a, `DO RELEASE_LOCK('JOBS')`) })
		})
		require.Equal(t, []string{
			"created named lock 'jobs' of A1 by DO GET_LOCK('Jobs', 0), GET_LOCK('other', 0)",
			"created named lock 'other' of A1 by DO GET_LOCK('Jobs', 0), GET_LOCK('other', 0)",
			"created named lock 'jobs' of A2 (waiting) by DO GET_LOCK(UPPER('jobs'), 9)",
			"removed named lock 'jobs' of A1 by DO RELEASE_LOCK('JOBS')",
			"updated named lock 'jobs' of A2 by DO GET_LOCK(UPPER('jobs'), 9)",
		}, sqltest.Changes(t, tr))
	})
}
