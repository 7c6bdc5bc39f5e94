package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/locksim/locksim/internal/engine"
)

// FromFunc adapts a lock in the callback style, such as WithLock(ctx, fn) or a
// leader election. with must take the lock, call body, and give the lock up when
// body returns. If the Grant has no Lost and no Valid, the end of body's context counts as
// the loss of the lock. body returns nil when the worker releases, and not before.
func FromFunc(with func(ctx context.Context, body func(context.Context, Grant) error) error) Lock {
	return &funcLock{with: with}
}

type funcLock struct {
	with func(context.Context, func(context.Context, Grant) error) error
	held *funcCall
}

// A funcCall is one call of with, on a goroutine of its own.
type funcCall struct {
	release  chan struct{} // closed to make body return
	returned chan struct{} // closed when with has returned
	err      error         // may be read once returned is closed
}

func (l *funcLock) Acquire(ctx context.Context) (Grant, error) {
	c := &funcCall{release: make(chan struct{}), returned: make(chan struct{})}
	granted := make(chan Grant, 1)
	go func() {
		defer close(c.returned)
		defer func() {
			r := recover()
			if r != nil {
				c.err = engine.Fatal(fmt.Errorf("the function given to FromFunc panicked: %v\n\n%s", r, debug.Stack()))
			}
		}()
		c.err = l.with(ctx, func(held context.Context, grant Grant) error {
			if grant.Lost == nil && grant.Valid == nil {
				grant.Lost = held.Done()
			}
			select {
			case granted <- grant:
			default: // a second call of body, as after a re-election, has nobody to tell
			}
			select {
			case <-c.release:
			case <-engine.CaseOver(ctx):
			}
			return nil
		})
	}()
	select {
	case grant := <-granted:
		l.held = c
		return grant, nil
	case <-c.returned:
	}
	if len(granted) > 0 { // with did not wait for body
		l.held = c
		return <-granted, nil
	}
	if c.err == nil {
		return Grant{}, errors.New("the function given to FromFunc returned nil without calling body")
	}
	return Grant{}, c.err
}

func (l *funcLock) Release(ctx context.Context) error {
	c := l.held
	if c == nil {
		return ErrNotHeld
	}
	l.held = nil
	close(c.release)
	select {
	case <-c.returned:
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
