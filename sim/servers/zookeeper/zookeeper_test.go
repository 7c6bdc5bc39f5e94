package zookeeper_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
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
		failedAcquire := op.Kind == history.Acquire && op.Outcome != history.OK
		return op.Client == client && op.Kind == kind && !failedAcquire
	})
	if i < 0 {
		return history.Op{}, false
	}
	return h.Ops[i], true
}

func mustFind(t *testing.T, h history.History, client string, kind history.Kind) history.Op {
	t.Helper()
	op, ok := find(h, client, kind)
	require.True(t, ok, "%s has no %s", client, kind)
	return op
}

var (
	crashAtGrant   = sim.Fault{Kind: sim.Crash, Client: "A", At: schedule.AtGrant}
	crashAtRelease = sim.Fault{Kind: sim.Crash, Client: "A", At: schedule.AtRelease}
)

// tick is that of zoo_sample.cfg.
const tick = 2 * time.Second

func TestASessionEndsWithinATickOfTheTimeoutThatAStockServerGrants(t *testing.T) {
	for asked, granted := range map[time.Duration]time.Duration{
		3 * time.Second:  4 * time.Second,
		7 * time.Second:  7 * time.Second,
		10 * time.Minute: 40 * time.Second,
	} {
		for _, cluster := range []bool{false, true} {
			h := run(t, sim.Schedule{Cluster: cluster, TTL: asked, Faults: []sim.Fault{crashAtGrant}}, nil)
			held, expire := mustFind(t, h, "A", history.Acquire), mustFind(t, h, "A", history.Expire)
			assert.Equal(t, held.Session, expire.Session)
			assert.Greater(t, expire.Return, held.Call+granted)
			latest := held.Return + granted + tick
			if cluster {
				latest += tick / 2 // the leader hears of a follower's clients that often
			}
			assert.LessOrEqual(t, expire.Return, latest)
			assert.InDelta(t, expire.Return, mustFind(t, h, "B", history.Acquire).Return, float64(10*time.Millisecond))
		}
	}
}

// negotiate opens a session by hand, since go-zookeeper does not tell what it was granted.
func negotiate(n *sim.Node, asked time.Duration) (granted time.Duration, err error) {
	conn, err := n.Dial(n.Context(), "tcp", n.Addr(0))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	request := struct {
		Length, Version int32
		LastZxid        int64
		Millis          int32
		Session         int64
		PasswordLength  int32
		Password        [16]byte
	}{Length: 44, Millis: int32(asked.Milliseconds()), PasswordLength: 16}
	var reply struct{ Length, Version, Millis int32 }
	err = errors.Join(binary.Write(conn, binary.BigEndian, request), binary.Read(conn, binary.BigEndian, &reply))
	return time.Duration(reply.Millis) * time.Millisecond, err
}

func TestEveryFormGrantsSessionsOfFourToFortySeconds(t *testing.T) {
	for _, opts := range [][]sim.Option{nil, {sim.WallClock()}} {
		for _, cluster := range []bool{false, true} {
			var granted []time.Duration
			p := recipetest.Named(t, "zk-queue").Protocol
			p.Setup = func(n *sim.Node) error {
				for _, asked := range []time.Duration{time.Second, 9 * time.Second, 2 * time.Minute} {
					timeout, err := negotiate(n, asked)
					if err != nil {
						return err
					}
					granted = append(granted, timeout)
				}
				return nil
			}
			_, err := sim.Run(t.Context(), p, sim.Schedule{Cluster: cluster, Clients: 1}, opts...)
			require.NoError(t, err)
			assert.Equal(t, []time.Duration{4 * time.Second, 9 * time.Second, 40 * time.Second}, granted)
		}
	}
}

func TestAPauseOutlastsASessionThatWasCutToFortySeconds(t *testing.T) {
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: schedule.AtBeforeWrite, For: time.Minute}
	for _, cluster := range []bool{false, true} {
		s := sim.Schedule{Cluster: cluster, TTL: 2 * time.Minute, Faults: []sim.Fault{pause}}
		verdicts := recipetest.Replay(t, recipetest.Named(t, "zk-queue").Protocol, seedfile.File{Schedule: s}).Check.Verdicts
		assert.Equal(t, checker.Broken, verdicts[checker.Exclusion])
		assert.Equal(t, checker.Broken, verdicts[checker.Data])
		assert.Equal(t, checker.OK, verdicts[checker.Lease])
	}
}

// epoch is the upper half of a zxid, which counts the leaders.
func epoch(grant history.Op) int64 { return grant.Token >> 32 }

func TestALeaderIsReplacedAfterTenSecondsOfSilence(t *testing.T) {
	for length, elections := range map[time.Duration]int64{8 * time.Second: 0, 11 * time.Second: 1} {
		stall := sim.Fault{Kind: sim.Stall, Client: "A", At: schedule.AtGrant, For: length}
		h := run(t, sim.Schedule{Cluster: true, Faults: []sim.Fault{stall}}, nil)
		first, last := mustFind(t, h, "A", history.Acquire), mustFind(t, h, schedule.ProbeName, history.Acquire)
		assert.Equal(t, elections, epoch(last)-epoch(first), length)
	}
}

func TestOnTheWallClockASessionsEndIsAnHonestInterval(t *testing.T) {
	const ttl = 4 * time.Second
	// The probe is let in at once, and the case would end before the next look at the server.
	h := run(t, sim.Schedule{Clients: 1, TTL: ttl, Faults: []sim.Fault{crashAtRelease}}, nil, sim.WallClock())
	held, expire := mustFind(t, h, "A", history.Acquire), mustFind(t, h, "A", history.Expire)
	assert.Less(t, expire.Call, mustFind(t, h, schedule.ProbeName, history.Acquire).Return)
	assert.Greater(t, expire.Return, held.Call+ttl)
}

func TestSessionsAndTheirNodesOutliveARestart(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		restart := sim.Fault{Kind: sim.Restart, Client: "A", At: schedule.AtWork, After: 100 * time.Millisecond, For: time.Minute}
		h := run(t, sim.Schedule{Cluster: cluster, TTL: 10 * time.Second, Faults: []sim.Fault{restart, crashAtRelease}}, nil)
		expire := mustFind(t, h, "A", history.Expire)
		assert.InDelta(t, 70*time.Second, expire.Return, float64(2*time.Second), "a full timeout after the start")
	}
}

func TestAHoldOutlivesTheLeader(t *testing.T) {
	for _, c := range []struct {
		mode schedule.Mode
		wall bool
	}{
		{schedule.Kill, false},
		{schedule.Isolate, false},
		{schedule.Kill, true},
		{schedule.Isolate, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var opts []sim.Option
			if c.wall {
				opts = append(opts, sim.WallClock())
			}
			// A holds on without a word, so the others wait for the new leader to end A's session.
			fault := sim.Fault{Kind: sim.Failover, Mode: c.mode, Client: "A", At: schedule.AtGrant, For: 2 * time.Second}
			h := run(t, sim.Schedule{Cluster: true, TTL: 4 * time.Second, Faults: []sim.Fault{fault, crashAtGrant}}, nil, opts...)
			held, last := mustFind(t, h, "A", history.Acquire), mustFind(t, h, schedule.ProbeName, history.Acquire)
			assert.Greater(t, epoch(last), epoch(held))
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

func TestTheProbeAllowsForASessionThatWasRaisedToFourSeconds(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		run(t, sim.Schedule{Cluster: cluster, Clients: 1, TTL: 100 * time.Millisecond, Faults: []sim.Fault{crashAtRelease}}, nil)
	}
}

func TestASearchOutlastsASessionThatWasRaisedToFourSeconds(t *testing.T) {
	p := recipetest.Named(t, "zk-queue").Protocol
	p.TTL = time.Second
	recipetest.Row{
		Faults: "pause", Cases: 20,
		Breaks: []checker.Property{checker.Exclusion}, Holds: []checker.Property{checker.Progress},
	}.Check(t, p)
}
