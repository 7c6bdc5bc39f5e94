package driver

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

// A Conn is a net.Conn over Ends. Its writes never block, and its reads block
// in a way that lets a bubble's time move.
type Conn struct {
	out           End
	local, remote net.Addr

	mu            sync.Mutex
	changed       sync.Cond
	in            bytes.Buffer
	ended         error // io.EOF or an errno, once the kernel knows that no more will come
	readErr       error // what Read returns once in is empty
	writeErr      error
	closed        bool
	readDeadline  time.Time
	writeDeadline time.Time
	timer         *time.Timer
}

// NewConn returns a connection whose writes go to out.
func NewConn(out End, local, remote net.Addr) *Conn {
	c := &Conn{out: out, local: local, remote: remote}
	c.changed.L = &c.mu
	return c
}

// Inbox returns the End that feeds c's reads.
func (c *Conn) Inbox() End { return inbox{c} }

type inbox struct{ c *Conn }

func (i inbox) Send(b []byte) error {
	i.c.update(func() {
		if !i.c.closed && i.c.readErr == nil {
			i.c.in.Write(b)
		}
	})
	return nil
}

func (i inbox) Close() error {
	i.c.Break(io.EOF)
	return nil
}

// Break ends what the peer sends. With io.EOF the peer has closed, and with an
// errno the connection has failed, and so do writes. Reads end with the first
// cause, once what has already arrived is used up.
func (c *Conn) Break(cause error) {
	c.update(func() {
		c.end(cause)
		c.readErr = c.ended
		if !errors.Is(c.ended, io.EOF) {
			c.readErr = c.syscallError("read", c.ended)
		}
	})
}

// MarkEnded is like Break for writes and for SyscallConn, but reads go on waiting
// until Break is called.
func (c *Conn) MarkEnded(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(cause)
}

func (c *Conn) end(cause error) {
	switch {
	case errors.Is(cause, io.EOF) || c.writeErr != nil:
	case c.ended == nil:
		c.writeErr = c.syscallError("write", cause)
	default:
		c.writeErr = c.syscallError("write", syscall.EPIPE)
	}
	c.ended = cmp.Or(c.ended, cause)
}

// Unread reports whether data has arrived that has not been read.
func (c *Conn) Unread() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.in.Len() > 0
}

func (c *Conn) update(f func()) {
	goruntime.Shield()
	defer goruntime.Unshield()
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	c.changed.Broadcast()
}

func (c *Conn) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Addr: c.remote, Err: err}
}

func (c *Conn) syscallError(op string, errno error) error {
	return c.opError(op, os.NewSyscallError(op, errno))
}

// systemCall begins what a kernel would do, and returns the function that ends it. A pause can begin before it, and not within.
func systemCall() (end func()) {
	goruntime.Point()
	goruntime.Shield()
	return goruntime.Unshield
}

// monotonic restates a deadline so that no later step of the caller's wall clock moves it.
func monotonic(deadline time.Time) time.Time {
	if deadline.IsZero() {
		return deadline
	}
	now := time.Now()
	return now.Add(deadline.Sub(now))
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// Read implements net.Conn.
func (c *Conn) Read(b []byte) (int, error) {
	defer systemCall()()
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, c.opError("read", net.ErrClosed)
		case passed(c.readDeadline):
			return 0, c.opError("read", os.ErrDeadlineExceeded)
		case c.in.Len() > 0:
			return c.in.Read(b)
		case c.readErr != nil:
			return 0, c.readErr
		}
		c.changed.Wait()
	}
}

// WriteTo implements io.WriterTo. Without it, io.Copy to a real socket would
// hand the socket that SyscallConn lends to sendfile.
func (c *Conn) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{c}) }

// Write implements net.Conn.
func (c *Conn) Write(b []byte) (int, error) {
	defer systemCall()()
	c.mu.Lock()
	err := c.writeErr
	if c.closed {
		err = c.opError("write", net.ErrClosed)
	} else if passed(c.writeDeadline) {
		err = c.opError("write", os.ErrDeadlineExceeded)
	}
	c.mu.Unlock()
	if err == nil && len(b) > 0 {
		err = c.out.Send(b)
	}
	if err != nil {
		return 0, err
	}
	return len(b), nil
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	defer systemCall()()
	var again bool
	c.update(func() {
		again, c.closed = c.closed, true
		if c.timer != nil {
			c.timer.Stop()
		}
	})
	if again {
		return c.opError("close", net.ErrClosed)
	}
	return c.out.Close()
}

// SetReadDeadline implements net.Conn.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.update(func() {
		t = monotonic(t)
		c.readDeadline = t
		switch {
		case t.IsZero() || c.closed:
			if c.timer != nil {
				c.timer.Stop()
			}
		case c.timer == nil:
			c.timer = time.AfterFunc(time.Until(t), func() { c.update(func() {}) })
		default:
			c.timer.Reset(time.Until(t))
		}
	})
	return nil
}

// SetWriteDeadline implements net.Conn.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	goruntime.Shield()
	defer goruntime.Unshield()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writeDeadline = monotonic(t)
	return nil
}

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(t time.Time) error {
	_ = c.SetWriteDeadline(t)
	return c.SetReadDeadline(t)
}

// LocalAddr implements net.Conn.
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr implements net.Conn.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }
