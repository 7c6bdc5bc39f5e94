package etcd

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

// sessionLock takes a new session for each hold, and gives it up on release.
type sessionLock struct {
	node    *sim.Node
	client  *clientv3.Client
	session *concurrency.Session
}

func (l *sessionLock) Acquire(ctx context.Context) (grant sim.Grant, err error) {
	l.session, err = concurrency.NewSession(l.client, concurrency.WithTTL(int(l.node.TTL().Seconds())))
	if err != nil {
		return grant, err
	}
	mutex := concurrency.NewMutex(l.session, "/lock")
	if err := mutex.Lock(ctx); err != nil {
		l.session.Orphan()
		return grant, err
	}
	return sim.Grant{Session: int64(l.session.Lease()), Token: mutex.Header().Revision}, nil
}

func (l *sessionLock) Release(context.Context) error { return l.session.Close() }

func sessionProtocol() sim.Protocol {
	return sim.Protocol{
		Name: "sessions", Servers: []sim.Server{Server()}, Lease: sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := Client(n)
			return &sessionLock{node: n, client: client}, err
		},
	}
}

// run runs one case, which must leave no goroutine behind.
func run(t *testing.T, p sim.Protocol, s sim.Schedule) history.History {
	t.Helper()
	outcome, err := engine.Run(t.Context(), recipe.Lower(p).Protocol, s, engine.Options{})
	require.NoError(t, err)
	require.Empty(t, outcome.Warnings)
	require.Len(t, outcome.Fired, len(s.Faults))
	return outcome.History
}

// withClient runs script in a case, before the workers start. It is not on the
// test's goroutine, so it must not use require.
func withClient(t *testing.T, cluster bool, script func(*sim.Node, *clientv3.Client) error) {
	t.Helper()
	p := sessionProtocol()
	p.Setup = func(n *sim.Node) error {
		client, err := Client(n)
		if err != nil {
			return err
		}
		return script(n, client)
	}
	run(t, p, sim.Schedule{Clients: 1, Cluster: cluster})
}

func ops(h history.History, client string, kind history.Kind) (found []history.Op) {
	for _, op := range h.Ops {
		if op.Client == client && op.Kind == kind && op.Outcome == history.OK {
			found = append(found, op)
		}
	}
	return found
}

func aloneAndClustered(t *testing.T, test func(t *testing.T, cluster bool)) {
	t.Run("one member", func(t *testing.T) { test(t, false) })
	t.Run("three members", func(t *testing.T) { test(t, true) })
}

func TestEveryCaseStartsEmpty(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		for range 2 {
			withClient(t, cluster, func(n *sim.Node, c *clientv3.Client) error {
				reply, err := c.Put(n.Context(), "key", "value")
				if err == nil {
					assert.EqualValues(t, 2, reply.Header.Revision)
				}
				return err
			})
		}
	})
}

func TestALeaseThatRunsOutEndsItsSessionBeforeTheNextGrant(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		const ttl = 3 * time.Second
		h := run(t, sessionProtocol(), sim.Schedule{TTL: ttl, Cluster: cluster, Faults: []sim.Fault{{Kind: sim.Crash, Client: "A"}}})
		granted, ended := ops(h, "A", history.Acquire), ops(h, "A", history.Expire)
		require.Len(t, ended, 1)
		assert.Equal(t, granted[0].Session, ended[0].Session)
		assert.InDelta(t, ttl+300*time.Millisecond, ended[0].Call, float64(300*time.Millisecond))
		assert.Less(t, ended[0].Return-ended[0].Call, time.Microsecond)
		assert.Less(t, ended[0].Return, ops(h, "B", history.Acquire)[0].Return)
	})
}

func TestARevokedLeaseEndsItsSessionOnce(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		h := run(t, sessionProtocol(), sim.Schedule{Clients: 3, Rounds: 2, Cluster: cluster})
		for _, client := range []string{"A", "B", "C"} {
			granted, ended := ops(h, client, history.Acquire), ops(h, client, history.Expire)
			require.Len(t, ended, 2)
			assert.Equal(t, []string{granted[0].Session, granted[1].Session}, []string{ended[0].Session, ended[1].Session})
		}
	})
}

// A holds the lock throughout the fault, so B waits for A's release unless the
// server forgets A's key or its lease.
func TestAHoldOutlastsEachServerFault(t *testing.T) {
	faults := map[string]sim.Schedule{
		"restart":            {Faults: []sim.Fault{{Kind: sim.Restart}}},
		"restart to forget":  {Faults: []sim.Fault{{Kind: sim.Restart, Mode: "forget"}}},
		"stall":              {Faults: []sim.Fault{{Kind: sim.Stall}}},
		"cluster restart":    {Cluster: true, Faults: []sim.Fault{{Kind: sim.Restart}}},
		"leader stall":       {Cluster: true, Faults: []sim.Fault{{Kind: sim.Stall}}},
		"leader is killed":   {Faults: []sim.Fault{{Kind: sim.Failover, Mode: "kill"}}},
		"leader is isolated": {Faults: []sim.Fault{{Kind: sim.Failover, Mode: "isolate"}}},
	}
	for name, s := range faults {
		t.Run(name, func(t *testing.T) {
			s.Clients, s.TTL, s.Work = 2, 20*time.Second, 9*time.Second
			s.Faults[0].After, s.Faults[0].For = time.Second, 3*time.Second
			h := run(t, sessionProtocol(), s)
			a, b := ops(h, "A", history.Acquire), ops(h, "B", history.Acquire)
			require.Len(t, b, 1)
			assert.Greater(t, b[0].Return, s.Work)
			assert.Greater(t, b[0].Token, a[0].Token)
			assert.Greater(t, ops(h, "A", history.Expire)[0].Call, s.Work)
			assert.Equal(t, h.Digest(), run(t, sessionProtocol(), s).Digest())
		})
	}
}

func TestFaultsOfTheLeaderForceAnElection(t *testing.T) {
	for _, fault := range []sim.Fault{{Kind: sim.Failover, Mode: "kill"}, {Kind: sim.Failover, Mode: "isolate"}, {Kind: sim.Stall}} {
		t.Run(string(fault.Kind)+" "+string(fault.Mode), func(t *testing.T) {
			terms := map[string]uint64{}
			p := sessionProtocol()
			open := p.Open
			p.Open = func(n *sim.Node) (sim.Lock, error) {
				client, err := Client(n)
				if err != nil {
					return nil, err
				}
				reply, err := client.Get(n.Context(), "key")
				if err != nil {
					return nil, err
				}
				terms[n.Name()] = reply.Header.RaftTerm
				return open(n)
			}
			fault.After, fault.For = time.Second, 4*time.Second
			run(t, p, sim.Schedule{Clients: 1, Cluster: true, Work: 6 * time.Second, Faults: []sim.Fault{fault}})
			assert.Greater(t, terms["probe"], terms["A"])
		})
	}
}

func TestCallsOfOneInstantRunInAFixedOrder(t *testing.T) {
	withClient(t, false, func(n *sim.Node, c *clientv3.Client) error {
		keys := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
		failures := make(chan error)
		for i, key := range keys {
			go func() {
				reply, err := c.Put(n.Context(), key, "")
				if err == nil {
					assert.EqualValues(t, i+2, reply.Header.Revision, key)
				}
				failures <- err
			}()
		}
		for range keys {
			assert.NoError(t, <-failures)
		}
		return nil
	})
}

// The delay holds both puts, and then delivers them at one instant.
func TestCallsThatWereHeldUpKeepTheirOrder(t *testing.T) {
	p := sessionProtocol()
	open := p.Open
	revisions := make([]int64, 2)
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		client, err := Client(n)
		if err != nil || n.Name() != "A" {
			return open(n)
		}
		if _, err := client.Get(n.Context(), "connected"); err != nil {
			return nil, err
		}
		var puts sync.WaitGroup
		for i, key := range []string{"z", "a"} {
			time.Sleep(time.Second)
			puts.Go(func() {
				reply, err := client.Put(n.Context(), key, "")
				if assert.NoError(t, err) {
					revisions[i] = reply.Header.Revision
				}
			})
		}
		puts.Wait()
		return open(n)
	}
	delay := sim.Fault{Kind: sim.Delay, Client: "A", At: "open", After: time.Second / 2, For: 5 * time.Second}
	run(t, p, sim.Schedule{Clients: 1, Faults: []sim.Fault{delay}})
	assert.Equal(t, []int64{2, 3}, revisions)
}

func TestCasesLeaveNothingBehind(t *testing.T) {
	marker, err := process.NewDir()
	require.NoError(t, err)
	defer func() { assert.NoError(t, marker.Remove()) }()
	count := func(dir string) int {
		entries, _ := os.ReadDir(dir) // only Linux lists descriptors in /proc
		return len(entries)
	}
	type usage struct{ descriptors, folders, heap int }
	after := func(cases int) usage {
		for i := range cases {
			restart := sim.Fault{Kind: sim.Restart, Client: "A"}
			run(t, sessionProtocol(), sim.Schedule{TTL: 2 * time.Second, Cluster: i%4 == 0, Faults: []sim.Fault{restart}})
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&memory)
		return usage{count("/proc/self/fd"), count(filepath.Dir(marker.Path())), int(memory.HeapAlloc)}
	}
	warm, later := after(4), after(16)
	assert.Equal(t, warm.descriptors, later.descriptors)
	assert.Equal(t, warm.folders, later.folders)
	assert.Less(t, later.heap-warm.heap, 1<<20, "a single member's buffers come to more than this")
}
