// Package goredis_test checks the clients of package redis. test.sh runs it on
// the older go-redis that the guide pins, too.
package goredis_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// A keyLock is enough of a lock for cases in which no lease runs out.
type keyLock struct {
	client *goredis.Client
	ttl    time.Duration
}

func (l keyLock) Acquire(ctx context.Context) (sim.Grant, error) {
	start := time.Now()
	won, err := l.client.SetNX(ctx, "lock", "held", l.ttl).Result()
	if err == nil && !won {
		err = sim.ErrBusy
	}
	return sim.Grant{Until: start.Add(l.ttl)}, err
}

func (l keyLock) Release(ctx context.Context) error { return l.client.Del(ctx, "lock").Err() }

func TestWorkersThatShareAClientConnectTogether(t *testing.T) {
	h, err := sim.Run(t.Context(), sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Workers: 2,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := sim.PerNode(n, "client", func() (*goredis.Client, error) { return redis.Client(n), nil })
			return keyLock{client, n.TTL()}, err
		},
	}, sim.Schedule{Workers: 2, Together: true})
	require.NoError(t, err)
	result, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
	assert.Equal(t, 5, result.Grants)
}

func TestADialGivesUpAtItsTimeout(t *testing.T) {
	partition := sim.Fault{Kind: sim.Partition, Client: "A", At: "start", For: 100 * time.Second}
	for set, want := range map[time.Duration]time.Duration{
		0:               5 * time.Second, // go-redis's default
		time.Second:     time.Second,
		8 * time.Second: 8 * time.Second,
	} {
		var dials []time.Duration
		_, err := sim.Run(t.Context(), sim.Protocol{
			Servers: []sim.Server{redis.Server()},
			Open: func(n *sim.Node) (sim.Lock, error) {
				options := redis.Options(n, 0)
				options.DialTimeout = set
				dial := options.Dialer
				options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
					start := time.Now()
					conn, err := dial(ctx, network, addr)
					if errors.Is(err, context.DeadlineExceeded) {
						dials = append(dials, time.Since(start))
					}
					return conn, err
				}
				client := goredis.NewClient(options)
				n.Cleanup(client.Close)
				if n.Name() == "A" {
					// go-redis gives a subscription's dial no deadline, in any release.
					subscription := client.Subscribe(n.Context(), "released")
					n.Cleanup(subscription.Close)
				}
				return keyLock{client, n.TTL()}, nil
			},
		}, sim.Schedule{Clients: 1, Faults: []sim.Fault{partition}})
		require.NoError(t, err)
		require.Greater(t, len(dials), 2)
		assert.Equal(t, []time.Duration{want}, slices.Compact(dials))
	}
}

// A saved schedule counts messages, so redis.Client must send the same ones as a client made by hand.
func TestAClientMakesTheRequestsOfADefaultOne(t *testing.T) {
	callDurations := func(connect func(*sim.Node) *goredis.Client) (all []time.Duration) {
		h, err := sim.Run(t.Context(), sim.Protocol{
			Servers: []sim.Server{redis.Server()},
			Open: func(n *sim.Node) (sim.Lock, error) {
				return keyLock{connect(n), n.TTL()}, nil
			},
		}, sim.Schedule{Clients: 1, Rounds: 2, Faults: []sim.Fault{{Kind: sim.Reset, Mode: "now", Client: "A", At: "work"}}})
		require.NoError(t, err)
		for _, op := range h.Ops {
			all = append(all, op.Return-op.Call)
		}
		return all
	}
	byHand := func(n *sim.Node) *goredis.Client {
		client := goredis.NewClient(&goredis.Options{Addr: n.Addr(0), Dialer: n.Dial})
		n.Cleanup(client.Close)
		return client
	}
	assert.Equal(t, callDurations(byHand), callDurations(redis.Client))
}
