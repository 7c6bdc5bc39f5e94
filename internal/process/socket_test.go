//go:build linux

package process

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connectedPair(t *testing.T) (near, far *Socket) {
	t.Helper()
	listener, err := Listen()
	require.NoError(t, err)
	defer listener.Close()
	near, err = DialPort(listener.Port)
	require.NoError(t, err)
	far, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func TestMoreThanABufferGetsThrough(t *testing.T) {
	near, far := connectedPair(t)
	sent := bytes.Repeat([]byte("0123456789"), 1<<20)
	go func() {
		_, err := near.Write(sent)
		assert.NoError(t, err)
		_ = near.Close()
	}()
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
}

func TestAWriteThatNobodyReadsGivesUp(t *testing.T) {
	near, _ := connectedPair(t)
	near.Limit = time.Millisecond
	_, err := near.Write(make([]byte, 64<<20))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestReadableNamesTheSocketsThatHaveBytes(t *testing.T) {
	quiet, _ := connectedPair(t)
	closed, _ := connectedPair(t)
	spoken, speaker := connectedPair(t)
	require.NoError(t, closed.Close())
	_, err := speaker.Write([]byte("x"))
	require.NoError(t, err)
	ready, err := Readable([]*Socket{quiet, closed, spoken}, DefaultLimit)
	require.NoError(t, err)
	assert.Equal(t, []int{2}, ready)
}

func TestFreePortSkipsOneInUse(t *testing.T) {
	first, err := FreePort()
	require.NoError(t, err)
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first))
	require.NoError(t, err)
	defer listener.Close()
	portsTried.Add(-1)
	second, err := FreePort()
	require.NoError(t, err)
	assert.NotEqual(t, first, second)
	assert.Less(t, second, 32768)
}
