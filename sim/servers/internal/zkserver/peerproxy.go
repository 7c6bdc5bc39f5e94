package zkserver

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// A peerProxy carries the traffic between an ensemble's members. It has a loopback
// listener for each direction and port, so that one member can be cut off.
type peerProxy struct {
	ctx   context.Context
	close context.CancelFunc

	mu       sync.Mutex
	isolated *member
	healed   chan struct{}
}

func newPeerProxy() *peerProxy {
	p := &peerProxy{}
	p.ctx, p.close = context.WithCancel(context.Background())
	return p
}

// isolate silences m's links until heal is called. What was sent meanwhile then
// arrives, as it would over TCP.
func (p *peerProxy) isolate(m *member) (heal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	healed := make(chan struct{})
	p.isolated, p.healed = m, healed
	return func() { close(healed) }
}

// awaitConnected waits until a and b can hear each other.
func (p *peerProxy) awaitConnected(a, b *member) {
	p.mu.Lock()
	isolated, healed := p.isolated, p.healed
	p.mu.Unlock()
	if isolated == a || isolated == b {
		<-healed
	}
}

// A route is the listeners by which one member reaches another.
type route struct{ quorum, election net.Listener }

// join opens the routes, and returns each member's "server." lines.
func (p *peerProxy) join(members []*member) (map[*member][]string, error) {
	routes := map[[2]*member]route{}
	lines := map[*member][]string{}
	for _, from := range members {
		for _, to := range members {
			quorum, election := to.quorum, to.election
			if from != to {
				r, err := p.newRoute()
				if err != nil {
					return nil, err
				}
				routes[[2]*member{from, to}] = r
				quorum, election = portOf(r.quorum), portOf(r.election)
			}
			lines[from] = append(lines[from], fmt.Sprintf("server.%d=127.0.0.1:%d:%d", to.id, quorum, election))
		}
	}
	for ends, r := range routes {
		from, to := ends[0], ends[1]
		go p.serve(r.quorum, from, to, to.quorum, "")
		go p.serve(r.election, from, to, to.election, routes[[2]*member{to, from}].election.Addr().String())
	}
	return lines, nil
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func (p *peerProxy) newRoute() (r route, err error) {
	for _, slot := range []*net.Listener{&r.quorum, &r.election} {
		listener, err := net.Listen("tcp", loopback(0))
		if err != nil {
			return route{}, err
		}
		context.AfterFunc(p.ctx, func() { _ = listener.Close() })
		*slot = listener
	}
	return r, nil
}

// serve proxies connections to a port of member to. For an election port,
// callback is the proxy that leads the other way.
func (p *peerProxy) serve(listener net.Listener, from, to *member, port int, callback string) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			near := tls.Server(socket, to.tls)
			defer near.Close()
			p.awaitConnected(from, to)
			if near.HandshakeContext(p.ctx) != nil {
				return
			}
			far, err := dialPeer(to, port)
			if err != nil {
				return
			}
			defer far.Close()
			if callback != "" && redirectCallback(far, near, callback) != nil {
				return
			}
			go p.copy(near, far, from, to)
			p.copy(far, near, from, to)
		}()
	}
}

// dialPeer keeps trying for a moment, as a follower does while its new leader
// opens its port. The follower cannot, since the proxy has already accepted it.
func dialPeer(to *member, port int) (conn net.Conn, err error) {
	for range 10 {
		conn, err = to.dial(port)
		if err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return conn, err
}

// redirectCallback passes on an election connection's greeting with another
// address in it. The receiver may call that address, which would go round the proxies.
func redirectCallback(to io.Writer, from io.Reader, callback string) error {
	var head [8 + 8 + 4]byte // a protocol version, the sender's id, and the address's length
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, from, int64(binary.BigEndian.Uint32(head[16:]))); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(head[16:], uint32(len(callback)))
	_, err := to.Write(append(head[:], callback...))
	return err
}

func (p *peerProxy) copy(to, from net.Conn, a, b *member) {
	defer to.Close()
	buf := make([]byte, 16<<10)
	for {
		n, readErr := from.Read(buf)
		p.awaitConnected(a, b)
		_, err := to.Write(buf[:n])
		if err != nil || readErr != nil {
			return
		}
	}
}
