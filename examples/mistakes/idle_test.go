package mistakes_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/mysql"
)

// monitoredProtocol is GET_LOCK on a server that ends a session which is idle for a TTL, with a monitor that
// checks each hold. The mistake is to send those checks through the pool, which leaves the holder's session idle.
func monitoredProtocol(checksThroughPool bool) sim.Protocol {
	return sim.Protocol{
		Servers:     []sim.Server{mysql.Server()},
		Lease:       sim.Session,
		ReleaseOnce: true,
		Open: func(n *sim.Node) (sim.Lock, error) {
			pool := mysql.DB(n)
			pool.SetMaxIdleConns(0) // so a connection that is given back is closed, and its lock freed
			return &monitoredLock{node: n, pool: pool, checksThroughPool: checksThroughPool}, nil
		},
	}
}

type monitoredLock struct {
	node              *sim.Node
	pool              *sql.DB
	checksThroughPool bool

	session *sql.Conn
	endHold context.CancelFunc
}

// A querier is a pool or one of its connections.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func (l *monitoredLock) Acquire(ctx context.Context) (_ sim.Grant, err error) {
	l.session, err = l.pool.Conn(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	id, err := l.tryLock(ctx)
	if err != nil {
		_ = l.session.Close() // it fails only if the connection is closed already
		return sim.Grant{}, err
	}
	var via querier = l.session
	if l.checksThroughPool {
		via = l.pool
	}
	hold, endHold := context.WithCancel(l.node.Context())
	l.endHold = endHold
	go func() {
		defer endHold()
		l.monitor(hold, via, id)
	}()
	return sim.Grant{Session: id, Lost: hold.Done()}, nil
}

// tryLock returns the session's id, or sim.ErrBusy.
func (l *monitoredLock) tryLock(ctx context.Context) (int64, error) {
	timeout := math.Ceil(l.node.TTL().Seconds())
	if _, err := l.session.ExecContext(ctx, fmt.Sprintf("SET SESSION wait_timeout = %.0f", timeout)); err != nil {
		return 0, err
	}
	var id int64
	err := l.session.QueryRowContext(ctx, "SELECT IF(GET_LOCK(?, 0), CONNECTION_ID(), 0)", l.node.LockName()).Scan(&id)
	if err == nil && id == 0 {
		err = sim.ErrBusy
	}
	return id, err
}

// monitor returns when the hold ends, or a check does not find that the session has the lock.
func (l *monitoredLock) monitor(hold context.Context, via querier, id int64) {
	interval := l.node.TTL() / 5
	for retry.Sleep(hold, interval) {
		ctx, cancel := context.WithTimeout(hold, interval)
		var holder sql.NullInt64
		err := via.QueryRowContext(ctx, "SELECT IS_USED_LOCK(?)", l.node.LockName()).Scan(&holder)
		cancel()
		if err != nil || holder.Int64 != id {
			return
		}
	}
}

func (l *monitoredLock) Release(context.Context) error {
	l.endHold()
	err := l.session.Close()
	if errors.Is(err, sql.ErrConnDone) {
		return nil
	}
	return err
}
