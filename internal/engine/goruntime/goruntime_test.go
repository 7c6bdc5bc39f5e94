package goruntime_test

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/goruntime"
	_ "github.com/locksim/locksim/internal/engine/goruntime/rebuild/auto"
)

// A host refuses every dial, and calls onPoint at each point.
type host struct {
	name    string
	zone    *time.Location
	onPoint func()
}

func (h *host) Hostname() string     { return h.name }
func (h *host) Pid() int             { return len(h.name) }
func (h *host) Zone() *time.Location { return h.zone }
func (h *host) Point()               { h.onPoint() }

func (h *host) Refuse(what string) error { return errors.New("refused: " + what) }

func (h *host) Dial(_ context.Context, network, address string) (net.Conn, error) {
	return nil, h.Refuse(network + " " + address)
}

func newNode(id int) *goruntime.Node { return goruntime.NewNode(id, &host{zone: time.UTC}) }

// inCase calls f in a case. synctest fails the test if a goroutine is left behind.
func inCase(t *testing.T, seed uint64, f func()) {
	t.Helper()
	require.NoError(t, goruntime.Check())
	synctest.Test(t, func(*testing.T) {
		goruntime.Start(seed)
		defer goruntime.End()
		f()
	})
}

func TestTheVariableTurnsThePatchOff(t *testing.T) {
	require.True(t, goruntime.Linked())
	t.Setenv(goruntime.Variable, " Stock ")
	require.ErrorIs(t, goruntime.Check(), goruntime.ErrOff)
	require.NoError(t, goruntime.Setting())
	t.Setenv(goruntime.Variable, "stok")
	assert.ErrorContains(t, goruntime.Setting(), `"stok"`)
}

func TestAPlainBubbleIsNoCase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.False(t, goruntime.InCase())
		assert.Nil(t, newNode(0))
		assert.Equal(t, "2000-01-01 00:00:00 +0000 UTC", time.Now().UTC().String())
	})
}
