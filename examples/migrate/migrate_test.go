package migrate_test

import (
	"os"
	"testing"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// The settings that the remedy of dead-session names. Each ends a silent client's session after 20 s.
const (
	keepAlives  = "&tcp_keepalives_idle=10&tcp_keepalives_interval=2&tcp_user_timeout=20000"
	waitTimeout = "&wait_timeout=20"
)

const rejectedUnlock = "unsent-release:release"

func TestMain(m *testing.M) {
	_ = gomysql.SetLogger(&gomysql.NopLogger{}) // it fails only on nil
	os.Exit(m.Run())
}

func TestKnownBugsOnPostgres(t *testing.T) {
	sim.Check(t, onPostgres(""), sim.Seed(1), sim.Cases(5), sim.Accept("dead-session", rejectedUnlock))
}

// With the settings, no dead session has to be accepted.
func TestPostgresWithKeepAlives(t *testing.T) {
	mended := onPostgres(keepAlives)
	mended.TTL = 20 * time.Second
	sim.Check(t, mended, sim.Seed(1), sim.Cases(5), sim.Accept(rejectedUnlock))
}

func TestKnownBugsOnMySQL(t *testing.T) {
	mended := onMySQL(waitTimeout)
	mended.TTL = 20 * time.Second
	sim.Check(t, mended, sim.Seed(1), sim.Cases(5), sim.Accept("local-refusal:acquire", rejectedUnlock))
}

// After an Unlock on a session that has ended, the driver answers each Lock with ErrLocked.
func TestAFailedUnlockLeavesTheDriverLocked(t *testing.T) {
	expect.Broken(t, onMySQL(waitTimeout), "failed-unlock", checker.Handover, "local-refusal:acquire")
	expect.Kept(t, onMySQL(""), "failed-unlock", checker.Handover)
}

func TestARejectedUnlockKeepsTheLock(t *testing.T) {
	expect.Broken(t, onPostgres(""), "postgres-rejected-unlock", checker.Progress, "unsent-release:release")
	expect.Broken(t, onMySQL(""), "mysql-rejected-unlock", checker.Progress, "unsent-release:release")
}

// Opening a driver takes the lock too, to make the table of versions.
func TestARejectedUnlockInOpenKeepsTheLock(t *testing.T) {
	cause := expect.Broken(t, onPostgres(""), "postgres-rejected-open", checker.Progress, "orphan:open:pg_advisory_lock")
	assert.True(t, cause.Confirmed, cause.Story)
}

func TestASilentCrashKeepsTheLock(t *testing.T) {
	expect.Broken(t, onPostgres(""), "postgres-silent-crash", checker.Progress, "dead-session")
	expect.Kept(t, onPostgres(keepAlives), "postgres-silent-crash", checker.Progress)

	expect.Broken(t, onMySQL(""), "mysql-silent-crash", checker.Progress, "dead-session")
	expect.Kept(t, onMySQL(waitTimeout), "mysql-silent-crash", checker.Progress)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, onPostgres("")) }

func TestRepeatableMySQL(t *testing.T) { expect.Repeatable(t, onMySQL("")) }

func TestBenchmark(t *testing.T) {
	timingOut := onMySQL(waitTimeout)
	timingOut.TTL = 20 * time.Second
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "migrate-postgres", Protocol: onPostgres(""),
		Causes: []string{"dead-session", rejectedUnlock, "orphan:open:pg_advisory_lock"},
		Saved:  []string{"postgres-silent-crash", "postgres-rejected-unlock", "postgres-rejected-open"},
	}, expect.Known{
		Name: "migrate-mysql", Protocol: onMySQL(""),
		Causes: []string{"dead-session", rejectedUnlock, "orphan:open:GET_LOCK"},
		Saved:  []string{"mysql-silent-crash", "mysql-rejected-unlock"},
	}, expect.Known{
		Name: "migrate-mysql-timeout", Protocol: timingOut,
		Causes: []string{"local-refusal:acquire"},
		Saved:  []string{"failed-unlock"},
	})
}
