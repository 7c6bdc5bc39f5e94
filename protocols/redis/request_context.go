package redis

import (
	"context"

	"github.com/locksim/locksim/sim"
)

// requestContext is watchdog with a release that runs under the context that Acquire
// was given, as `defer lock.Release(ctx)` does in a request's handler.
//
// The flaw: once the request has been cancelled, the release sends nothing. The key
// stays until it expires, and keeps everybody from a lock that nobody holds.
type requestContext struct {
	*watchdog
	request context.Context
}

func newRequestContext(n *sim.Node) *requestContext { return &requestContext{watchdog: newWatchdog(n)} }

func (l *requestContext) Acquire(ctx context.Context) (sim.Grant, error) {
	l.request = ctx
	return l.watchdog.Acquire(ctx)
}

func (l *requestContext) Release(context.Context) error {
	l.lease.end()
	if err := l.request.Err(); err != nil {
		return err
	}
	return l.nx.Release(l.request)
}
