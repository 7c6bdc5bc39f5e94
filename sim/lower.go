package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
)

func init() { bridge.Register(lower) }

// lower restates p in the types of the engine and the search, with its defaults filled in.
func lower(p Protocol) search.Protocol {
	lowered := engine.Protocol{
		Name: p.Name, TTL: p.TTL, FineTTL: p.FineTTL, Sessions: p.Lease == Session, Renewed: p.Lease == Renewed,
		ReliableRelease: p.ReliableRelease, ReleaseOnce: p.ReleaseOnce,
		Permits: p.Permits, Workers: p.Workers, ShareHandle: p.ShareHandle, Fence: engine.Fence(p.Fence), Unpatched: goruntime.Check(),
	}
	if lowered.Workers == 0 {
		lowered.Workers = 1
	}
	for _, server := range p.Servers {
		lowered.Servers = append(lowered.Servers, driver.Handle(server).Driver())
	}
	if p.Setup != nil {
		lowered.Setup = func(n *engine.Node) error { return p.Setup((*Node)(n)) }
	}
	if p.Open != nil {
		lowered.Open = func(n *engine.Node) (*engine.Handle, error) { return lowerLock(p.Open((*Node)(n))) }
	}
	if p.Resource != nil {
		lowered.Resource = func(n *engine.Node) (*engine.Resource, error) { return lowerResource(p.Resource((*Node)(n))) }
	}
	if p.AcquireAll != nil {
		lowered.AcquireAll = lowerRoutine(p.AcquireAll)
	}
	if p.adapter != nil {
		p.adapter.lower(&lowered)
	}
	for i, server := range p.Servers {
		if err := driver.Handle(server).Err(); err != nil {
			lowered.Invalid = fmt.Errorf("the settings of the protocol's Servers[%d]: %w", i, err)
		}
	}
	promises := search.Promises(p.Promises, p.Fence != Unfenced || p.Resource != nil)
	return search.Protocol{Protocol: lowered, Promises: promises}
}

// lowerLock converts the results of Protocol.Open.
func lowerLock(lock Lock, err error) (*engine.Handle, error) {
	if err != nil {
		return nil, err
	}
	if lock == nil {
		return nil, errors.New("it returned a nil Lock and no error")
	}
	h := &engine.Handle{
		Acquire: lowerGrantCall(lock.Acquire, ErrBusy),
		Release: func(ctx context.Context) error { return markRefusal(lock.Release(ctx), ErrNotHeld) },
	}
	if l, ok := lock.(RenewableLock); ok {
		h.Renew = lowerGrantCall(l.Renew, ErrNotHeld)
	}
	if l, ok := lock.(SharedLock); ok {
		h.AcquireShared = lowerGrantCall(l.AcquireShared, ErrBusy)
	}
	if l, ok := lock.(ReentrantLock); ok {
		h.Reenter = lowerGrantCall(l.Reenter, ErrNotHeld)
	}
	return h, nil
}

// lowerGrantCall converts a method that returns a Grant. refusal is the error by which it says "certainly not".
func lowerGrantCall(call func(context.Context) (Grant, error), refusal error) func(context.Context) (engine.Grant, error) {
	return func(ctx context.Context) (engine.Grant, error) {
		grant, err := call(ctx)
		return engine.Grant(grant), markRefusal(err, refusal)
	}
}

// lowerRoutine converts Protocol.AcquireAll.
func lowerRoutine(acquireAll func(context.Context, *Node, []NamedLock) error) func(context.Context, *engine.Node, []engine.NamedHandle) error {
	return func(ctx context.Context, n *engine.Node, handles []engine.NamedHandle) error {
		locks := make([]NamedLock, len(handles))
		for i, h := range handles {
			locks[i] = NamedLock{recordedLock{h.Handle}, h.Name}
		}
		return markRefusal(acquireAll(ctx, (*Node)(n), locks), ErrBusy)
	}
}

// A recordedLock is a handle whose calls the engine makes.
type recordedLock struct{ handle engine.Handle }

func (l recordedLock) Acquire(ctx context.Context) (Grant, error) {
	grant, err := l.handle.Acquire(ctx)
	return Grant(grant), err
}

func (l recordedLock) Release(ctx context.Context) error { return l.handle.Release(ctx) }

// lowerResource converts the results of Protocol.Resource.
func lowerResource(r Resource, err error) (*engine.Resource, error) {
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("it returned a nil Resource and no error")
	}
	return &engine.Resource{
		Read: func(ctx context.Context, token int64) (int64, error) {
			value, err := r.Read(ctx, Access{Token: token})
			return value, markRefusal(err, ErrFenced)
		},
		Write: func(ctx context.Context, token, seen, value int64) error {
			return markRefusal(r.Write(ctx, Access{Token: token, Seen: seen}, value), ErrFenced)
		},
	}, nil
}

// markRefusal tells the engine that err means "certainly not", if err is or wraps refusal.
func markRefusal(err, refusal error) error {
	if errors.Is(err, refusal) {
		return engine.No(err)
	}
	return err
}
