package shapes_test

import (
	"context"
	"net"
	"syscall"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

// dialKeyLock takes an address and no dialer, so Go's own dialer makes its connections.
func dialKeyLock(addr, key string, ttl time.Duration) *keyLock {
	return &keyLock{client: goredis.NewClient(&goredis.Options{Addr: addr}), key: key, ttl: ttl}
}

var noDialer = onRedis(func(n *sim.Node) sim.Lock {
	l := dialKeyLock(n.Addr(0), n.LockName(), n.TTL())
	n.Cleanup(l.client.Close)
	return l
})

func TestNoDialer(t *testing.T) { sim.Check(t, noDialer, sim.Seed(1), sim.Cases(10)) }

// On the wall clock Node.Addr is a real port, and faults strike what passes through it.
func TestNoDialerOnTheWallClock(t *testing.T) {
	sim.Check(t, noDialer, sim.WallClock(), sim.Faults(sim.Reset), sim.Seed(1), sim.Cases(3))
}

func TestClientOutsideTheSimulationIsRefused(t *testing.T) {
	elsewhere := func(context.Context, string, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
	_, err := sim.Run(t.Context(), onRedis(func(n *sim.Node) sim.Lock {
		client := goredis.NewClient(&goredis.Options{Addr: n.Addr(0), Dialer: elsewhere})
		n.Cleanup(client.Close)
		return &keyLock{client: client, key: n.LockName(), ttl: n.TTL()}
	}), sim.Schedule{TTL: time.Second})
	require.ErrorContains(t, err, "Node.Dial")
}
