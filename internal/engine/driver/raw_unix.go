//go:build unix

package driver

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

// SyscallConn implements syscall.Conn. Drivers use it to ask the kernel whether
// a pooled connection is still alive, and take any other kind to be healthy.
// Each call is lent a real socket that is in the state that c is in at that moment.
func (c *Conn) SyscallConn() (syscall.RawConn, error) { return rawConn{c}, nil }

type rawConn struct{ *Conn }

// rawWindow is the most that one call can read. Any socket's buffer has room for it.
const rawWindow = 2 << 10

// A snapshot is what a read of a connection would find.
type snapshot struct {
	data []byte
	end  error // what follows the data, or nil if more may come
}

func (c *Conn) snapshot() snapshot {
	if c.in.Len() > rawWindow {
		return snapshot{data: bytes.Clone(c.in.Bytes()[:rawWindow])}
	}
	return snapshot{bytes.Clone(c.in.Bytes()), c.ended}
}

func (s snapshot) quiet() bool { return len(s.data) == 0 && s.end == nil }

// quietSocket stands for every connection that has nothing to read, so the check
// of a healthy one costs only the driver's own system call. It is never closed.
var quietSocket = sync.OnceValues(socketPair)

// Control implements syscall.RawConn. Options that f sets have no effect.
func (r rawConn) Control(f func(fd uintptr)) error {
	defer systemCall()()
	r.mu.Lock()
	s, closed := r.snapshot(), r.closed
	r.mu.Unlock()
	if closed {
		return r.opError("raw-control", net.ErrClosed)
	}
	_, err := s.lend(f)
	return err
}

// Read implements syscall.RawConn.
func (r rawConn) Read(f func(fd uintptr) (done bool)) error {
	defer systemCall()()
	for done, wait := false, false; !done; wait = true {
		s, err := r.await(wait)
		if err != nil {
			return r.opError("raw-read", err)
		}
		pair, err := quietSocket()
		if err == nil && s.quiet() {
			done = f(uintptr(pair[0]))
			continue
		}
		taken, err := s.lend(func(fd uintptr) { done = f(fd) })
		if err != nil {
			return err
		}
		r.update(func() { r.in.Next(taken) })
	}
	return nil
}

// await returns a snapshot, and with wait one that is not quiet.
func (r rawConn) await(wait bool) (snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		s := r.snapshot()
		switch {
		case r.closed:
			return s, net.ErrClosed
		case passed(r.readDeadline):
			return s, os.ErrDeadlineExceeded
		case !wait || !s.quiet():
			return s, nil
		}
		r.changed.Wait()
	}
}

// Write implements syscall.RawConn.
func (r rawConn) Write(f func(fd uintptr) (done bool)) error {
	defer systemCall()()
	pair, err := socketPair()
	if err != nil {
		return err
	}
	defer syscall.Close(pair[0])
	defer syscall.Close(pair[1])
	for done := false; !done && err == nil; {
		done = f(uintptr(pair[0]))
		_, err = r.Conn.Write(drain(pair[1]))
	}
	return err
}

// lend calls f with a new socket that reads as s, and returns how many bytes f took.
func (s snapshot) lend(f func(fd uintptr)) (taken int, err error) {
	pair, err := socketPair()
	if err != nil {
		return 0, err
	}
	near, far := pair[0], pair[1]
	defer syscall.Close(near)
	_, err = syscall.Write(far, s.data)
	if err == nil && s.end != nil && !errors.Is(s.end, io.EOF) {
		// A socket that is closed over unread data resets its peer.
		_, err = syscall.Write(near, []byte{0})
	}
	if s.end == nil {
		defer syscall.Close(far)
	} else {
		_ = syscall.Close(far)
	}
	if err != nil {
		return 0, os.NewSyscallError("write", err)
	}
	f(uintptr(near))
	return len(s.data) - len(drain(near)), nil
}

// socketPair returns two joined sockets that never block, and that no child inherits.
func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return pair, os.NewSyscallError("socketpair", err)
	}
	for _, fd := range pair {
		syscall.CloseOnExec(fd)
		_ = syscall.SetNonblock(fd, true) // fails only for a bad descriptor
	}
	return pair, nil
}

// drain reads all that a socket has.
func drain(fd int) (all []byte) {
	buf := make([]byte, rawWindow)
	for {
		n, _ := syscall.Read(fd, buf)
		if n <= 0 {
			return all
		}
		all = append(all, buf[:n]...)
	}
}
