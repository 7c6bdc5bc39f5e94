package engine_test

import (
	"context"
	"errors"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

// calls is a lock made of two functions.
type calls struct {
	acquire func(context.Context) (sim.Grant, error)
	release func(context.Context) error
}

func (c calls) Acquire(ctx context.Context) (sim.Grant, error) { return c.acquire(ctx) }
func (c calls) Release(ctx context.Context) error              { return c.release(ctx) }

// altered is the row lock with each handle passed through alter.
func altered(t *testing.T, alter func(*sim.Node, sim.Lock) sim.Lock) sim.Protocol {
	p := rowLock(t)
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		lock, err := open(n)
		return alter(n, lock), err
	}
	return p
}

func acquiring(t *testing.T, acquire func(context.Context, sim.Lock) (sim.Grant, error)) sim.Protocol {
	return altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		return calls{func(ctx context.Context) (sim.Grant, error) { return acquire(ctx, inner) }, inner.Release}
	})
}

func TestALockThatCannotBeJudgedGetsADiagnosis(t *testing.T) {
	outside := make(chan int)
	for want, acquire := range map[string]func(context.Context, sim.Lock) (sim.Grant, error){
		"A's Acquire panicked: boom": func(context.Context, sim.Lock) (sim.Grant, error) {
			panic("boom")
		},
		"A's Acquire ended its goroutine": func(context.Context, sim.Lock) (sim.Grant, error) {
			runtime.Goexit()
			return sim.Grant{}, nil
		},
		"nothing was granted: A's Acquire never returned": func(context.Context, sim.Lock) (sim.Grant, error) {
			select {}
		},
		"nothing was granted. The last error was: typo": func(context.Context, sim.Lock) (sim.Grant, error) {
			return sim.Grant{}, errors.New("typo")
		},
		"granted the lock with no simulated traffic": func(context.Context, sim.Lock) (sim.Grant, error) {
			return sim.Grant{}, nil
		},
		"waiting on a channel or context made outside": func(ctx context.Context, l sim.Lock) (sim.Grant, error) {
			<-outside
			return l.Acquire(ctx)
		},
	} {
		_, err := sim.Run(t.Context(), acquiring(t, acquire), sim.Schedule{})
		require.ErrorContains(t, err, want)
	}
	_, err := sim.Run(t.Context(), rowLock(t), sim.Schedule{})
	require.NoError(t, err, "the next case must be unharmed")
}

func TestAMutexFreezesTimeOnlyOnTheStockRuntime(t *testing.T) {
	var mu *sync.Mutex
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		mu.Lock()
		time.Sleep(time.Second)
		mu.Unlock()
		return inner.Acquire(ctx)
	})
	mu = new(sync.Mutex)
	_, err := sim.Run(t.Context(), p, sim.Schedule{Runtime: "patched"})
	require.NoError(t, err)
	_, err = sim.Run(t.Context(), p, sim.Schedule{Runtime: "stock"})
	require.ErrorContains(t, err, "waiting for a sync.Mutex")
}

func TestAReleaseThatBlocksForEverIsNoPass(t *testing.T) {
	p := altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		return calls{inner.Acquire, func(context.Context) error { select {} }}
	})
	_, err := sim.Run(t.Context(), p, sim.Schedule{})
	require.ErrorContains(t, err, "A's Release never returned")
}

func TestAFenceWithNoTokenIsRefused(t *testing.T) {
	p := rowLock(t)
	p.Fence = sim.FenceTokens
	_, err := sim.Run(t.Context(), p, sim.Schedule{})
	require.ErrorContains(t, err, "has no Token")
}

func TestASuccessAfterTheContextEndedIsStillChecked(t *testing.T) {
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		grant, _ := inner.Acquire(ctx) // the bug: giving up looks like a grant
		return grant, nil
	})
	c := replayWithFaults(t, p, sim.Schedule{Work: 5 * time.Second, Patience: time.Second})
	assert.Equal(t, checker.Broken, c.Check.Verdicts[checker.Exclusion])
}

func TestALeakedGoroutineIsOneWarningOnTheStockRuntime(t *testing.T) {
	c := replayWithFaults(t, altered(t, func(_ *sim.Node, inner sim.Lock) sim.Lock {
		go func() {
			for {
				time.Sleep(time.Second)
			}
		}()
		return inner
	}), sim.Schedule{})
	require.Len(t, c.Warnings, 1)
	assert.Contains(t, c.Warnings[0], "TestALeakedGoroutineIsOneWarning")
	assert.Empty(t, c.Check.Findings)
}

func TestOpenIsRetriedAndNodesShareState(t *testing.T) {
	p := rowLock(t)
	open, made := p.Open, map[string]int{}
	p.Workers = 3
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		_, err := sim.PerNode(n, "client", func() (bool, error) {
			made[n.Name()]++
			if made[n.Name()] == 1 {
				return false, errors.New("not yet")
			}
			return true, nil
		})
		if err != nil {
			return nil, err
		}
		n.Logger().Info("opened", "worker", n.Worker())
		return open(n)
	}
	c := replayWithFaults(t, p, sim.Schedule{Workers: 3})
	assert.Equal(t, map[string]int{"A": 2, "B": 2, "probe": 2}, made)
	assert.Equal(t, 7, c.Check.Grants)
	assert.Equal(t, "0.020s A level=INFO msg=opened worker=1", c.Log[0])
}

func TestAnEndedContextEndsTheCase(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := sim.Run(ctx, rowLock(t), sim.Schedule{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestCasesMayLookUpAHostName(t *testing.T) {
	p := acquiring(t, func(ctx context.Context, inner sim.Lock) (sim.Grant, error) {
		if _, err := net.LookupHost("localhost"); err != nil {
			return sim.Grant{}, err
		}
		return inner.Acquire(ctx)
	})
	for range 2 {
		_, err := sim.Run(t.Context(), p, sim.Schedule{})
		require.NoError(t, err)
	}
}
