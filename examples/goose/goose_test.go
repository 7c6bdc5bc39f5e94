package goose_test

import (
	"os"
	"testing"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var (
	table   = tableProtocol("")
	session = sessionProtocol("")
)

func TestMain(m *testing.M) {
	_ = gomysql.SetLogger(&gomysql.NopLogger{}) // it fails only on nil
	os.Exit(m.Run())
}

func TestKnownBugsOfTheTableLock(t *testing.T) {
	sim.Check(t, table, sim.Seed(1), sim.Cases(10), sim.Accept("open-transaction", "wrong-expiry:acquire", "stuck-call:release"))
}

// A transaction that is never ended keeps the lock's row locked, whatever the lease says.
func TestTableLockOutlivesItsLease(t *testing.T) {
	expect.Broken(t, table, "crash-in-transaction", checker.Progress, "open-transaction")
	expect.Kept(t, tableProtocol("&idle_transaction_timeout=20"), "crash-in-transaction", checker.Progress)
}

// The lease counts from the start of an UPDATE, which can wait for the row for longer than a lease.
func TestTableLockGrantsALeaseThatIsOver(t *testing.T) {
	expect.Broken(t, table, "stale-lease", checker.Retention, "wrong-expiry:acquire")
}

// Unlock takes "not held" for an error that may pass, and tries again for a minute.
func TestTableLockRetriesAHopelessUnlock(t *testing.T) {
	expect.Broken(t, table, "slow-unlock", checker.Handover, "stuck-call:release")
}

func TestKnownBugsOfTheSessionLock(t *testing.T) {
	sim.Check(t, session, sim.Seed(1), sim.Cases(10), sim.Accept("dead-session", "unsent-release:release"))
}

// The connection goes back to the pool with the lock. If its node locks again on it, the session counts two holds.
func TestARejectedUnlockKeepsTheLock(t *testing.T) {
	expect.Broken(t, session, "rejected-unlock", checker.Progress, "unsent-release:release")
	expect.Broken(t, session, "counted-twice", checker.Progress, "unsent-release:release")
}

// The control has the settings that the finding's report names.
func TestSessionLockOutlivesASilentCrash(t *testing.T) {
	const keepAlives = "&tcp_keepalives_idle=10&tcp_keepalives_interval=2&tcp_user_timeout=20000"
	expect.Broken(t, session, "silent-crash", checker.Progress, "dead-session")
	expect.Kept(t, sessionProtocol(keepAlives), "silent-crash", checker.Progress)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, table) }

func TestRepeatableSessionLock(t *testing.T) { expect.Repeatable(t, session) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "goose-table", Protocol: table,
		Causes: []string{"open-transaction", "stuck-call:release"}, // wrong-expiry is a pitfall, which fails no test
		Saved:  []string{"crash-in-transaction", "slow-unlock"},
	}, expect.Known{
		Name: "goose-session", Protocol: session,
		Causes: []string{"dead-session", "unsent-release:release"},
		Saved:  []string{"silent-crash", "rejected-unlock"},
	})
}
