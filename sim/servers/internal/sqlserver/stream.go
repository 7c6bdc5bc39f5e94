package sqlserver

import (
	"io"
	"net"
	"time"
)

// A stream is a net.Conn with no deadlines, for something that bounds its own waits.
type stream struct{ io.ReadWriteCloser }

func (stream) LocalAddr() net.Addr              { return &net.UnixAddr{Net: "unix"} }
func (stream) RemoteAddr() net.Addr             { return &net.UnixAddr{Net: "unix"} }
func (stream) SetDeadline(time.Time) error      { return nil }
func (stream) SetReadDeadline(time.Time) error  { return nil }
func (stream) SetWriteDeadline(time.Time) error { return nil }
