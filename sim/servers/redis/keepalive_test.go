package redis

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

func TestASilentClientIsGivenUpAfterTwiceTheKeepAliveSetting(t *testing.T) {
	need(t)
	for setting, want := range map[string]time.Duration{"": 10 * time.Minute, "30": time.Minute, "0": 0} {
		var gone time.Duration
		p := sim.Protocol{
			Servers: []sim.Server{Server()},
			// Setup's client stays in touch, and watches A's subscription.
			Setup: func(n *sim.Node) error {
				watcher, began := Client(n), time.Now()
				go func() {
					for n.Context().Err() == nil && gone == 0 && time.Since(began) < 15*time.Minute {
						time.Sleep(10 * time.Second)
						if watcher.PubSubNumSub(n.Context(), "A").Val()["A"] == 0 {
							gone = time.Since(began)
						}
					}
				}()
				if setting == "" {
					return nil
				}
				return watcher.ConfigSet(n.Context(), "tcp-keepalive", setting).Err()
			},
			Open: func(n *sim.Node) (sim.Lock, error) {
				client := Client(n)
				subscription := client.Subscribe(n.Context(), n.Name())
				n.Cleanup(subscription.Close)
				_, err := subscription.Receive(n.Context())
				return scriptedLock{testClient{Client: client}, new(sync.Once), func(testClient) {}}, err
			},
		}
		partition := sim.Fault{Kind: sim.Partition, Client: "A", At: "work", After: 2 * time.Second, For: 20 * time.Minute}
		_, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1, Work: 3 * time.Second, Faults: []sim.Fault{partition}})
		require.NoError(t, err)
		assert.InDelta(t, want, gone, float64(15*time.Second), "tcp-keepalive %q", setting)
	}
}
