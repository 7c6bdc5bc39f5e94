package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/schedule"
)

// transfer is a round that moves money from the account of the first lock to that of the second. It
// reports false if the same round is to be tried again.
func (wk *worker) transfer(locks []*openLock) bool {
	outcome := outcomeOf(wk.acquireAll(locks))
	if outcome == history.OK {
		wk.moveMoney(locks)
	}
	for _, h := range wk.holds() {
		wk.release(h)
	}
	wk.wanted = ""
	policy := wk.world.schedule.OnError
	switch outcome {
	case history.OK:
		return true
	case history.No:
		wk.reach(schedule.AtWaiting)
		return false
	}
	wk.idle = wk.idle || policy == schedule.Idle
	return policy != schedule.Retry
}

// moveMoney is the critical section of a transfer whose AcquireAll has succeeded.
func (wk *worker) moveMoney(locks []*openLock) {
	for _, lock := range locks {
		if wk.holdOn(lock) == nil {
			wk.world.fail(fmt.Errorf("%s's AcquireAll returned nil, and did not hold the lock %q", wk.client, lock.node.lock))
			return
		}
	}
	from, to := wk.holdOn(locks[0]), wk.holdOn(locks[1])
	// Transfers differ in their amounts, so that lost ones seldom cancel out.
	to.amount = 10*(wk.number+1) + wk.round - 1
	from.amount = -to.amount
	wk.criticalSection(from, to)
}

// holdOn returns the worker's hold on a lock, or nil.
func (wk *worker) holdOn(lock *openLock) *hold {
	held := wk.holds()
	i := slices.IndexFunc(held, func(h *hold) bool { return h.lock == lock })
	if i < 0 {
		return nil
	}
	return held[i]
}

// mayOutwait reports whether h can run out while its worker waits for another lock, and so cannot renew it.
// If the lock does not say when that is, a careful worker goes by the TTL.
func (wk *worker) mayOutwait(h *hold) bool {
	protocol := wk.world.protocol
	keptByClient := protocol.Sessions && h.lock.handle.Renew == nil
	return protocol.AcquireAll != nil && !protocol.Renewed && !keptByClient
}

// A routine is one call of AcquireAll. That has a goroutine of its own, and has the
// worker make each of its calls to a lock, so that they are recorded like any other.
type routine struct {
	worker *worker
	ctx    *callContext
	// steps carries those calls, and returned is closed when AcquireAll has returned.
	steps    chan func()
	returned chan struct{}
}

// acquireAll runs the protocol's AcquireAll, and returns its error.
func (wk *worker) acquireAll(locks []*openLock) (err error) {
	w, p := wk.world, wk.process
	r := routine{wk, newCallContext(p, w.schedule.Patience), make(chan func()), make(chan struct{})}
	whole := &call{name: "AcquireAll", ctx: r.ctx}
	wk.routine, p.calls = r.ctx, append(p.calls, whole)
	expiry := wk.source.After(w.schedule.Patience, func() { r.ctx.interrupt(context.DeadlineExceeded) })
	var handles []NamedHandle
	for _, lock := range locks {
		handles = append(handles, r.handle(lock))
	}
	go func() {
		defer close(r.returned)
		err = p.callUser(wk.client+"'s AcquireAll", func() error { return w.protocol.AcquireAll(r.ctx, locks[0].node, handles) })
	}()
	for step := r.next(); step != nil; step = r.next() {
		step()
	}
	expiry.Cancel()
	wk.endContext(whole)
	wk.routine = nil
	if outcomeOf(err) == history.Unknown {
		w.lastError = err
	}
	return err
}

// next waits for the routine's next call to a lock. It returns nil once the routine has returned.
func (r routine) next() (step func()) {
	r.worker.call = &call{name: "AcquireAll"}
	r.worker.actor.Outside(func() {
		select {
		case step = <-r.steps:
		case <-r.returned:
		case <-r.ctx.nodeStopped:
		}
	})
	r.worker.call = nil
	return step
}

// ask has the worker take a step, and returns the step's error. The routine's goroutine calls it.
func (r routine) ask(step func() error) error {
	goruntime.Shield()
	defer goruntime.Unshield()
	answer := make(chan error, 1)
	select {
	case r.steps <- func() { answer <- step() }:
	case <-r.returned:
		return errors.New("the lock was called after AcquireAll had returned")
	case <-r.ctx.nodeStopped:
		return context.Canceled
	}
	select {
	case err := <-answer:
		return err
	case <-r.ctx.nodeStopped:
		return context.Canceled
	}
}

// handle returns a lock as the routine sees it.
func (r routine) handle(lock *openLock) NamedHandle {
	acquire := func(ctx context.Context) (Grant, error) {
		var h *hold
		err := r.ask(func() (err error) {
			h, err = r.acquire(ctx, lock)
			return err
		})
		if err != nil {
			return Grant{}, err
		}
		return h.given, nil
	}
	release := func(context.Context) error { return r.ask(func() error { return r.release(lock) }) }
	return NamedHandle{lock.node.lock, Handle{Acquire: acquire, Release: release}}
}

// acquire takes a lock, by the deadline of ctx or that of the whole routine, whichever comes first.
func (r routine) acquire(ctx context.Context, lock *openLock) (*hold, error) {
	wk := r.worker
	if wk.holdOn(lock) != nil {
		return nil, r.misuse("acquired the lock %q, which it held already", lock)
	}
	deadline, _ := r.ctx.Deadline()
	if own, ok := ctx.Deadline(); ok && own.Before(deadline) {
		deadline = own
	}
	timeout := deadline.Sub(wk.process.runtime.Now())
	if err := errors.Join(ctx.Err(), r.ctx.Err()); err != nil {
		return nil, err
	}
	if timeout <= 0 {
		return nil, context.DeadlineExceeded
	}
	wk.wanted = lock.node.lock
	h, _ := wk.acquire(lock, false, timeout)
	return h, wk.answer
}

func (r routine) release(lock *openLock) error {
	h := r.worker.holdOn(lock)
	if h == nil {
		return r.misuse("released the lock %q, which it did not hold", lock)
	}
	r.worker.release(h)
	return r.worker.answer
}

// misuse fails the case for a call that the routine had no right to make.
func (r routine) misuse(format string, lock *openLock) error {
	err := fmt.Errorf("%s's AcquireAll "+format, r.worker.client, lock.node.lock)
	r.worker.world.fail(err)
	return err
}
