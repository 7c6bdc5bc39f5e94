package etcd

import (
	"net"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
)

// An address names a node or a member. gRPC hands it to interceptors, which is
// how a lease is traced to the node that asked for it.
type address string

func (address) Network() string  { return "locksim" }
func (a address) String() string { return string(a) }

// A listener is a net.Listener for simulated connections. Closing it closes
// them too, as the death of a process would.
type listener struct {
	addr     address
	incoming chan net.Conn
	closed   chan struct{}

	mu    sync.Mutex
	conns []net.Conn
}

func newListener(addr address) *listener {
	return &listener{addr: addr, incoming: make(chan net.Conn), closed: make(chan struct{})}
}

// admit hands the server a connection whose replies go to back.
func (l *listener) admit(from address, back driver.End) (driver.End, error) {
	conn := driver.NewConn(back, l.addr, from)
	owned, err := l.own(conn)
	if err != nil {
		return nil, driver.ErrRefused
	}
	select {
	case l.incoming <- owned:
		return conn.Inbox(), nil
	case <-l.closed:
		return nil, driver.ErrRefused
	}
}

// own has conn closed with l, and fails if it is too late for that. Use the
// connection that it returns, which l lets go of when it is closed.
func (l *listener) own(conn net.Conn) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.closed) {
		return nil, net.ErrClosed
	}
	l.conns = append(l.conns, conn)
	return ownedConn{conn, l}, nil
}

type ownedConn struct {
	net.Conn
	owner *listener
}

func (c ownedConn) Close() error {
	l := c.owner
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other net.Conn) bool { return other == c.Conn })
	return c.Conn.Close()
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.incoming:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !isClosed(l.closed) {
		close(l.closed)
	}
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
