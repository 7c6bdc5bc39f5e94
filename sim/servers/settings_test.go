package servers_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/sim/servers/sqlite"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

func deploy(server sim.Server, config string) (driver.Driver, error) {
	return driver.Deploy(driver.Handle(server).Driver(), driver.Deployment{Config: config})
}

func TestOnlyTheSettingsOfAFileAreKept(t *testing.T) {
	for _, c := range []struct {
		server     sim.Server
		file, kept string
	}{
		{
			mysql.Server(),
			"; ours\nwait-timeout=20 # short\n[client]\npassword = secret\n[mysqld]\n\nskip-autocommit\nsql_mode = \"A#B\"\n[mariadb-10.11]\nloose-max_statement_time=1\n[mysqldump]\nquick\n",
			"wait_timeout = 20\n[mysqld]\nskip_autocommit\nsql_mode = \"A#B\"\n[mariadb-10.11]\nloose_max_statement_time = 1\n",
		},
		{postgres.Server(), "# ours\nlock_timeout 5s # short\n\tDateStyle='iso, #''mdy'\n", "lock_timeout = 5s\ndatestyle = 'iso, #''mdy'\n"},
		{zookeeper.Server(), "! ours\nticktime : 500\nmaxSessionTimeout=-1\n", "tickTime=500\nmaxSessionTimeout=-1\n"},
		{etcd.Server(), "# ours\nElection-Timeout: 5000 # slow\npre-vote: false\n", "election-timeout: 5000\npre-vote: false\n"},
		{sqlite.Server(), "-- ours\nPRAGMA Foreign_Keys=ON; pragma trusted_schema(0) -- both\n", "PRAGMA foreign_keys = on; PRAGMA trusted_schema = 0;\n"},
	} {
		comment, _, _ := strings.Cut(c.file, "\n")
		for file, want := range map[string]string{
			c.file: c.kept, c.kept: c.kept, "\ufeff\r\n" + strings.ReplaceAll(c.file, "\n", " \r\n\r\n"): c.kept, comment: "",
		} {
			d, err := deploy(c.server, file)
			require.NoError(t, err, file)
			assert.Equal(t, want, driver.DeploymentOf(d).Config)
		}
	}
}

func TestEachRefusalNamesItsLine(t *testing.T) {
	const outside, breaks, unknown = " is refused: " + driver.ReachesOutside, " is refused: " + driver.BreaksSimulation, " is refused: " + driver.NotKnownSafe
	for _, c := range []struct {
		server sim.Server
		file   string
		want   []string
	}{
		{mysql.Server(), "[mysqld]\ndatadir=x\n\n!includedir x\nloose-event-scheduler\ninit_connect=x\n= 1\nsql_mode=" + strings.Repeat("x", 5000) + "\n[oops", []string{
			"line 2: datadir" + outside, "line 4: !includedir" + outside, "line 5: event_scheduler" + breaks, "line 6: init_connect" + unknown,
			`line 7: "= 1" is not an option, such as wait_timeout = 20`, "line 8: it is longer than 1000 bytes, the limit",
			`line 9: "[oops" is not a group, such as [mysqld]`,
		}},
		{postgres.Server(), "lock_timeout=1\ninclude 'x'\nautovacuum=on\nrole=x\nlock_timeout='1\ntimezone='\x00'", []string{
			"line 2: include" + outside, "line 3: autovacuum" + breaks, "line 4: role" + unknown,
			`line 5: "lock_timeout='1" is not a setting, such as lock_timeout = '20s'`, `line 6: "timezone='\x00'" is not plain text`,
		}},
		{zookeeper.Server(), "dataDir=x\npeerType=observer\nsnapCount=1\ntickTime=0", []string{
			"line 1: dataDir" + outside, "line 2: peerType" + breaks, "line 3: snapCount" + unknown,
			`line 4: "0" is not a whole number above 0, which tickTime must be`,
		}},
		{zookeeper.Server(), "maxSessionTimeout=1000", []string{"minSessionTimeout, 4s, must not be larger than maxSessionTimeout, 1s"}},
		{etcd.Server(), "wal-dir: x\n\nname: x\nmetrics: basic\npre-vote: [1]", []string{
			"line 1: wal-dir" + outside, "line 3: name" + breaks, "line 4: metrics" + unknown, "line 5: pre-vote takes one plain value",
		}},
		{etcd.Server(), "heartbeat-interval: 0", []string{"etcd refuses your settings: --heartbeat-interval must be >0 (set to 0ms)"}},
		{sqlite.Server(), "PRAGMA temp_store_directory='x'; PRAGMA busy_timeout=5\nPRAGMA journal_mode=WAL\nPRAGMA foreign_keys=onn\nVACUUM", []string{
			"line 1: temp_store_directory" + outside, "line 1: busy_timeout" + breaks,
			"line 2: journal_mode is refused: the database is in memory, where it would have no effect",
			`line 3: "onn" is not on or off`, `line 4: "vacuum" is not a setting, such as PRAGMA foreign_keys = ON`,
		}},
	} {
		_, err := deploy(c.server, c.file)
		assert.EqualError(t, err, strings.Join(c.want, "\n"))
	}
}

var bothClocks = [][]sim.Option{nil, {sim.WallClock()}}

func TestPostgreSQLsSettingsReachItsClientsAlone(t *testing.T) {
	// The first two would stop the reset of the next case, if the superuser had them.
	configured := sim.Configure(postgres.Server(), "default_transaction_read_only = on\nstatement_timeout = '10s'\ndefault_transaction_isolation = 'repeatable read'")
	for _, clock := range bothClocks {
		sqltest.During(t, configured, func(n *sim.Node) {
			assert.Equal(t, "repeatable read", sqltest.Value[string](t, postgres.DB(n), `SHOW transaction_isolation`))
			sqltest.Fails(t, postgres.DB(n), `CREATE TABLE t ()`, "read-only")
		}, clock...)
		sqltest.During(t, postgres.Server(), func(n *sim.Node) { sqltest.Exec(t, postgres.DB(n), `CREATE TABLE t ()`) }, clock...)
	}
	err := sqltest.Try(t, sim.Configure(postgres.Server(), "lock_timeout = soon"), func(*sim.Node) {})
	assert.ErrorContains(t, err, `refuses your settings: ERROR: invalid value for parameter "lock_timeout": "soon"`)
}

func TestPostgreSQLsSettingsFreeALock(t *testing.T) {
	row, session := postgresRow, advisory
	row.server = sim.Configure(row.server, "idle_in_transaction_session_timeout = 20s")
	assert.Nil(t, row.stuck(t, silentHolder))
	session.server = sim.Configure(session.server, "tcp_keepalives_idle = 10\ntcp_keepalives_interval = 2\ntcp_keepalives_count = 3")
	assert.Nil(t, session.stuck(t, silentHolder))
	assert.NotNil(t, postgresRow.stuck(t, silentHolder))
}

func TestMySQLsSettingsReachItsClientsAlone(t *testing.T) {
	// The time limits are shorter than the sleep by which the server proves its clock.
	const file = "wait_timeout = 20\ncollation-server = utf8mb4_bin\nautocommit = 0\nloose-max_execution_time = 5000\n[mariadb]\nmax_statement_time = 5"
	sqltest.OnBothMySQLs(t, func(t *testing.T) {
		server := sim.Configure(mysql.Server(), file)
		for _, clock := range bothClocks {
			sqltest.During(t, server, func(n *sim.Node) {
				assert.Equal(t, "20 utf8mb4_bin", sqltest.Value[string](t, mysql.DB(n), `SELECT CONCAT(@@wait_timeout, ' ', @@collation_database)`))
			}, clock...)
		}
		sqltest.During(t, server, func(n *sim.Node) {
			holder, waiter := sqltest.Conn(t, n, mysql.DB(n)), sqltest.Conn(t, n, mysql.DB(n))
			sqltest.Exec(t, holder, `DO GET_LOCK('l', 0)`)
			sqltest.Takes(t, 5*time.Second, func() { _ = waiter.QueryRowContext(n.Context(), `SELECT GET_LOCK('l', 30)`).Scan(new(sql.NullBool)) })
			time.Sleep(14 * time.Second)
			assert.False(t, sqltest.Value[bool](t, waiter, `SELECT IS_FREE_LOCK('l')`))
			time.Sleep(2 * time.Second)
			assert.True(t, sqltest.Value[bool](t, waiter, `SELECT IS_FREE_LOCK('l')`))
		})
		err := sqltest.Try(t, sim.Configure(mysql.Server(), "transaction_isolation = strict"), func(*sim.Node) {})
		require.ErrorContains(t, err, "did not start with your settings")
		assert.ErrorContains(t, err, "Error while setting value 'strict' to 'transaction")
	})
}

func TestSQLitesPragmasReachEachConnection(t *testing.T) {
	for _, clock := range bothClocks {
		sqltest.During(t, sim.Configure(sqlite.Server(), "PRAGMA foreign_keys = ON"), func(n *sim.Node) {
			sqltest.Exec(t, sqlite.DB(n), `CREATE TABLE t (id INTEGER PRIMARY KEY, parent REFERENCES t)`)
			sqltest.Fails(t, sqlite.DB(n), `INSERT INTO t VALUES (1, 2)`, "FOREIGN KEY constraint failed")
		}, clock...)
	}
}

// failover is a fault that makes a case run a cluster.
var failover = sim.Fault{Kind: sim.Failover, Client: "A", At: "after-grant", For: time.Second}

func TestEtcdsElectionTimeoutSetsItsShortestLease(t *testing.T) {
	server := sim.Configure(etcd.Server(), "heartbeat-interval: 500\nelection-timeout: 5000")
	assert.Equal(t, 8500*time.Millisecond, driver.Handle(server).Driver().Traits().ShortestLease)
	p := sqltest.SessionLock(t, server, func(ctx context.Context, n *sim.Node) (int64, error) {
		client, err := etcd.Client(n)
		require.NoError(t, err)
		held, err := client.Get(ctx, "lock")
		if err != nil || held.Count > 0 {
			time.Sleep(time.Second)
			return 0, cmp.Or(err, sim.ErrBusy)
		}
		lease, err := client.Grant(ctx, 1)
		if err != nil {
			return 0, err
		}
		assert.EqualValues(t, 8, lease.TTL)
		_, err = client.Put(ctx, "lock", "", clientv3.WithLease(lease.ID))
		return int64(lease.ID), err
	})
	assert.InDelta(t, 8.25, sqltest.SilentCrash(t, p, time.Minute).Seconds(), 0.3)
	h, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, Faults: []sim.Fault{failover}})
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(h.Ops, func(op history.Op) bool { return op.Kind == history.Fault }))

	sqltest.During(t, sim.Configure(etcd.Server(), "heartbeat-interval: 20\nelection-timeout: 200"), func(n *sim.Node) {
		client, err := etcd.Client(n)
		require.NoError(t, err)
		lease, err := client.Grant(n.Context(), 1)
		require.NoError(t, err)
		assert.EqualValues(t, 1, lease.TTL)
	}, sim.WallClock())
}

func TestZooKeeperGrantsSessionsWithinItsBounds(t *testing.T) {
	server := sim.Configure(zookeeper.Server(), "tickTime=300\nminSessionTimeout=900\nmaxSessionTimeout=1500")
	recipetest.Need(t, server)
	assert.Equal(t, 1200*time.Millisecond, driver.Handle(server).Driver().Traits().ShortestLease)
	p := sqltest.SessionLock(t, server, func(_ context.Context, n *sim.Node) (int64, error) {
		conn, _, err := zookeeper.Client(n)
		require.NoError(t, err)
		for {
			_, err = conn.Create("/lock", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
			if !errors.Is(err, zk.ErrNodeExists) {
				return conn.SessionID(), err
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
	assert.InDelta(t, 1.65, sqltest.SilentCrash(t, p, time.Minute).Seconds(), 0.16)
	assert.InDelta(t, 1.05, sqltest.SilentCrash(t, p, 100*time.Millisecond).Seconds(), 0.16)

	askForAMinute := func(n *sim.Node) {
		conn, err := n.Dial(n.Context(), "tcp", n.Addr(0))
		require.NoError(t, err)
		defer conn.Close()
		// A request for a new session, and the start of its answer: a length, a version and the timeout.
		request, answer := [12]int32{0: 44, 4: 60_000, 7: 16}, [3]int32{}
		require.NoError(t, binary.Write(conn, binary.BigEndian, request))
		require.NoError(t, binary.Read(conn, binary.BigEndian, &answer))
		assert.EqualValues(t, 1500, answer[2])
	}
	sqltest.During(t, server, askForAMinute, sim.WallClock())
	p.Setup = func(n *sim.Node) error {
		askForAMinute(n)
		return nil
	}
	_, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, Faults: []sim.Fault{failover}})
	require.NoError(t, err)
}

// FuzzSettings checks that what is kept of a file is plain lines, and is kept whole when it is read again, as it is from a saved seed.
func FuzzSettings(f *testing.F) {
	servers := []sim.Server{mysql.Server(), postgres.Server(), zookeeper.Server(), etcd.Server(), sqlite.Server(), redis.Server(), redis.Sentinel()}
	for i, file := range []string{
		"wait-timeout=20 # short\n[client]\npassword = secret\n[mysqld]\nsql_mode = \"A#B\"\n", "lock_timeout 5s\nDateStyle='iso, #''mdy'\n",
		"ticktime : 500\nmaxSessionTimeout=-1\n", "Election-Timeout: 5000 # slow\npre-vote: false\n", "PRAGMA Foreign_Keys=ON; pragma trusted_schema(0)\n",
		"maxmemory 10mb\nsave \"\"\n", "sentinel down-after-milliseconds main 5000\n",
	} {
		f.Add(uint8(i), file)
	}
	f.Fuzz(func(t *testing.T, which uint8, file string) {
		server := driver.Handle(servers[int(which)%len(servers)]).Driver()
		deployment := driver.Deployment{Topology: driver.DeploymentOf(server).Topology, Config: file}
		d, err := driver.Deploy(server, deployment)
		if err != nil {
			return
		}
		kept := driver.DeploymentOf(d)
		require.NotRegexp(t, `[\x00-\x08\x0b-\x1f]`, kept.Config)
		again, err := driver.Deploy(server, kept)
		require.NoError(t, err, "%q", kept.Config)
		require.Equal(t, kept, driver.DeploymentOf(again))
	})
}
