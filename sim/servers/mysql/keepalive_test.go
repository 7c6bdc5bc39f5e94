package mysql_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

func TestLinuxsKeepAlivesFreeTheLockOfASilentCrash(t *testing.T) {
	p := sqltest.SessionLock(t, mysql.Server(), func(ctx context.Context, n *sim.Node) (session int64, err error) {
		db := mysql.DB(n)
		err = db.QueryRowContext(ctx, `SELECT IF(GET_LOCK('l', 0), CONNECTION_ID(), NULL)`).Scan(&session)
		if err != nil {
			_ = db.Close()
			time.Sleep(10 * time.Minute)
		}
		return session, err
	})
	assert.InDelta(t, 7200+9*75, sqltest.SilentCrash(t, p, time.Hour).Seconds(), 0.1)
}

func TestTimeoutBoundsADialInAPartition(t *testing.T) {
	took, err := sqltest.DialInAPartition(t, mysql.Server(), func(n *sim.Node) error {
		return sqltest.Open(t, n, mysql.DriverName, mysql.DSN(n)+"?timeout=5s").Ping()
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.InDelta(t, 5, took.Seconds(), 0.01)
}
