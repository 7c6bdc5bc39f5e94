package barrier

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/process"
)

func TestAnEventLoopIsQuietOnlyOnceAllItsOutputHasBeenRead(t *testing.T) {
	dir, err := process.NewDir()
	require.NoError(t, err)
	defer func() { assert.NoError(t, dir.Remove()) }()
	clock, err := dir.NewClock("a loop", process.ShimSource("eventloop"))
	require.NoError(t, err)
	defer clock.Close()
	loop, err := NewEventLoop(dir)
	require.NoError(t, err)
	defer loop.Close()
	server, err := dir.Start(process.Command{Path: compile(t, "loop.c"), Env: append(clock.Env(), loop.Env()), Control: true})
	require.NoError(t, err)
	defer server.CloseSockets()
	w := NewWatch(server.PID())
	defer w.Close()
	loop.Follow(w)

	for range 20 {
		for request, want := range map[string]int{"": 0, "-": 0, "w": 1, "www": 3, "t": 1, "wt": 2, "b": 1 << 20} {
			_, err := server.Control.Write([]byte(request))
			require.NoError(t, err)
			var output []byte
			_, err = w.Drain(stepLimit, func() (moved bool, err error) {
				before := len(output)
				output, err = server.Control.Drain(output)
				return len(output) > before, err
			})
			require.NoError(t, err)
			read := len(output) // so that a failure does not print it
			require.Equal(t, want, read, "after %q", request)
		}
	}
	assert.NotZero(t, w.loop.answered.Load())
}
