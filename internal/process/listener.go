package process

import (
	"fmt"
)

// A Listener is a unix socket, or a TCP port on 127.0.0.1 which no other program can take until it is closed.
type Listener struct {
	Port   int
	socket *Socket
}

// Listen opens a new port.
func Listen() (*Listener, error) {
	fd, port, err := listenLoopback()
	if err != nil {
		return nil, fmt.Errorf("listening on loopback: %w", err)
	}
	return &Listener{Port: port, socket: newSocket(fd)}, nil
}

// Accept returns the next connection to arrive within DefaultLimit.
func (l *Listener) Accept() (*Socket, error) {
	var fd int
	err := l.socket.await(false, After(DefaultLimit))
	if err == nil {
		fd, err = acceptFD(l.socket.fd)
	}
	if err != nil {
		return nil, fmt.Errorf("accepting on port %d: %w", l.Port, err)
	}
	return newSocket(fd), nil
}

// ListenUnix opens a unix socket. Its Port is zero.
func ListenUnix(path string) (*Listener, error) {
	fd, err := listenUnix(path)
	if err != nil {
		return nil, fmt.Errorf("listening on %s: %w", path, err)
	}
	return &Listener{socket: newSocket(fd)}, nil
}

// Socket returns what Readable takes to say that a connection has arrived.
func (l *Listener) Socket() *Socket { return l.socket }

// Close gives the port up.
func (l *Listener) Close() error { return l.socket.Close() }
