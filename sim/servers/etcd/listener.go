package etcd

import (
	"net"
	"sync"

	"github.com/locksim/locksim/internal/seam"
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
func (l *listener) admit(from address, back seam.End) (seam.End, error) {
	conn := seam.NewConn(back, l.addr, from)
	if l.own(conn) {
		select {
		case l.incoming <- conn:
			return conn.Inbox(), nil
		case <-l.closed:
		}
	}
	return nil, seam.ErrRefused
}

// own has conn closed with l, and reports false if it is too late for that.
func (l *listener) own(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if isClosed(l.closed) {
		return false
	}
	l.conns = append(l.conns, conn)
	return true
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
