package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const errRefused = syscall.ECONNREFUSED

// refusalDelay is how long a dial takes that cannot succeed, so that a loop of them lets time pass.
const refusalDelay = time.Millisecond

// A conn joins one of a process's sockets to the simulated network. It implements network.ClientEnd.
// What arrives reaches the process only in a step, since the process would run as soon as it did.
type conn struct {
	stepper *stepper
	socket  *process.Socket
	entry   *socketEntry

	stopDial context.CancelFunc // nil unless a dial is under way
	out      driver.Socket      // nil until it is connected
	options  driver.KeepAlive
	filler   int // how much of it is yet to be read

	inbox  []byte
	ended  error // io.EOF or an errno, once no more will arrive
	told   bool  // the process has been given ended
	closed bool  // nothing more passes either way
}

// refuse fails a socket under the process. entry may be nil.
func refuse(socket *process.Socket, entry *socketEntry, cause syscall.Errno) {
	if entry != nil {
		entry.errno.Store(int32(cause))
	}
	_ = socket.Close()
}

// dial is an event of its own, so that connections are opened in order.
func (c *conn) dial() {
	st, address := c.stepper, c.entry.address()
	host := st.session.host
	switch {
	case c.closed:
	case st.session.ending:
		st.session.after(refusalDelay, func() { c.dialled(nil, errRefused) })
	case slices.Contains(host.Addrs(), address):
		var ctx context.Context
		ctx, c.stopDial = context.WithCancel(context.Background())
		go func() {
			out, err := host.Dial(ctx, address, c)
			host.After(0, func() { c.dialled(out, err) })
		}()
	case engine.IsNodeAddress(address):
		st.session.spoil(errOldAddress)
		host.Refuse("dialled an address of an earlier case")
		host.After(refusalDelay, func() { c.dialled(nil, errRefused) })
	default:
		host.Refuse(fmt.Sprintf("dialled %q", address))
		host.After(refusalDelay, func() { c.dialled(nil, syscall.ENETUNREACH) })
	}
}

var errOldAddress = errors.New("a client that it had closed went on dialling")

func (c *conn) dialled(out driver.Socket, err error) {
	c.endDial()
	switch {
	case c.closed && err == nil:
		_ = out.Close()
	case err != nil:
		c.Break(err)
	default:
		c.out, c.filler = out, fillerSize
		c.entry.state.Store(connected)
		c.stepper.run()
	}
}

func (c *conn) endDial() {
	if c.stopDial != nil {
		c.stopDial()
		c.stopDial = nil
	}
}

// Inbox implements network.ClientEnd.
func (c *conn) Inbox() driver.End { return c }

// Send implements driver.End.
func (c *conn) Send(b []byte) error {
	if c.ended == nil && !c.closed {
		c.inbox = append(c.inbox, b...)
		c.stepper.run()
	}
	return nil
}

// Close implements driver.End.
func (c *conn) Close() error {
	c.Break(io.EOF)
	return nil
}

// Break implements network.ClientEnd.
func (c *conn) Break(cause error) {
	if c.ended == nil && !c.closed {
		c.ended = cause
		c.stepper.run()
	}
}

// MarkEnded implements network.ClientEnd. A socket cannot end ahead of its data, so the process learns of it in its turn.
func (*conn) MarkEnded(error) {}

// Unread implements network.ClientEnd.
func (c *conn) Unread() bool { return len(c.inbox) > 0 }

// flush gives the process what its socket will take, and reports whether that was anything.
func (c *conn) flush() bool {
	if len(c.inbox) > 0 {
		n, err := c.socket.TryWrite(c.inbox)
		if err != nil { // the process has closed it
			n = len(c.inbox)
		}
		c.inbox = c.inbox[n:]
		return n > 0
	}
	if c.ended == nil || c.told {
		return false
	}
	c.told = true
	if errors.Is(c.ended, io.EOF) {
		c.socket.CloseWrite()
		return true
	}
	errno, _ := errors.AsType[syscall.Errno](c.ended)
	refuse(c.socket, c.entry, cmp.Or(errno, errRefused))
	c.close()
	return true
}

// collect sends on what the process has written.
func (c *conn) collect() {
	data, err := c.socket.Drain(nil)
	skipped := min(c.filler, len(data))
	c.filler -= skipped
	_ = c.out.Send(data[skipped:]) // the network's ends do not fail
	if err != nil {
		c.close()
	}
}

// inspect acts on what the process has done to the socket without writing to it.
func (c *conn) inspect() {
	if c.out == nil {
		// The filler keeps it readable, so only a write can show that the process has given the dial up.
		if _, err := c.socket.TryWrite(nil); err != nil {
			c.close()
		}
		return
	}
	options := c.entry.options()
	if options != c.options {
		c.options = options
		c.out.SetKeepAlive(options)
	}
}

func (c *conn) close() {
	c.closed, c.inbox = true, nil
	c.endDial()
	_ = c.socket.Close()
	if c.out != nil {
		_ = c.out.Close()
	}
}
