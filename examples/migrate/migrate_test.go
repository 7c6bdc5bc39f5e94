package migrate_test

import (
	"os"
	"testing"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// The settings that the report of progress:crash names. Each ends a silent client's session after 20 s.
const (
	keepAlives  = "&tcp_keepalives_idle=10&tcp_keepalives_interval=2&tcp_user_timeout=20000"
	waitTimeout = "&wait_timeout=20"
)

// silentSession accepts the ways in which a client can go with no word to the server.
var silentSession = sim.Accept("progress:crash", "progress:partition", "progress:reset+partition")

func TestMain(m *testing.M) {
	_ = gomysql.SetLogger(&gomysql.NopLogger{}) // it fails only on nil
	os.Exit(m.Run())
}

func TestPostgres(t *testing.T) {
	sim.Check(t, onPostgres(""), sim.Seed(1), sim.Cases(10), silentSession)
}

func TestMySQL(t *testing.T) {
	sim.Check(t, onMySQL(""), sim.Seed(1), sim.Cases(10), silentSession)
}

// With the settings there is no finding to accept.
func TestPostgresWithKeepAlives(t *testing.T) {
	mended := onPostgres(keepAlives)
	mended.TTL = 20 * time.Second
	sim.Check(t, mended, sim.Seed(1), sim.Cases(10))
}

func TestASilentCrashKeepsTheLock(t *testing.T) {
	expect.Broken(t, onPostgres(""), "postgres-silent-crash", checker.Progress)
	expect.Kept(t, onPostgres(keepAlives), "postgres-silent-crash", checker.Progress)

	expect.Broken(t, onMySQL(""), "mysql-silent-crash", checker.Progress)
	expect.Kept(t, onMySQL(waitTimeout), "mysql-silent-crash", checker.Progress)
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, onPostgres("")) }

func TestRepeatableMySQL(t *testing.T) { expect.Repeatable(t, onMySQL("")) }
