package poll

import (
	"syscall"
	"time"
)

// A SimSocket stands in for the descriptor of a simulated connection.
type SimSocket interface {
	Read([]byte) (int, error)
	Write([]byte) (int, error)
	Close() error
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
	Raw() syscall.RawConn
}

// simSetDeadline takes the mode of setDeadlineImpl: 'r', 'w' or their sum.
func (fd *FD) simSetDeadline(t time.Time, mode int) (err error) {
	if mode != 'w' {
		err = fd.Sim.SetReadDeadline(t)
	}
	if mode != 'r' && err == nil {
		err = fd.Sim.SetWriteDeadline(t)
	}
	return err
}

func (fd *FD) simWritev(buffers *[][]byte) (total int64, err error) {
	for len(*buffers) > 0 && err == nil {
		var n int
		n, err = fd.Sim.Write((*buffers)[0])
		total += int64(n)
		*buffers = (*buffers)[1:]
	}
	return total, err
}
