package sqlserver

import (
	"io"
	"net"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
)

// A stream is a net.Conn with no deadlines, for something that bounds its own waits.
type stream struct{ io.ReadWriteCloser }

func (stream) LocalAddr() net.Addr              { return &net.UnixAddr{Net: "unix"} }
func (stream) RemoteAddr() net.Addr             { return &net.UnixAddr{Net: "unix"} }
func (stream) SetDeadline(time.Time) error      { return nil }
func (stream) SetReadDeadline(time.Time) error  { return nil }
func (stream) SetWriteDeadline(time.Time) error { return nil }

// A yielding socket keeps its reader on the processor that it shares with the server.
type yielding struct{ *process.Socket }

func (y yielding) Read(b []byte) (int, error) {
	barrier.YieldUntilReadable(y.Socket)
	return y.Socket.Read(b)
}
