package zookeeper

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

// libraryLock adapts the Lock of github.com/go-zookeeper/zk, unmodified. Its
// calls take no context, and it has no way to say that a hold is lost.
type libraryLock struct {
	node *sim.Node
	conn *zk.Conn
	lock *zk.Lock
}

func openLibraryLock(n *sim.Node) (sim.Lock, error) {
	conn, _, err := server.Client(n)
	if err != nil {
		return nil, err
	}
	lock := zk.NewLock(conn, lockPath(n), zk.WorldACL(zk.PermAll))
	return libraryLock{node: n, conn: conn, lock: lock}, nil
}

func (l libraryLock) Acquire(context.Context) (sim.Grant, error) {
	if err := l.lock.Lock(); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Session: l.conn.SessionID()}, nil
}

// Release tries until the server answers. Unlock keeps its node's name after an
// error so that it can be called again, and the node stays until it is.
func (l libraryLock) Release(context.Context) error {
	for {
		err := l.lock.Unlock()
		if errors.Is(err, zk.ErrNotLocked) || errors.Is(err, zk.ErrNoNode) {
			return sim.ErrNotHeld
		}
		if err == nil || l.node.Context().Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
