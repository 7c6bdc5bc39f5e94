package shapes_test

import (
	"context"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// A gatedLock lets one goroutine at a time use a keyLock.
type gatedLock struct {
	*keyLock
	gate chan struct{}
}

func (l gatedLock) Acquire(ctx context.Context) (sim.Grant, error) {
	select {
	case l.gate <- struct{}{}:
	default:
		return sim.Grant{}, sim.ErrBusy
	}
	grant, err := l.keyLock.Acquire(ctx)
	if err != nil {
		<-l.gate
	}
	return grant, err
}

func (l gatedLock) Release(ctx context.Context) error {
	defer func() { <-l.gate }()
	return l.keyLock.Release(ctx)
}

func shared(p sim.Protocol) sim.Protocol {
	p.Workers, p.ShareHandle = 2, true
	return p
}

func TestWorkersOnOneHandle(t *testing.T) {
	gated := shared(onRedis(func(n *sim.Node) sim.Lock { return gatedLock{newKeyLock(n), make(chan struct{}, 1)} }))
	sim.Check(t, gated, sim.Seed(1), sim.Cases(10))

	// With no gate the workers overwrite each other's owner value, so one that
	// has overrun its lease deletes the other's key.
	expect.Broken(t, shared(plain), "shared-owner", checker.Lease, "reused-owner")
	expect.Kept(t, gated, "shared-owner", checker.Lease)
}
