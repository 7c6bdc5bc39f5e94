// Package servers_test checks what every server that runs as a child process must do.
package servers_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/testkit/sqltest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

// A store function writes a value to an empty server, and returns a function that
// reads the value back through the same client.
type store func(n *sim.Node, value string) (read func() (string, error), err error)

func storeInRedis(n *sim.Node, value string) (func() (string, error), error) {
	client := redis.Client(n)
	read := func() (string, error) { return client.Get(n.Context(), "key").Result() }
	return read, client.Set(n.Context(), "key", value, 0).Err()
}

func storeInZooKeeper(n *sim.Node, value string) (func() (string, error), error) {
	conn, _, err := zookeeper.Client(n)
	if err != nil {
		return nil, err
	}
	read := func() (string, error) {
		data, _, err := conn.Get("/key")
		return string(data), err
	}
	_, err = conn.Create("/key", []byte(value), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	return read, err
}

func storeInSQL(open func(*sim.Node) *sql.DB) store {
	return func(n *sim.Node, value string) (func() (string, error), error) {
		db := open(n)
		read := func() (found string, err error) {
			err = db.QueryRow(`SELECT v FROM t`).Scan(&found)
			return found, err
		}
		_, err := db.Exec(`CREATE TABLE t AS SELECT '` + value + `' AS v`)
		return read, err
	}
}

// A spyDriver is a real driver, for one case, that closes finished when the case has
// finished with its server.
type spyDriver struct {
	driver.Driver
	finished chan struct{}
}

func (d spyDriver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	server, err := d.Driver.Prepare(ctx, spec)
	return spyServer{server, d.finished}, err
}

type spyServer struct {
	driver.Server
	finished chan struct{}
}

func (s spyServer) Finish() error {
	defer close(s.finished)
	return s.Server.Finish()
}

// The engine abandons a case that freezes time, but cannot end it. If the next case were
// given the same process, the frozen one would wake up to the next one's data.
func TestAFrozenCaseKeepsItsProcessToItself(t *testing.T) {
	for name, c := range map[string]struct {
		server sim.Server
		store  store
	}{
		"redis":     {redis.Server(), storeInRedis},
		"zookeeper": {zookeeper.Server(), storeInZooKeeper},
		"postgres":  {postgres.Server(), storeInSQL(postgres.DB)},
		"mysql":     {mysql.Server(), storeInSQL(mysql.DB)},
	} {
		t.Run(name, func(t *testing.T) {
			recipetest.Need(t, c.server)
			spy := spyDriver{driver.Handle(c.server).Driver(), make(chan struct{})}
			wake := make(chan int)
			var value string
			var storeErr, readErr error
			err := sqltest.Try(t, sim.Server(driver.Seal(spy)), func(n *sim.Node) {
				read, err := c.store(n, "frozen")
				if err != nil {
					storeErr = err
					return
				}
				<-wake // a wait for a value from outside the bubble freezes its time
				value, readErr = read()
			})
			require.ErrorContains(t, errors.Join(err, storeErr), "simulated time froze")

			nextCase := func(n *sim.Node) {
				_, err := c.store(n, "next")
				assert.NoError(t, err)
			}
			sqltest.During(t, c.server, nextCase)

			close(wake)
			<-spy.finished
			bubble.EmptyPools() // as the engine does after a case that it has not abandoned
			require.NoError(t, readErr)
			assert.Equal(t, "frozen", value)

			// This one discards the process that the frozen case has released.
			sqltest.During(t, c.server, nextCase)
		})
	}
}
