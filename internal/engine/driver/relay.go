package driver

import "net"

// Relay joins a real socket to the simulated network, on the wall clock. What
// arrives on the socket goes to peer, and what is sent to the returned End goes
// to the socket. A socket that fails is a connection that closed, not an error.
func Relay(socket net.Conn, peer End) End {
	go func() {
		defer peer.Close()
		buf := make([]byte, 16<<10)
		for {
			n, err := socket.Read(buf)
			if n > 0 {
				_ = peer.Send(buf[:n])
			}
			if err != nil {
				_ = socket.Close()
				return
			}
		}
	}()
	return socketEnd{socket}
}

type socketEnd struct{ socket net.Conn }

func (s socketEnd) Send(b []byte) error {
	if _, err := s.socket.Write(b); err != nil {
		_ = s.socket.Close()
	}
	return nil
}

func (s socketEnd) Close() error {
	_ = s.socket.Close()
	return nil
}
