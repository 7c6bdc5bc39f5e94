package redis

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// withoutUntil hides Until, so that its worker holds on for as long as it likes.
type withoutUntil struct{ *reentrant }

func (l withoutUntil) Acquire(ctx context.Context) (sim.Grant, error) {
	_, err := l.reentrant.Acquire(ctx)
	return sim.Grant{}, err
}

func (l withoutUntil) Reenter(ctx context.Context) (sim.Grant, error) {
	_, err := l.reentrant.Reenter(ctx)
	return sim.Grant{}, err
}

// A re-enters, leaves once, and works for three TTLs with no renewal of its own.
// Only the count and the watchdog keep B out, and only the announcement lets it in at once.
func TestTheReentrantLockCountsRenewsAndAnnounces(t *testing.T) {
	p := singleServer("without-until", func(n *sim.Node) withoutUntil { return withoutUntil{newReentrant(n)} })
	recipetest.Need(t, p.Servers...)
	h, err := sim.Run(t.Context(), p, sim.Schedule{TTL: 10 * time.Second, Work: 31 * time.Second, NoRenew: true, Reenter: true})
	require.NoError(t, err)
	succeeded := func(client string, kind history.Kind) (ops []history.Op) {
		for _, op := range h.Ops {
			if op.Client == client && op.Kind == kind && op.Outcome == history.OK {
				ops = append(ops, op)
			}
		}
		require.Len(t, ops, 2, "%s's %s", client, kind)
		return ops
	}
	released := succeeded("A", history.Release)[1].Call
	granted := succeeded("B", history.Acquire)[0].Return
	assert.Greater(t, released, 31*time.Second)
	assert.InDelta(t, released+5*time.Millisecond, granted, float64(5*time.Millisecond))
}
