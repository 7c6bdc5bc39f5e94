package machine

import (
	"cmp"
	"errors"
	"io"
	"syscall"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const errRefused = syscall.ECONNREFUSED

// A Conn joins one of a process's sockets to the simulated network. It implements network.ClientEnd.
// What arrives reaches the process only in a step, since the process would run as soon as it did.
type Conn struct {
	// StopDial, if set, is called once the process no longer waits for the connection to be established.
	StopDial func()

	stepper *Stepper
	socket  *process.Socket // nil until the process is given a connection that is inbound
	entry   *socketEntry    // the listener's, if it is inbound
	inbound bool

	out     driver.Socket // nil until it is connected
	options driver.KeepAlive
	filler  int // how much of it is yet to be read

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

// Address is the one that the process has dialled.
func (c *Conn) Address() string { return c.entry.address() }

// Closed reports whether nothing more passes either way.
func (c *Conn) Closed() bool { return c.closed }

// Establish completes the process's dial. What it sends goes to out.
func (c *Conn) Establish(out driver.Socket) {
	c.endDial()
	if c.closed {
		_ = out.Close()
		return
	}
	c.out, c.filler = out, fillerSize
	c.entry.state.Store(connected)
	c.stepper.Run()
}

func (c *Conn) endDial() {
	if c.StopDial != nil {
		c.StopDial()
		c.StopDial = nil
	}
}

// Inbox implements network.ClientEnd.
func (c *Conn) Inbox() driver.End { return c }

// Send implements driver.End.
func (c *Conn) Send(b []byte) error {
	if c.ended == nil && !c.closed {
		c.inbox = append(c.inbox, b...)
		c.stepper.Run()
	}
	return nil
}

// Close implements driver.End.
func (c *Conn) Close() error {
	c.Break(io.EOF)
	return nil
}

// Break implements network.ClientEnd.
func (c *Conn) Break(cause error) {
	c.endDial()
	if c.ended == nil && !c.closed {
		c.ended = cause
		c.stepper.Run()
	}
}

// MarkEnded implements network.ClientEnd. A socket cannot end ahead of its data, so the process learns of it in its turn.
func (*Conn) MarkEnded(error) {}

// Unread implements network.ClientEnd.
func (c *Conn) Unread() bool { return len(c.inbox) > 0 }

// flush gives the process what its socket will take, and reports whether that was anything.
func (c *Conn) flush() bool {
	if c.closed {
		return false
	}
	if c.socket == nil {
		return c.open()
	}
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
	if !c.inbound {
		errno, _ := errors.AsType[syscall.Errno](c.ended)
		refuse(c.socket, c.entry, cmp.Or(errno, errRefused))
	}
	c.close()
	return true
}

// open puts an inbound connection in its listener's queue, and reports whether it could.
func (c *Conn) open() bool {
	socket, err := c.stepper.machine.DialPort(int(c.entry.port))
	if err != nil {
		c.close()
		return false
	}
	c.socket = socket
	return true
}

// collect sends on what the process has written.
func (c *Conn) collect() {
	data, err := c.socket.Drain(nil)
	skipped := min(c.filler, len(data))
	c.filler -= skipped
	_ = c.out.Send(data[skipped:]) // the network's ends do not fail
	if err != nil {
		c.close()
	}
}

// inspect acts on what the process has done to the socket without writing to it. It reports whether the socket can have output.
func (c *Conn) inspect() bool {
	switch {
	case c.socket == nil || c.closed:
		return false
	case c.out == nil:
		// The filler keeps it readable, so only a write can show that the process has given the dial up.
		if _, err := c.socket.TryWrite(nil); err != nil {
			c.close()
		}
		return false
	}
	options := c.entry.options()
	if options != c.options {
		c.options = options
		c.out.SetKeepAlive(options)
	}
	return true
}

func (c *Conn) close() {
	c.closed, c.inbox = true, nil
	c.endDial()
	if c.socket != nil {
		_ = c.socket.Close()
	}
	if c.out != nil {
		_ = c.out.Close()
	}
}
