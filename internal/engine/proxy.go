package engine

import (
	"io"
	"net"
)

// listen gives each of n's addresses a real loopback port, on the wall clock,
// so that a library with no dialer option goes through the faults too.
func (n *node) listen() error {
	for server := range n.world.protocol.Servers {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		n.addrs[server] = listener.Addr().(*net.TCPAddr)
		n.addCleanup(listener.Close)
		go func() {
			for {
				socket, err := listener.AcceptTCP()
				if err != nil {
					return
				}
				go n.proxy(socket, server)
			}
		}()
	}
	return nil
}

func (n *node) proxy(socket *net.TCPConn, server int) {
	defer socket.Close()
	conn, err := n.dial(n.ctx, 0, server)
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
