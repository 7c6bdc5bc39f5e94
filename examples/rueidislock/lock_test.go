package rueidislock_test

import (
	"context"
	"errors"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// An acquireFunc is Locker.WithContext, which waits, or Locker.TryWithContext, which does not.
type acquireFunc func(l rueidislock.Locker, ctx context.Context, name string) (context.Context, context.CancelFunc, error)

func protocol(acquire acquireFunc) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			locker, err := newLocker(n)
			if err != nil {
				return nil, err
			}
			n.Cleanup(func() error {
				locker.Close()
				return nil
			})
			return &lock{locker: locker, acquire: acquire, name: n.LockName()}, nil
		},
	}
}

// newLocker sets up rueidislock as its README does for one Redis.
func newLocker(n *sim.Node) (rueidislock.Locker, error) {
	return rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption:   rueidis.ClientOption{InitAddress: []string{n.Addr(0)}},
		KeyMajority:    1,
		KeyValidity:    n.TTL(),
		NoLoopTracking: true,
	})
}

// The hold lasts as long as the context that acquire returns.
type lock struct {
	locker  rueidislock.Locker
	acquire acquireFunc
	name    string
	release context.CancelFunc
}

func (l *lock) Acquire(ctx context.Context) (sim.Grant, error) {
	held, release, err := l.acquire(l.locker, ctx, l.name)
	if errors.Is(err, rueidislock.ErrNotLocked) {
		return sim.Grant{}, sim.ErrBusy
	}
	if err != nil {
		return sim.Grant{}, err
	}
	l.release = release
	return sim.Grant{Lost: held.Done()}, nil
}

func (l *lock) Release(context.Context) error {
	l.release()
	return nil
}
