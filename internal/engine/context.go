package engine

import (
	"context"
	"sync"
	"time"
)

// A callContext is the context of one call. The loop ends it, so it does not
// end during a pause, and it loses its deadline when an Acquire succeeds.
type callContext struct {
	inner       context.Context
	cancel      context.CancelCauseFunc
	nodeStopped <-chan struct{} // closed when the node stops

	mu       sync.Mutex
	deadline time.Time // zero once it has been lifted
}

func newCallContext(p *process, timeout time.Duration) *callContext {
	c := &callContext{nodeStopped: p.ctx.Done(), deadline: p.runtime.Now().Add(timeout)}
	c.inner, c.cancel = context.WithCancelCause(context.Background())
	return c
}

func (c *callContext) Deadline() (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deadline, !c.deadline.IsZero()
}

func (c *callContext) Done() <-chan struct{} { return c.inner.Done() }
func (c *callContext) Err() error            { return context.Cause(c.inner) }

// Value hides inner, or contexts derived from c would report Canceled when c
// reports DeadlineExceeded.
func (c *callContext) Value(any) any { return nil }

// AfterFunc saves each derived context a goroutine.
func (c *callContext) AfterFunc(f func()) func() bool { return context.AfterFunc(c.inner, f) }

// liftDeadline removes the deadline, and reports false if c has already ended.
func (c *callContext) liftDeadline() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner.Err() == nil {
		c.deadline = time.Time{}
	}
	return c.deadline.IsZero()
}

// interrupt ends c, and reports whether it did. It leaves alone a context that
// has ended, or whose deadline has been lifted.
func (c *callContext) interrupt(err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.deadline.IsZero() || c.inner.Err() != nil {
		return false
	}
	c.cancel(err)
	return true
}

func (c *callContext) end(err error) { c.cancel(err) }

// CaseOver returns a channel that is closed when the node that made a call with
// ctx stops. For any other context it is nil.
func CaseOver(ctx context.Context) <-chan struct{} {
	if c, ok := ctx.(*callContext); ok {
		return c.nodeStopped
	}
	return nil
}
