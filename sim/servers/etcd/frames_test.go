package etcd

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
)

func TestOnlyAPacketWithDataCanRenew(t *testing.T) {
	var packet bytes.Buffer
	framer := http2.NewFramer(&packet, nil)
	require.NoError(t, framer.WritePing(false, [8]byte{}))
	require.NoError(t, framer.WriteWindowUpdate(0, 100))
	assert.True(t, embedded{}.IsChatter(packet.Bytes()))
	require.NoError(t, framer.WriteData(1, false, []byte("keep-alive")))
	assert.False(t, embedded{}.IsChatter(packet.Bytes()))
}
