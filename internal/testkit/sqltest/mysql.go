package sqltest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// OnBothMySQLs runs f as a subtest on the installed server, which is MariaDB where scripts/test has installed it, and then as OnMySQL does.
func OnBothMySQLs(t *testing.T, f func(t *testing.T)) {
	t.Run("installed", f)
	OnMySQL(t, f)
}

// OnMySQL runs f as a subtest in which mysql.Server is the MySQL that LOCKSIM_TEST_MYSQL names. Without that it skips, unless CI is set.
func OnMySQL(t *testing.T, f func(t *testing.T)) {
	t.Run("oracle", func(t *testing.T) {
		program := os.Getenv("LOCKSIM_TEST_MYSQL")
		if program == "" && os.Getenv("CI") == "" {
			t.Skip("LOCKSIM_TEST_MYSQL is not set")
		}
		require.NotEmpty(t, program, "LOCKSIM_TEST_MYSQL is not set: scripts/test sets it")
		t.Setenv("LOCKSIM_MYSQL", program)
		require.False(t, IsMariaDB(t), "LOCKSIM_TEST_MYSQL must name MySQL itself")
		f(t)
	})
}

// IsMariaDB reports which product mysql.Server is.
func IsMariaDB(t *testing.T) bool {
	t.Helper()
	recipetest.Need(t, mysql.Server())
	release, _ := driver.Handle(mysql.Server()).Driver().Find(false)
	return strings.HasPrefix(release, "mariadb ")
}

// ByProduct returns the value for whichever product mysql.Server is.
func ByProduct[T any](t *testing.T, onMariaDB, onMySQL T) T {
	t.Helper()
	if IsMariaDB(t) {
		return onMariaDB
	}
	return onMySQL
}
