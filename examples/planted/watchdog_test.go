package planted_test

import (
	"context"
	"errors"
	"time"

	"github.com/locksim/locksim/sim"
)

// dog is nx with a watchdog. It is sound until one of its flags is set.
type dog struct {
	nx   *nx // not embedded, which would give the lock a Renew
	stop chan struct{}

	keepStop, oneTimeout, longBackoff, deaf bool
}

func withDog(change func(*dog)) sim.Protocol {
	p := onRedis(func(l *nx) sim.Lock {
		d := &dog{nx: l, stop: make(chan struct{}, 1)}
		change(d)
		return d
	})
	p.Lease, p.ReleaseOnce = sim.Renewed, true
	return p
}

func (l *dog) Acquire(ctx context.Context) (sim.Grant, error) {
	g, err := l.nx.Acquire(ctx)
	if err != nil {
		return g, err
	}
	if !l.keepStop {
		l.stop = make(chan struct{}, 1)
	}
	lost := make(chan struct{})
	go l.watch(l.nx.owner, g.Until, l.stop, lost)
	g.Lost = lost
	return g, nil
}

// watch renews a hold until it is stopped, or closes lost.
func (l *dog) watch(owner string, until time.Time, stop <-chan struct{}, lost chan<- struct{}) {
	n, ttl := l.nx.n, l.nx.n.TTL()
	base := n.Context()
	if l.oneTimeout {
		var cancel context.CancelFunc
		base, cancel = context.WithTimeout(base, ttl)
		defer cancel()
	}
	// A watchdog that wakes late has this long to ask the server before it gives up.
	lastChance := min(ttl/10, 500*time.Millisecond)
	next, backoff := until.Add(-ttl*2/3), ttl/10
	for l.sleepUntil(next, stop) {
		asked := time.Now()
		ctx, cancel := context.WithTimeout(base, max(min(ttl/3, time.Until(until)), lastChance))
		_, err := l.nx.eval(ctx, l.nx.extend, owner, sim.ErrNotHeld)
		cancel()
		switch {
		case err == nil, l.deaf && errors.Is(err, sim.ErrNotHeld):
			until = asked.Add(ttl - time.Millisecond)
			next, backoff = asked.Add(ttl/3), ttl/10
		case errors.Is(err, sim.ErrNotHeld) || !time.Now().Before(until):
			close(lost)
			return
		default:
			next, backoff = time.Now().Add(backoff), 2*backoff
			if !l.longBackoff && next.After(until) {
				next = until
			}
		}
	}
}

// sleepUntil reports false if it was stopped. It takes short naps, since a pause just before a timer is set makes that timer late.
func (l *dog) sleepUntil(at time.Time, stop <-chan struct{}) bool {
	for time.Now().Before(at) {
		select {
		case <-stop:
			return false
		case <-l.nx.n.Context().Done():
			return false
		case <-time.After(min(time.Until(at), l.nx.n.TTL()/4, time.Second)):
		}
	}
	return true
}

func (l *dog) Release(ctx context.Context) error {
	select {
	case l.stop <- struct{}{}:
	default:
	}
	return l.nx.Release(ctx)
}

// Bug: all of a handle's holds share one buffered stop channel. The release of a lost hold, whose
// watchdog has already gone, leaves its signal there, and that stops the next hold's watchdog.
func staleStop(fixed bool) sim.Protocol {
	return withDog(func(l *dog) { l.keepStop = !fixed })
}

// Bug: the timeout that is meant for one renewal is made outside the loop, so every renewal
// after the first TTL fails.
func hoistedTimeout(fixed bool) sim.Protocol {
	return withDog(func(l *dog) { l.oneTimeout = !fixed })
}

// Bug: a renewal that finds no key puts it back, though another may have held the lock meanwhile.
func healingRenewal(fixed bool) sim.Protocol {
	return withDog(func(l *dog) {
		if !fixed {
			l.nx.extend = `if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return 1 end ` + extendLua
		}
	})
}

// Bug: the back-off between failed renewals is not cut to what is left of the lease,
// so the watchdog is asleep when the lease ends.
func backoffOversleeps(fixed bool) sim.Protocol {
	return withDog(func(l *dog) { l.longBackoff = !fixed })
}
