package redis

import (
	"bytes"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process/machine"
)

// A nodeConn is a client's connection to a node. It implements driver.Rejecter.
type nodeConn struct {
	*machine.Conn
	node *node
	busy *driver.Rejection // the latest for which it was sent stand-ins
	// output is the last that the node sent.
	output []byte
}

// accept takes a client's connection.
func (n *node) accept(client driver.End) (_ driver.End, err error) {
	if !n.up() {
		return nil, driver.ErrRefused
	}
	c := &nodeConn{node: n}
	c.Conn, err = n.stepper.Accept(port, replies{client.(driver.Socket), c})
	if err != nil {
		return nil, err
	}
	n.clients = append(slices.DeleteFunc(n.clients, (*machine.Conn).Closed), c.Conn)
	return c, nil
}

// replies is the way back to a nodeConn's client.
type replies struct {
	driver.Socket
	conn *nodeConn
}

func (r replies) Send(b []byte) error {
	r.conn.output = b
	return r.Socket.Send(withBusyErrors(b, r.conn.busy))
}

func (c *nodeConn) Send(b []byte) error {
	n := c.node
	n.changed, c.output = true, nil
	err := c.Conn.Send(b)
	redirected := bytes.HasPrefix(c.output, []byte("-MOVED "))
	if len(n.group.primaries) > 1 && !redirected && mayExtend.Match(b) {
		n.group.written = n
	}
	return err
}

// Reject serves a request to a sentinel, which has none of these states.
func (c *nodeConn) Reject(b []byte, r *driver.Rejection) error {
	n := c.node
	if n.isSentinel() || c.Closed() {
		return c.Send(b)
	}
	if r.Mode == driver.Busy {
		replaced, whole := withStandIns(b)
		if whole {
			b, c.busy = replaced, r
		}
		return c.Send(b)
	}
	return n.explain(states[r.Mode].during(stepwise{n}, r, func() ([]byte, error) {
		err := c.Send(b)
		return c.output, err
	}))
}

// stepwise runs each command on a node in a step of its own.
type stepwise struct{ node *node }

func (s stepwise) do(args ...string) (reply []string, err error) {
	err = errors.New("it has stopped")
	s.node.command(func(c *control) error {
		reply, err = c.do(args...)
		return nil
	})
	return reply, err
}
