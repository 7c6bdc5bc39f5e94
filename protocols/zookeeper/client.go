package zookeeper

import (
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/zookeeper"
)

// A client is a node's one connection, which all its locks share.
type client struct {
	*zk.Conn

	mu   sync.Mutex
	lost chan struct{} // closed, and replaced, at each disconnection
}

// connect returns once the client has a session.
func connect(n *sim.Node) (*client, error) {
	return sim.PerNode(n, "client", func() (*client, error) {
		conn, events, err := server.Client(n)
		if err != nil {
			return nil, err
		}
		for event := range events {
			if event.State == zk.StateHasSession {
				c := &client{Conn: conn, lost: make(chan struct{})}
				go c.watchSession(events)
				return c, nil
			}
		}
		return nil, zk.ErrClosing
	})
}

// watchSession treats every disconnection as a loss. A client learns that its session
// has expired only when it reconnects, by which time another may hold the lock.
func (c *client) watchSession(events <-chan zk.Event) {
	for event := range events {
		if event.Type == zk.EventSession && event.State == zk.StateDisconnected {
			c.mu.Lock()
			close(c.lost)
			c.lost = make(chan struct{})
			c.mu.Unlock()
		}
	}
}

// online reports whether a call would be sent now. Otherwise it would wait in
// the client's queue, where it cannot be cancelled.
func (c *client) online() bool { return c.State() == zk.StateHasSession }

// nextLoss returns a channel that is closed when the session is next in doubt.
func (c *client) nextLoss() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost
}
