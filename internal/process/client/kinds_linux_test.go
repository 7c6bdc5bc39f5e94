package client_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/sim"
)

// The adapter's lock has one permit, so the second node of the probe never gets one beside the first.
func TestAnAdapterIsHeldToThePermitsThatItDeclares(t *testing.T) {
	c := run(t, protocol(t, command(`declare={"permits":2}`)), sim.Schedule{Clients: 1, TTL: time.Second}, engine.Options{})
	assert.Equal(t, 2, first(t, c, "probe-2", history.Acquire).Permits)
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Progress])
}

func TestAnAdaptersLocksCanDeadlock(t *testing.T) {
	p := protocol(t, command())
	p.AcquireAll = func(ctx context.Context, _ *engine.Node, locks []engine.NamedHandle) error {
		_, err := locks[0].Acquire(ctx)
		if err == nil {
			_, err = locks[1].Acquire(ctx)
		}
		return err
	}
	c := run(t, p, sim.Schedule{TTL: 2 * time.Second, Together: true}, engine.Options{})
	if assert.Len(t, c.Check.Findings, 1) {
		assert.Len(t, c.Check.Findings[0].Cycle, 2)
	}
}
