package etcd

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/locksim/locksim/internal/engine/driver"
)

// arrivals puts the calls that reach a member at one instant in a fixed order.
// A client that reconnects sends all that was waiting in one message, in no
// particular order, and gRPC would then race their handlers.
type arrivals struct {
	messages atomic.Int64 // delivered so far
	inHand   atomic.Int64 // the calls that have yet to return
	// rejection is that of the latest message, or nil. Its calls are intercepted before the next is delivered.
	rejection atomic.Pointer[driver.Rejection]

	mu   sync.Mutex
	last *batch
}

// A countedEnd numbers the messages that it delivers, so that calls which came
// in separate messages keep their order.
type countedEnd struct {
	driver.End
	arrivals *arrivals
}

func (e countedEnd) Send(b []byte) error { return e.Reject(b, nil) }

// Reject implements driver.Rejecter. A nil r rejects nothing.
func (e countedEnd) Reject(b []byte, r *driver.Rejection) error {
	e.arrivals.rejection.Store(r)
	e.arrivals.messages.Add(1)
	return e.End.Send(b)
}

// A batch is the calls of one instant.
type batch struct {
	at     time.Time
	first  time.Time // when its first call is handled
	calls  []*arrival
	sorted sync.Once
}

type arrival struct {
	message int64
	method  string
	request proto.Message
}

// rejectionKey finds a service's rejection in the context of its requests.
type rejectionKey struct{}

// intercept is a gRPC interceptor. Each call waits a nanosecond for the rest of
// its batch, and then one more for each call that goes before it.
func (a *arrivals) intercept(
	ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (any, error) {
	rejection := a.rejection.Load()
	if isService(info) {
		return handle(context.WithValue(ctx, rejectionKey{}, rejection), request)
	}
	if _, local := info.Server.(loopback); local {
		rejection, _ = ctx.Value(rejectionKey{}).(*driver.Rejection)
	}
	a.inHand.Add(1)
	defer a.inHand.Add(-1)
	call := &arrival{message: a.messages.Load(), method: info.FullMethod}
	call.request, _ = request.(proto.Message)
	b := a.join(call)
	time.Sleep(time.Nanosecond)
	b.sorted.Do(func() { slices.SortFunc(b.calls, compareArrivals) })
	time.Sleep(time.Until(b.first) + time.Duration(slices.Index(b.calls, call)))
	if err := reject(rejection, request); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		// The caller hung up right behind its request. Our wait must not be
		// what stops that request from taking effect.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Nanosecond)
		defer cancel()
	}
	return handle(ctx, request)
}

func (a *arrivals) join(call *arrival) *batch {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if a.last == nil || !a.last.at.Equal(now) {
		a.last = &batch{at: now, first: now.Add(max(time.Nanosecond, a.last.left()))}
	}
	a.last.calls = append(a.last.calls, call)
	return a.last
}

// left is how long it is until each call of a batch has had its turn. b may be nil.
func (b *batch) left() time.Duration {
	if b == nil {
		return 0
	}
	return time.Until(b.first) + time.Duration(len(b.calls))
}

func compareArrivals(a, b *arrival) int {
	return cmp.Or(cmp.Compare(a.message, b.message), cmp.Compare(a.method, b.method), bytes.Compare(a.wire(), b.wire()))
}

// wire returns the request as it was sent. Encoding cannot fail, since the request was decoded.
func (a *arrival) wire() []byte {
	wire, _ := proto.Marshal(a.request)
	return wire
}
