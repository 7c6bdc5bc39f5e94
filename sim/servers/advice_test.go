package servers_test

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// A scriptedLock runs its statements on a new connection for each hold.
type scriptedLock struct {
	node       *sim.Node
	db         *sql.DB
	take, free []string
	conn       *sql.Conn
}

func (l *scriptedLock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.conn, err = l.db.Conn(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	l.node.Cleanup(l.conn.Close)
	return sim.Grant{}, l.run(ctx, l.take)
}

func (l *scriptedLock) Release(ctx context.Context) error { return l.run(ctx, l.free) }

func (l *scriptedLock) run(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if _, err := l.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// A script describes a scriptedLock.
type script struct {
	server     sim.Server
	db         func(*sim.Node) *sql.DB
	lease      sim.Lease
	take, free []string
}

var (
	lockRow = []string{`BEGIN`, `UPDATE one_row SET n = n + 1`}
	commit  = []string{`COMMIT`}

	advisory = script{
		postgres.Server(), postgres.DB, sim.Session, []string{`SELECT pg_advisory_lock(1)`}, []string{`SELECT pg_advisory_unlock(1)`},
	}
	getLock     = script{mysql.Server(), mysql.DB, sim.Session, []string{`DO GET_LOCK('l', 9999)`}, []string{`DO RELEASE_LOCK('l')`}}
	postgresRow = script{postgres.Server(), postgres.DB, sim.Timed, lockRow, commit}
	mysqlRow    = script{mysql.Server(), mysql.DB, sim.Timed, lockRow, commit}

	silentHolder = sim.Fault{Kind: sim.Crash, Client: "A", At: "after-grant", Mode: "silent"}
	silentWaiter = sim.Fault{Kind: sim.Crash, Client: "B", At: "waiting", Mode: "silent"}
	cutOff       = sim.Fault{Kind: sim.Partition, Client: "A", At: "after-grant", For: 5 * time.Minute}
)

// stuck runs the lock under the faults, and returns its break of progress, or nil.
func (s script) stuck(t *testing.T, faults ...sim.Fault) *search.Finding {
	t.Helper()
	recipetest.Need(t, s.server)
	p := sim.Protocol{
		Name: t.Name(), Servers: []sim.Server{s.server}, Lease: s.lease,
		Setup: func(n *sim.Node) error {
			_, err := s.db(n).Exec(`CREATE TABLE one_row AS SELECT 0 AS n`)
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return &scriptedLock{node: n, db: s.db(n), take: s.take, free: s.free}, nil
		},
	}
	file := seedfile.File{Schedule: sim.Schedule{TTL: 20 * time.Second, Faults: faults}}
	result, c := search.Replay(t.Context(), search.Local{}, recipe.Lower(p), file, nil)
	require.Contains(t, []checker.Verdict{checker.OK, checker.Broken}, c.Check.Verdicts[checker.Progress], "%v", result.Undecided)
	for _, f := range result.Findings {
		if f.Property == checker.Progress {
			return f
		}
	}
	return nil
}

var setting = regexp.MustCompile(`\w+=\d+`)

func TestTheSettingsThatAReportNamesFreeTheLock(t *testing.T) {
	for name, lock := range map[string]script{"advisory": advisory, "GET_LOCK": getLock, "postgres row": postgresRow, "mysql row": mysqlRow} {
		for who, fault := range map[string]sim.Fault{"silent holder": silentHolder, "silent waiter": silentWaiter, "cut off": cutOff} {
			t.Run(name+"/"+who, func(t *testing.T) {
				f := lock.stuck(t, fault)
				require.NotNil(t, f)
				settings := setting.FindAllString(f.Advice, -1)
				require.NotEmpty(t, settings)
				assert.Subset(t, setting.FindAllString(terminal.Finding(f), -1), settings)
				assert.Subset(t, setting.FindAllString(terminal.Brief(f), -1), settings)
				mended := lock
				for _, s := range settings {
					mended.take = slices.Concat([]string{"SET " + s}, mended.take)
				}
				assert.Nil(t, mended.stuck(t, fault))
			})
		}
	}
}

func TestWaitTimeoutFreesARowOnMySQL(t *testing.T) {
	sqltest.OnMySQL(t, func(t *testing.T) {
		f := mysqlRow.stuck(t, silentHolder)
		require.NotNil(t, f)
		assert.Contains(t, f.Advice, "MySQL has only wait_timeout=20")
		mended := mysqlRow
		mended.take = slices.Concat([]string{"SET wait_timeout=20"}, mended.take)
		assert.Nil(t, mended.stuck(t, silentHolder))
	})
}

// The server sends no keep-alive while it resends the grant, so the advice must name tcp_user_timeout.
func TestKeepAlivesAloneLeaveTheLockWithASilentWaiter(t *testing.T) {
	const keepAlives = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3`
	lock := advisory
	lock.take = slices.Concat([]string{keepAlives}, lock.take)
	assert.Nil(t, lock.stuck(t, silentHolder))
	assert.NotNil(t, lock.stuck(t, silentWaiter))
}

func TestNoSettingIsNamedIfTheServerHeardEveryClient(t *testing.T) {
	neverFreed := advisory
	neverFreed.free = []string{`SELECT 1`}
	for name, faults := range map[string][]sim.Fault{
		"no fault":                  nil,
		"a crash that closes":       {{Kind: sim.Crash, Client: "B", At: "waiting"}},
		"refused connections":       {{Kind: sim.Partition, Client: "B", At: "acquire", Mode: "refuse"}},
		"the resource's link":       {{Kind: sim.Partition, Client: "A", At: "write"}},
		"a crash that never struck": {{Kind: sim.Crash, Client: "B", At: "after-grant", Mode: "silent"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := neverFreed.stuck(t, faults...)
			require.NotNil(t, f)
			assert.Empty(t, f.Advice)
		})
	}
}
