package postgres_test

import (
	"context"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

func onBothClocks(t *testing.T, test func(t *testing.T, clock ...sim.Option)) {
	t.Run("simulated", func(t *testing.T) { test(t) })
	t.Run("wall", func(t *testing.T) { test(t, sim.WallClock()) })
}

// processes returns the ids of a new backend and of its postmaster.
func processes(t *testing.T, n *sim.Node) (backend, postmaster int) {
	backend = sqltest.Value[int](t, postgres.DB(n), `SELECT pg_backend_pid()`)
	return backend, sqltest.Parent(backend)
}

// assertReplaced checks that the next case runs, and that nothing is left of the old server.
func assertReplaced(t *testing.T, child, postmaster int, clock ...sim.Option) {
	t.Helper()
	sqltest.During(t, postgres.Server(), func(n *sim.Node) { sqltest.Exec(t, postgres.DB(n), `SELECT 1`) }, clock...)
	assert.False(t, sqltest.Running(child))
	assert.False(t, sqltest.Running(postmaster))
	assert.False(t, sqltest.HasSharedMemory(t, postmaster))
}

func TestABackendThatDiesGivesNoVerdict(t *testing.T) {
	var backend, postmaster int
	err := sqltest.Try(t, postgres.Server(), func(n *sim.Node) {
		db := postgres.DB(n)
		backend = sqltest.Value[int](t, db, `SELECT pg_backend_pid()`)
		postmaster = sqltest.Parent(backend)
		require.NoError(t, syscall.Kill(backend, syscall.SIGKILL))
		_, _ = db.Exec(`SELECT 1`)
	})
	require.ErrorAs(t, err, new(*driver.DiedError))
	require.ErrorContains(t, err, "its log ends")
	assertReplaced(t, backend, postmaster)
}

// A stopped backend stands for one that is too busy to notice its postmaster's death.
func TestAPostmasterThatDiesInACaseGivesNoVerdict(t *testing.T) {
	onBothClocks(t, func(t *testing.T, clock ...sim.Option) {
		var backend, postmaster int
		p := sqltest.SessionLock(t, postgres.Server(), func(_ context.Context, n *sim.Node) (int64, error) {
			if backend == 0 {
				backend, postmaster = processes(t, n)
				assert.True(t, sqltest.HasSharedMemory(t, postmaster))
				assert.NoError(t, syscall.Kill(backend, syscall.SIGSTOP))
				assert.NoError(t, syscall.Kill(postmaster, syscall.SIGKILL))
			}
			return 1, postgres.DB(n).Ping()
		})
		_, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1}, clock...)
		require.ErrorAs(t, err, new(*driver.DiedError))
		require.ErrorContains(t, err, "ready to accept connections", "the end of its log")
		assertReplaced(t, backend, postmaster, clock...)
	})
}

func TestAPostmasterThatDiesBetweenCasesIsReported(t *testing.T) {
	onBothClocks(t, func(t *testing.T, clock ...sim.Option) {
		var backend, postmaster int
		sqltest.During(t, postgres.Server(), func(n *sim.Node) { backend, postmaster = processes(t, n) }, clock...)
		require.NoError(t, syscall.Kill(postmaster, syscall.SIGKILL))
		require.Eventually(t, func() bool { return sqltest.IsZombie(postmaster) }, time.Minute, time.Millisecond)
		err := sqltest.Try(t, postgres.Server(), func(n *sim.Node) { _ = postgres.DB(n).Ping() }, clock...)
		require.ErrorAs(t, err, new(*driver.DiedError))
		require.ErrorContains(t, err, "postgres died (signal: killed); its log ends")
		assertReplaced(t, backend, postmaster, clock...)
	})
}

// backgroundWriter returns the id of a process that no client waits for.
func backgroundWriter(t *testing.T, n *sim.Node) int {
	pids := sqltest.Value[string](t, postgres.DB(n), `SELECT string_agg(pid::text, ' ') FROM pg_stat_activity`)
	for field := range strings.FieldsSeq(pids) {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		if strings.Contains(sqltest.Title(pid), "background writer") {
			return pid
		}
	}
	require.FailNow(t, "the server has no background writer")
	return 0
}

// The postmaster waits for a child that is stopped, and so has to be killed itself.
func TestARestartLeavesNothingAndIsNoDeath(t *testing.T) {
	onBothClocks(t, func(t *testing.T, clock ...sim.Option) {
		var writer, postmaster int
		p := sqltest.SessionLock(t, postgres.Server(), func(_ context.Context, n *sim.Node) (int64, error) {
			return 1, postgres.DB(n).Ping()
		})
		p.Setup = func(n *sim.Node) error {
			writer = backgroundWriter(t, n)
			postmaster = sqltest.Parent(writer)
			return syscall.Kill(writer, syscall.SIGSTOP)
		}
		restart := sim.Fault{Kind: sim.Restart, Client: "A", At: "work", For: time.Millisecond}
		_, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, Faults: []sim.Fault{restart}}, clock...)
		require.NoError(t, err)
		assertReplaced(t, writer, postmaster, clock...)
	})
}
