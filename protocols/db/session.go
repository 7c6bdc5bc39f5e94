package db

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// A sessionLock is held by a database session, for as long as that lives. It has
// no TTL, so no pause ends it. A holder that vanishes without closing its
// connection, or whose close is lost in a partition, keeps it until the server
// gives up on that connection.
type sessionLock struct {
	name string
	// lock selects whether it won and the session's id, and unlock whether it held.
	lock, unlock string
	// connect returns the connection that both statements must run on.
	connect func(ctx context.Context) (connection, error)
	held    connection
}

// A connection runs the statements of one hold.
type connection interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	// finish is told whether the last statement failed.
	finish(failed bool)
}

func sessionProtocol(name string, server sim.Server, open func(n *sim.Node) *sessionLock) sim.Protocol {
	// A holder is not told when a reset, a partition or a restart ends its session.
	// A delay spares the session, but a delayed write can land after the release.
	keepData := []sim.FaultKind{sim.Pause, sim.Overrun, sim.Crash, sim.Skew, sim.Cancel, sim.Jump, sim.Stall}
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server},
		Open:            func(n *sim.Node) (sim.Lock, error) { return open(n), nil },
		Lease:           sim.Session,
		ReliableRelease: true,
		Promises: sim.Promises{
			checker.Exclusion: append([]sim.FaultKind{sim.Delay}, keepData...),
			checker.Data:      keepData,
			checker.Lease:     sim.ClientFaults(sim.Jump, sim.Stall, sim.Restart),
			checker.Progress:  {sim.Pause, sim.Overrun, sim.Skew, sim.Delay, sim.Reset, sim.Cancel, sim.Jump, sim.Stall, sim.Restart},
		},
	}
}

func (l *sessionLock) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	conn, err := l.connect(ctx)
	if err != nil {
		return grant, err
	}
	var won bool
	err = conn.QueryRowContext(ctx, l.lock, l.name).Scan(&won, &grant.Session)
	if err == nil && won {
		l.held = conn
		return grant, nil
	}
	if conn.finish(err != nil); err == nil {
		err = sim.ErrBusy
	}
	return sim.Grant{}, err
}

func (l *sessionLock) Release(ctx context.Context) error {
	conn := l.held
	if l.held = nil; conn == nil {
		return sim.ErrNotHeld
	}
	var held bool
	err := conn.QueryRowContext(ctx, l.unlock, l.name).Scan(&held)
	if conn.finish(err != nil); err == nil && !held {
		return sim.ErrNotHeld
	}
	return err
}

// pin takes a connection out of the pool for the length of a hold.
func pin(n *sim.Node, db *sql.DB) func(ctx context.Context) (connection, error) {
	return func(ctx context.Context) (connection, error) {
		conn, err := db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		n.Cleanup(conn.Close) // a node that crashes never releases
		return pinned{conn}, nil
	}
}

type pinned struct{ *sql.Conn }

// finish ends the session after a failure. It may hold the lock, and back in the
// pool it would hold it for ever.
func (p pinned) finish(failed bool) {
	if failed {
		_ = p.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = p.Close()
}
