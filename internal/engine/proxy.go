package engine

import (
	"fmt"
	"io"
	"net"
)

// A peerCheck reports whether a connection to one listener, from the given
// address, is our own. Anybody else who got through could act as us on the server.
type peerCheck func(peer *net.TCPAddr) (bool, error)

// listen gives each of p's addresses a real loopback port, on the wall clock,
// so that a library with no dialer option goes through the faults too. No server is then in a topology, so each has one link.
func (p *process) listen() error {
	for server := range p.world.protocol.Servers {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		p.links[server].addr = listener.Addr().(*net.TCPAddr)
		p.addCleanup(listener.Close)
		check, err := newPeerCheck(p.links[server].addr)
		if err != nil {
			return cannotCheck(err)
		}
		go p.serve(listener, check, server)
	}
	return nil
}

func cannotCheck(err error) error {
	return fmt.Errorf("the wall clock's ports must keep other users out, and the owner of a connection cannot be looked up: %w", err)
}

// serve proxies our own connections, and resets all others unread.
func (p *process) serve(listener *net.TCPListener, check peerCheck, server int) {
	for {
		socket, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		ours, err := check(socket.RemoteAddr().(*net.TCPAddr))
		if err != nil {
			p.world.fail(cannotCheck(err))
		}
		if ours {
			go p.proxy(socket, server)
			continue
		}
		_ = socket.SetLinger(0)
		_ = socket.Close()
	}
}

func (p *process) proxy(socket *net.TCPConn, server int) {
	defer socket.Close()
	conn, err := p.dial(p.ctx, 0, server)
	if err == nil {
		go func() {
			_, _ = io.Copy(conn, socket)
			_ = conn.Close()
		}()
		_, err = io.Copy(socket, conn)
	}
	if err != nil {
		_ = socket.SetLinger(0) // the client sees a reset
	}
}
