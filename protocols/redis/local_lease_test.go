package redis

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/sim"
)

const testTTL = 30 * time.Second

// A renewal stands in for one call to the server.
type renewal = func(context.Context) error

// answer is a renewal that returns err after d, whatever its context says.
func answer(d time.Duration, err error) renewal {
	return func(context.Context) error {
		time.Sleep(d)
		return err
	}
}

func timeOut(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// inTurn makes each of the renewals once. All later ones time out.
func inTurn(renewals []renewal) renewal {
	return func(ctx context.Context) error {
		if len(renewals) == 0 {
			return timeOut(ctx)
		}
		next := renewals[0]
		renewals = renewals[1:]
		return next(ctx)
	}
}

// Here and below, synctest fails the test if keepAlive's goroutine is left behind.
func TestWhenALocalLeaseIsLost(t *testing.T) {
	succeed := answer(0, nil)
	for name, c := range map[string]struct {
		renewals []renewal
		lostAt   time.Duration
	}{
		"no renewal is answered":          {nil, 30 * time.Second},
		"a renewal is refused":            {[]renewal{answer(0, sim.ErrNotHeld)}, 10 * time.Second},
		"two renewals succeed":            {[]renewal{succeed, succeed}, 50 * time.Second},
		"a slow one counts from its call": {[]renewal{answer(5*time.Second, nil)}, 40 * time.Second},
		"one fails, and the next works":   {[]renewal{answer(0, errors.New("reset")), succeed}, 41500 * time.Millisecond},
		"two time out, and a third works": {[]renewal{timeOut, timeOut, succeed}, 55 * time.Second},
		"one succeeds after the deadline": {[]renewal{answer(25*time.Second, nil)}, 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				l := newLocalLease(context.Background(), start.Add(testTTL))
				go l.keepAlive(testTTL, testTTL/3, inTurn(c.renewals))
				time.Sleep(c.lostAt - time.Millisecond)
				assert.True(t, l.valid())
				<-l.lost()
				assert.Equal(t, c.lostAt, time.Since(start))
				assert.False(t, l.valid())
				time.Sleep(6 * time.Second)
				assert.False(t, l.valid(), "a loss is final")
			})
		})
	}
}

func TestAGrantThatCameTooLateIsLostAtOnce(t *testing.T) {
	l := newLocalLease(t.Context(), time.Now().Add(-time.Second))
	assert.False(t, l.valid())
	select {
	case <-l.lost():
	default:
		t.Error("lost is open")
	}
}

func TestALeaseThatHasEndedIsNotRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, renewals := newLocalLease(context.Background(), time.Now().Add(testTTL)), make(chan struct{}, 10)
		go l.keepAlive(testTTL, testTTL/3, func(ctx context.Context) error {
			renewals <- struct{}{}
			return ctx.Err()
		})
		time.Sleep(15 * time.Second)
		l.end()
		assert.False(t, l.valid())
		time.Sleep(testTTL)
		assert.Len(t, renewals, 1)
	})
}
