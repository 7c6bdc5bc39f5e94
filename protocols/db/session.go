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
	// lock is the statement that takes the lock. It selects whether it did, and the session's id.
	lock string
	// unlock is the statement that frees the lock. It selects whether the session held it.
	unlock string
	// connect returns the connection that both statements must run on.
	connect func(ctx context.Context) (connection, error)
	// held is the connection of the current hold, or nil.
	held connection
}

// A connection runs the statements of one hold.
type connection interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	// putBack returns the connection to the pool.
	putBack()
	// discard ends the session, after a statement has failed. The session may hold
	// the lock, and back in the pool it would hold it for ever.
	discard()
}

// sessionProtocol is a session lock on one database.
func sessionProtocol(name string, server sim.Server, open func(n *sim.Node) *sessionLock) sim.Protocol {
	// A holder is not told when a reset, a partition or a restart ends its session.
	// A delay spares the session, but a delayed write can land after the release.
	keepData := []sim.FaultKind{sim.Pause, sim.Overrun, sim.Crash, sim.Skew, sim.Cancel, sim.Reject, sim.Jump, sim.Stall}
	keepMoving := []sim.FaultKind{sim.Pause, sim.Overrun, sim.Skew, sim.Delay, sim.Reset, sim.Cancel, sim.Reject}
	return sim.Protocol{
		Name:            name,
		Servers:         []sim.Server{server},
		Open:            func(n *sim.Node) (sim.Lock, error) { return open(n), nil },
		Lease:           sim.Session,
		ReliableRelease: true,
		Promises: sim.Promises{
			checker.Exclusion: append([]sim.FaultKind{sim.Delay}, keepData...),
			checker.Data:      keepData,
			checker.Lease:     sim.ClientFaults(sim.Reject, sim.Jump, sim.Stall, sim.Restart),
			checker.Progress:  append([]sim.FaultKind{sim.Jump, sim.Stall, sim.Restart}, keepMoving...),
			checker.Handover:  keepMoving,
		},
	}
}

func (l *sessionLock) Acquire(ctx context.Context) (sim.Grant, error) {
	conn, err := l.connect(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	var won bool
	var session int64
	if err := conn.QueryRowContext(ctx, l.lock, l.name).Scan(&won, &session); err != nil {
		conn.discard()
		return sim.Grant{}, err
	}
	if !won {
		conn.putBack()
		return sim.Grant{}, sim.ErrBusy
	}
	l.held = conn
	return sim.Grant{Session: session}, nil
}

func (l *sessionLock) Release(ctx context.Context) error {
	if l.held == nil {
		return sim.ErrNotHeld
	}
	conn := l.held
	l.held = nil
	var wasHeld bool
	if err := conn.QueryRowContext(ctx, l.unlock, l.name).Scan(&wasHeld); err != nil {
		conn.discard()
		return err
	}
	conn.putBack()
	if !wasHeld {
		return sim.ErrNotHeld
	}
	return nil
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

// pinned runs every statement on one connection.
type pinned struct{ *sql.Conn }

func (p pinned) putBack() { _ = p.Close() }

func (p pinned) discard() {
	_ = p.Raw(func(any) error { return driver.ErrBadConn }) // database/sql closes a bad connection
	_ = p.Close()
}
