package zookeeper

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

// libraryLock adapts the Lock of github.com/go-zookeeper/zk, unmodified. Its
// calls take no context, and it has no way to say that a hold is lost.
type libraryLock struct {
	conn *zk.Conn
	lock *zk.Lock
}

func openLibraryLock(n *sim.Node) (sim.Lock, error) {
	conn, _, err := server.Client(n)
	if err != nil {
		return nil, err
	}
	return libraryLock{conn, zk.NewLock(conn, lockPath(n), zk.WorldACL(zk.PermAll))}, nil
}

func (l libraryLock) Acquire(context.Context) (sim.Grant, error) {
	if err := l.lock.Lock(); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Session: l.conn.SessionID()}, nil
}

func (l libraryLock) Release(context.Context) error {
	err := l.lock.Unlock()
	if errors.Is(err, zk.ErrNotLocked) || errors.Is(err, zk.ErrNoNode) {
		return sim.ErrNotHeld
	}
	return err
}
