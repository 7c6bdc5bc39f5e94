package engine_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

var longWork = sim.Fault{Kind: sim.Overrun, Client: "A", For: 75 * time.Second}

// ticking adds to each hold a goroutine that calls tick three times a TTL.
func ticking(n *sim.Node, lock calls, tick func(context.Context)) sim.Lock {
	return calls{func(ctx context.Context) (sim.Grant, error) {
		grant, err := lock.acquire(ctx)
		if err == nil {
			go func() {
				for retry.Sleep(ctx, n.TTL()/3) {
					tick(ctx)
				}
			}()
		}
		return grant, err
	}, lock.release}
}

// keyWith is a Redis lock that declares nothing, and sends one command in the background.
func keyWith(keyOf func(name string) string, command func(key, owner string) []any) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{redis.Server()}, Open: func(n *sim.Node) (sim.Lock, error) {
		client, key, owner := redis.Client(n), keyOf(n.LockName()), rand.Text()
		remove := goredis.NewScript(`return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`)
		return ticking(n, calls{
			func(ctx context.Context) (sim.Grant, error) {
				won, err := client.SetNX(ctx, key, owner, n.TTL()).Result()
				if err == nil && !won {
					err = sim.ErrBusy
				}
				return sim.Grant{}, err
			},
			func(ctx context.Context) error { return remove.Run(ctx, client, []string{key}, owner).Err() },
		}, func(ctx context.Context) { client.Do(ctx, command(key, owner)...) }), nil
	}}
}

func TestARenewalIsToldFromOtherTrafficOnRedis(t *testing.T) {
	plain := func(name string) string { return "app:" + name }
	hashed := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }
	const extend = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("PEXPIRE", KEYS[1], ARGV[2]) or 0`
	for name, c := range map[string]struct {
		keyOf   func(string) string
		command func(key, owner string) []any
		want    checker.Verdict
	}{
		"a renewal":          {plain, func(key, _ string) []any { return []any{"PEXPIRE", key, 30_000} }, checker.OK},
		"one in other units": {plain, func(key, _ string) []any { return []any{"PEXPIRE", key, 30} }, checker.Broken},
		"one of a hashed key": {
			hashed, func(key, owner string) []any { return []any{"EVAL", extend, 1, key, owner, 30_000} }, checker.OK,
		},
		"a ping":            {plain, func(_, _ string) []any { return []any{"PING"} }, checker.NotApplicable},
		"a look at the key": {plain, func(key, _ string) []any { return []any{"GET", key} }, checker.NotApplicable},
		"another key":       {plain, func(_, _ string) []any { return []any{"SET", "blocks:alive", 1} }, checker.NotApplicable},
	} {
		t.Run(name, func(t *testing.T) {
			run := replayWithFaults(t, keyWith(c.keyOf, c.command), sim.Schedule{}, longWork)
			assert.Equal(t, c.want, run.Check.Verdicts[checker.Retention])
			assert.Equal(t, c.want != checker.NotApplicable, opsOf(run, "B", history.Acquire, history.OK)[0].Renewed, "every hold is marked")
		})
	}
}

func TestARenewalIsToldFromOtherTrafficInSQL(t *testing.T) {
	for statement, want := range map[string]checker.Verdict{
		`UPDATE locks SET expires = expires + 10000000 WHERE name = ?`: checker.OK,
		`UPDATE locks SET expires = expires + 10000 WHERE name = ?`:    checker.Broken,
		`SELECT owner FROM locks WHERE name = ?`:                       checker.NotApplicable,
	} {
		p := altered(t, func(n *sim.Node, inner sim.Lock) sim.Lock {
			db := sqlite.DB(n)
			acquire := func(ctx context.Context) (sim.Grant, error) {
				_, err := inner.Acquire(ctx)
				return sim.Grant{}, err
			}
			return ticking(n, calls{acquire, inner.Release}, func(ctx context.Context) {
				_, _ = db.ExecContext(ctx, statement, n.LockName())
			})
		})
		assert.Equal(t, want, replayWithFaults(t, p, sim.Schedule{}, longWork).Check.Verdicts[checker.Retention], statement)
	}
}

func TestAnyHeartbeatIsTakenToRenewASession(t *testing.T) {
	for name, c := range map[string]struct {
		beat func(ctx context.Context, pool *sql.DB, holder *sql.Conn)
		want checker.Verdict
	}{
		"none":                  {func(context.Context, *sql.DB, *sql.Conn) {}, checker.NotApplicable},
		"on its own connection": {func(ctx context.Context, _ *sql.DB, c *sql.Conn) { _ = c.PingContext(ctx) }, checker.OK},
		"on another":            {func(ctx context.Context, db *sql.DB, _ *sql.Conn) { _ = db.PingContext(ctx) }, checker.Broken},
		"only a goodbye":        {func(_ context.Context, db *sql.DB, _ *sql.Conn) { db.SetMaxIdleConns(0) }, checker.NotApplicable},
	} {
		p := sim.Protocol{Servers: []sim.Server{mysql.Server()}, Lease: sim.Session, Open: func(n *sim.Node) (sim.Lock, error) {
			db, err := sql.Open(mysql.DriverName, mysql.DSN(n)+"?wait_timeout=30")
			if err != nil {
				return nil, err
			}
			n.Cleanup(db.Close)
			conn, err := db.Conn(n.Context())
			if err != nil {
				return nil, err
			}
			n.Cleanup(conn.Close)
			return ticking(n, calls{
				func(ctx context.Context) (grant sim.Grant, err error) {
					const take = `SELECT CONNECTION_ID() FROM DUAL WHERE GET_LOCK('lock', 1000)`
					err = conn.QueryRowContext(ctx, take).Scan(&grant.Session)
					return grant, err
				},
				func(ctx context.Context) error {
					_, err := conn.ExecContext(ctx, `DO RELEASE_LOCK('lock')`)
					return err
				},
			}, func(ctx context.Context) { c.beat(ctx, db, conn) }), db.Ping()
		}}
		assert.Equal(t, c.want, replayWithFaults(t, p, sim.Schedule{}, longWork).Check.Verdicts[checker.Retention], name)
	}
}

func TestALockThatSaysItRenewsIsHeldToThatWithNoTraffic(t *testing.T) {
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) { return inner.Acquire(ctx) })
	assert.Equal(t, checker.NotApplicable, replayWithFaults(t, p, sim.Schedule{}, longWork).Check.Verdicts[checker.Retention])
	p.Lease = sim.Renewed
	c := replayWithFaults(t, p, sim.Schedule{}, longWork)
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Retention])
	assertNear(t, 75, firstOp(t, c, "A", history.Write).Call) // it has worked on past Until
}
