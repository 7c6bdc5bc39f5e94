//go:build unix

package pool

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
)

var refusal = &driver.MissingError{Server: "redis", Cause: "it is too old", Install: "upgrade it", Named: true, Refused: true}

// TestMain makes this program a worker, whose every protocol needs a server that is refused.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		Serve(search.Local{}, func(name string) (search.Protocol, error) {
			if name == "fatal" {
				var mu sync.Mutex
				mu.Unlock()
			}
			return search.Protocol{}, fmt.Errorf("%s: %w", name, refusal)
		})
		return
	}
	m.Run()
}

func newPool(t *testing.T) *Pool {
	self, err := os.Executable()
	require.NoError(t, err)
	p := New(1, self, "serve")
	t.Cleanup(p.Close)
	return p
}

func TestAMissingServerKeepsItsType(t *testing.T) {
	_, err := newPool(t).Run(t.Context(), search.Protocol{Protocol: engine.Protocol{Name: "lock"}}, search.Job{})
	require.EqualError(t, err, "lock: "+refusal.Error())
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Equal(t, refusal, missing)
}

func TestAWorkerLeavesSignalsToItsParent(t *testing.T) {
	p := newPool(t)
	ask := func() *Worker {
		_, err := p.Run(t.Context(), search.Protocol{}, search.Job{})
		require.ErrorContains(t, err, refusal.Cause)
		return p.idle[p.command[0]][0]
	}
	first := ask()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		require.NoError(t, first.cmd.Process.Signal(signal))
		assert.Same(t, first, ask(), signal)
	}
}

func TestAnIdleWorkerKeepsBeatingAndAStoppedOneDoesNot(t *testing.T) {
	p := newPool(t)
	_, _ = p.Run(t.Context(), search.Protocol{}, search.Job{})
	w := p.idle[p.command[0]][0]
	for range 3 {
		w.monitor.heard.Store(false)
		require.Eventually(t, w.monitor.heard.Load, frozenTicks*tick, tick/10)
	}
	assert.Empty(t, w.stderr.text())

	require.NoError(t, w.cmd.Process.Signal(syscall.SIGSTOP))
	assert.False(t, w.monitor.await(t.Context(), nil, 3))
}
