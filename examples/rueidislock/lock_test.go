package rueidislock_test

import (
	"context"
	"crypto/tls"
	"net"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// protocol is rueidislock as its README uses it on one Redis.
var protocol = sim.Protocol{
	Servers: []sim.Server{redis.Server()},
	Open: func(n *sim.Node) (sim.Lock, error) {
		locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{
				InitAddress: []string{n.Addr(0)},
				DialCtxFn: func(ctx context.Context, addr string, _ *net.Dialer, _ *tls.Config) (net.Conn, error) {
					return n.Dial(ctx, "tcp", addr)
				},
			},
			KeyMajority:    1,
			KeyValidity:    n.TTL(),
			NoLoopTracking: true,
		})
		if err != nil {
			return nil, err
		}
		n.Cleanup(func() error {
			locker.Close()
			return nil
		})
		return &lock{locker: locker, name: n.LockName()}, nil
	},
}

// The hold lasts as long as the context that WithContext returns.
type lock struct {
	locker  rueidislock.Locker
	name    string
	release context.CancelFunc
}

func (l *lock) Acquire(ctx context.Context) (sim.Grant, error) {
	held, release, err := l.locker.WithContext(ctx, l.name)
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
