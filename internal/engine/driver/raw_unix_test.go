//go:build unix

package driver

import (
	"bytes"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// joined returns a connection, and the one that it writes to.
func joined() (conn, peer *Conn) {
	peer = NewConn(nil, &net.TCPAddr{}, &net.TCPAddr{})
	return NewConn(peer.Inbox(), &net.TCPAddr{}, &net.TCPAddr{}), peer
}

// receive is one system call on c's socket, for one byte. A close is io.EOF.
func receive(t *testing.T, c *Conn, flags int) (got string, err error) {
	t.Helper()
	require.NoError(t, rawConn{c}.Read(func(fd uintptr) bool {
		buf := make([]byte, 1)
		var n int
		n, _, err = syscall.Recvfrom(int(fd), buf, flags)
		got = string(buf[:max(n, 0)])
		return true
	}))
	if got == "" && err == nil {
		return "", io.EOF
	}
	return got, err
}

func TestARawReadFindsTheConnectionAsItStands(t *testing.T) {
	for _, end := range []error{syscall.EAGAIN, io.EOF, syscall.ECONNRESET} {
		c, _ := joined()
		require.NoError(t, c.Inbox().Send([]byte("ab")))
		if end != error(syscall.EAGAIN) { //nolint:errorlint // the table's own values
			c.Break(end)
		}
		for i, flags := range []int{syscall.MSG_PEEK, 0, syscall.MSG_PEEK} {
			got, err := receive(t, c, flags)
			require.NoError(t, err)
			assert.Equal(t, "aab"[i:i+1], got)
		}
		rest := make([]byte, 2)
		n, err := c.Read(rest)
		require.NoError(t, err)
		assert.Equal(t, "b", string(rest[:n]))
		_, err = receive(t, c, syscall.MSG_PEEK)
		assert.ErrorIs(t, err, end)
	}
}

func TestARawReadWaitsOnSimulatedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := joined()
		start, long := time.Now(), bytes.Repeat([]byte("0123456789"), rawWindow)
		time.AfterFunc(time.Hour, func() { _ = c.Inbox().Send(long) })
		var got []byte
		read := func(fd uintptr) bool {
			got = append(got, drain(int(fd))...)
			return len(got) == len(long)
		}
		require.NoError(t, rawConn{c}.Read(read))
		assert.Equal(t, long, got)
		assert.Equal(t, time.Hour, time.Since(start))

		got = nil
		require.NoError(t, c.SetReadDeadline(time.Now().Add(time.Hour)))
		require.ErrorIs(t, rawConn{c}.Read(read), os.ErrDeadlineExceeded)
		require.NoError(t, c.Close())
		require.ErrorIs(t, rawConn{c}.Read(read), net.ErrClosed)
	})
}

func TestARawWriteReachesThePeer(t *testing.T) {
	c, peer := joined()
	require.NoError(t, rawConn{c}.Write(func(fd uintptr) bool {
		_, err := syscall.Write(int(fd), []byte("ab"))
		return err == nil
	}))
	require.NoError(t, c.Close())
	got, err := io.ReadAll(peer)
	require.NoError(t, err)
	assert.Equal(t, "ab", string(got))
}

// A new descriptor has the lowest free number, so a leak would raise it.
func TestRawCallsLeakNoDescriptors(t *testing.T) {
	c, _ := joined()
	lent := func() (number uintptr) {
		_, _ = receive(t, c, syscall.MSG_PEEK)
		require.NoError(t, rawConn{c}.Write(func(uintptr) bool { return true }))
		require.NoError(t, rawConn{c}.Control(func(fd uintptr) { number = fd }))
		return number
	}
	first := lent()
	require.NoError(t, c.Inbox().Send([]byte("a")))
	assert.Equal(t, first, lent())
	require.NoError(t, c.Inbox().Close())
	assert.Equal(t, first, lent())
	assert.Equal(t, first, lent())
}

func TestACopyToARealSocketCarriesTheData(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	near, err := net.Dial("tcp4", listener.Addr().String())
	require.NoError(t, err)
	far, err := listener.Accept()
	require.NoError(t, err)
	defer far.Close()

	c, _ := joined()
	want := strings.Repeat("a", 2*rawWindow)
	require.NoError(t, c.Inbox().Send([]byte(want)))
	require.NoError(t, c.Inbox().Close())
	_, err = io.Copy(near, c)
	require.NoError(t, err)
	require.NoError(t, near.Close())
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}
