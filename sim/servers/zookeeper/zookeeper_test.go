package zookeeper_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/recipetest"
	"github.com/locksim/locksim/internal/schedule"
	_ "github.com/locksim/locksim/protocols/zookeeper"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

// run runs zk-queue-fenced, which must keep its promises, after an optional Setup.
func run(t *testing.T, s sim.Schedule, setup func(*zk.Conn) error, opts ...sim.Option) history.History {
	t.Helper()
	p := recipetest.Named(t, "zk-queue-fenced").Protocol
	if setup != nil {
		p.Setup = func(n *sim.Node) error {
			conn, _, err := zookeeper.Client(n)
			if err != nil {
				return err
			}
			return setup(conn)
		}
	}
	h, err := sim.Run(context.Background(), p, s, opts...)
	require.NoError(t, err)
	result, err := checker.Check(context.Background(), h, checker.Options{})
	require.NoError(t, err)
	for _, property := range []checker.Property{checker.Lease, checker.Token, checker.Data, checker.Progress} {
		require.Equal(t, checker.OK, result.Verdicts[property], "%s: %v", property, result.Findings)
	}
	return h
}

func find(h history.History, client string, kind history.Kind) (history.Op, bool) {
	i := slices.IndexFunc(h.Ops, func(op history.Op) bool {
		return op.Client == client && op.Kind == kind && (kind != history.Acquire || op.Outcome == history.OK)
	})
	if i < 0 {
		return history.Op{}, false
	}
	return h.Ops[i], true
}

func must(t *testing.T, h history.History, client string, kind history.Kind) history.Op {
	t.Helper()
	op, ok := find(h, client, kind)
	require.True(t, ok, "%s has no %s", client, kind)
	return op
}

var holderDies = sim.Fault{Kind: sim.Crash, Client: "A", At: schedule.AtGrant}

func TestASessionEndsWithinATickOfItsTimeout(t *testing.T) {
	for _, ttl := range []time.Duration{2 * time.Second, 7 * time.Second, 10 * time.Minute} {
		h := run(t, sim.Schedule{TTL: ttl, Faults: []sim.Fault{holderDies}}, nil)
		held, expire := must(t, h, "A", history.Acquire), must(t, h, "A", history.Expire)
		assert.Equal(t, held.Session, expire.Session)
		assert.InDelta(t, held.Return+ttl+25*time.Millisecond, expire.Return, float64(30*time.Millisecond))
		assert.InDelta(t, expire.Return, must(t, h, "B", history.Acquire).Return, float64(10*time.Millisecond))
	}
}

func TestOnTheWallClockASessionsEndIsAnHonestInterval(t *testing.T) {
	const ttl = 2 * time.Second
	// The probe is let in at once, and the case would end before the next look at the server.
	h := run(t, sim.Schedule{Clients: 1, TTL: ttl, Faults: []sim.Fault{{Kind: sim.Crash, Client: "A", At: schedule.AtRelease}}}, nil, sim.WallClock())
	held, expire := must(t, h, "A", history.Acquire), must(t, h, "A", history.Expire)
	assert.Less(t, expire.Call, must(t, h, schedule.ProbeName, history.Acquire).Return)
	assert.Greater(t, expire.Return, held.Call+ttl)
}

func TestSessionsAndTheirNodesOutliveARestart(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		restart := sim.Fault{Kind: sim.Restart, Client: "A", At: schedule.AtWork, After: 100 * time.Millisecond, For: time.Minute}
		h := run(t, sim.Schedule{Cluster: cluster, TTL: 10 * time.Second, Faults: []sim.Fault{restart, {Kind: sim.Crash, Client: "A", At: schedule.AtRelease}}}, nil)
		assert.InDelta(t, 70*time.Second, must(t, h, "A", history.Expire).Return, float64(2*time.Second), "a full timeout after the start")
	}
}

func TestAHoldOutlivesTheLeader(t *testing.T) {
	for _, c := range []struct {
		kind sim.FaultKind
		mode schedule.Mode
		wall bool
	}{
		{sim.Failover, schedule.Kill, false},
		{sim.Failover, schedule.Isolate, false},
		{sim.Stall, "", false},
		{sim.Failover, schedule.Kill, true},
		{sim.Failover, schedule.Isolate, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var opts []sim.Option
			if c.wall {
				opts = append(opts, sim.WallClock())
			}
			// A holds on without a word, so the others wait for the new leader to end A's session.
			fault := sim.Fault{Kind: c.kind, Mode: c.mode, Client: "A", At: schedule.AtGrant, For: 2 * time.Second}
			h := run(t, sim.Schedule{Cluster: true, TTL: 4 * time.Second, Faults: []sim.Fault{fault, holderDies}}, nil, opts...)
			held, last := must(t, h, "A", history.Acquire), must(t, h, schedule.ProbeName, history.Acquire)
			assert.Greater(t, last.Token>>32, held.Token>>32, "a zxid's upper half counts the leaders")
			assert.Greater(t, last.Return, held.Call+4*time.Second)
		})
	}
}

func TestEachCaseStartsEmpty(t *testing.T) {
	// Only a superuser could delete what this leaves.
	litter := func(conn *zk.Conn) error {
		if _, err := conn.Create("/litter", nil, zk.FlagPersistent, zk.WorldACL(zk.PermCreate)); err != nil {
			return err
		}
		_, err := conn.Create("/litter/more", nil, zk.FlagPersistent, zk.WorldACL(zk.PermRead))
		return err
	}
	for _, opts := range [][]sim.Option{nil, nil, {sim.WallClock()}, {sim.WallClock()}} {
		run(t, sim.Schedule{Clients: 1, TTL: 4 * time.Second}, litter, opts...)
	}
}

func TestNodesAndContainersFollowTheSimulatedClock(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		run(t, sim.Schedule{Cluster: cluster, Clients: 1}, func(conn *zk.Conn) error {
			big := make([]byte, 900<<10)
			if _, err := conn.Create("/big", big, zk.FlagPersistent, zk.WorldACL(zk.PermAll)); err != nil {
				return err
			}
			got, stat, err := conn.Get("/big")
			if assert.NoError(t, err) {
				assert.Len(t, got, len(big))
				assert.WithinDuration(t, time.Now(), time.UnixMilli(stat.Ctime), 10*time.Millisecond)
			}

			if _, err := conn.CreateTTL("/brief", nil, zk.FlagTTL, zk.WorldACL(zk.PermAll), time.Second); err != nil {
				return err
			}
			time.Sleep(59 * time.Second)
			there, _, err := conn.Exists("/brief")
			assert.False(t, there, "the server looks for such nodes once a minute, and began two seconds early")
			return err
		})
	}
}
