package engine

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The kernel lists a closed socket as root's. If that were believed, anybody could
// send root's server a command and hang up.
func TestAPeerIsOursOnlyWhileItIsOpen(t *testing.T) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	addr := listener.Addr().(*net.TCPAddr)
	check, err := newPeerCheck(addr)
	require.NoError(t, err)
	ours := func(peer net.Addr) bool {
		ours, err := check(peer.(*net.TCPAddr))
		require.NoError(t, err)
		return ours
	}
	for _, linger := range []int{-1, 0} { // a close, and a reset
		conn, err := net.DialTCP("tcp4", nil, addr)
		require.NoError(t, err)
		assert.True(t, ours(conn.LocalAddr()))
		require.NoError(t, conn.SetLinger(linger))
		require.NoError(t, conn.Close())
		assert.False(t, ours(conn.LocalAddr()))
	}
	assert.False(t, ours(addr), "a listener is nobody's peer")
}
