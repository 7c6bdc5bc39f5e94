package sim

import (
	"context"
	"errors"
	"maps"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
)

func init() { bridge.Offer(lower) }

// lower restates p in the types of the engine and the search, with its defaults filled in.
func lower(p Protocol) search.Protocol {
	low := engine.Protocol{
		Name: p.Name, TTL: p.TTL, Sessions: p.Lease == Session, ReliableRelease: p.ReliableRelease,
		Workers: p.Workers, ShareHandle: p.ShareHandle, Fence: engine.Fence(p.Fence),
	}
	if low.Workers == 0 {
		low.Workers = 1
	}
	for _, server := range p.Servers {
		low.Servers = append(low.Servers, driver.Handle(server).Driver())
	}
	if p.Setup != nil {
		low.Setup = func(s *engine.Node) error { return p.Setup((*Node)(s)) }
	}
	if p.Open != nil {
		low.Open = func(s *engine.Node) (*engine.Handle, error) { return lowerLock(p.Open((*Node)(s))) }
	}
	if p.Resource != nil {
		low.Resource = func(s *engine.Node) (*engine.Resource, error) { return lowerResource(p.Resource((*Node)(s))) }
	}
	promises := search.DefaultPromises(p.Fence != Unfenced || p.Resource != nil)
	maps.Copy(promises, p.Promises)
	return search.Protocol{Protocol: low, Promises: promises}
}

func lowerLock(lock Lock, err error) (*engine.Handle, error) {
	if err != nil {
		return nil, err
	}
	if lock == nil {
		return nil, errors.New("it returned a nil Lock and no error")
	}
	h := &engine.Handle{
		Acquire: granting(lock.Acquire, ErrBusy),
		Release: func(ctx context.Context) error { return certain(lock.Release(ctx), ErrNotHeld) },
	}
	if l, ok := lock.(RenewableLock); ok {
		h.Renew = granting(l.Renew, ErrNotHeld)
	}
	if l, ok := lock.(SharedLock); ok {
		h.AcquireShared = granting(l.AcquireShared, ErrBusy)
	}
	if l, ok := lock.(ReentrantLock); ok {
		h.Reenter = granting(l.Reenter, ErrNotHeld)
	}
	return h, nil
}

func granting(call func(context.Context) (Grant, error), no error) func(context.Context) (engine.Grant, error) {
	return func(ctx context.Context) (engine.Grant, error) {
		grant, err := call(ctx)
		return engine.Grant(grant), certain(err, no)
	}
}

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
			return value, certain(err, ErrFenced)
		},
		Write: func(ctx context.Context, token, seen, value int64) error {
			return certain(r.Write(ctx, Access{Token: token, Seen: seen}, value), ErrFenced)
		},
	}, nil
}

func certain(err, no error) error {
	if errors.Is(err, no) {
		return engine.No(err)
	}
	return err
}
