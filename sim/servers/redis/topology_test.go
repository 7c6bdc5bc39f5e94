package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim"
)

// A waitingLock is SET NX PX, followed by a WAIT for some replicas unless that is none.
type waitingLock struct {
	client   goredis.UniversalClient
	node     *sim.Node
	replicas int
	owner    string
}

func (l *waitingLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = fmt.Sprint(l.node.Rand().Uint64())
	var taken *goredis.BoolCmd
	var copies *goredis.Cmd
	_, err := l.client.Pipelined(ctx, func(p goredis.Pipeliner) error {
		taken = p.SetNX(ctx, l.node.LockName(), l.owner, l.node.TTL())
		if l.replicas > 0 {
			copies = p.Do(ctx, "WAIT", l.replicas, 500)
		}
		return nil
	})
	switch {
	case err != nil:
		return sim.Grant{}, err
	case !taken.Val():
		return sim.Grant{}, sim.ErrBusy
	case copies != nil && copies.Val().(int64) < int64(l.replicas):
		return sim.Grant{}, errors.Join(errors.New("too few replicas have the key"), l.Release(ctx))
	}
	return sim.Grant{}, nil
}

func (l *waitingLock) Release(ctx context.Context) error {
	const script = `if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0`
	return l.client.Eval(ctx, script, []string{l.node.LockName()}, l.owner).Err()
}

func waitingFor(replicas int, server sim.Server) search.Protocol {
	return bridge.Lower(sim.Protocol{Name: "waiting", Servers: []sim.Server{server}, Open: func(n *sim.Node) (sim.Lock, error) {
		client := goredis.NewUniversalClient(UniversalOptions(n, 0))
		n.Cleanup(client.Close)
		return &waitingLock{client: client, node: n, replicas: replicas}, nil
	}})
}

// replay replays a typed schedule, which must have a verdict.
func replay(t *testing.T, p search.Protocol, typed string) (search.Result, search.Case) {
	t.Helper()
	need(t)
	if goruntime.Off() {
		t.Skip(goruntime.ErrOff)
	}
	file, err := seedfile.Decode(strings.NewReader(typed))
	require.NoError(t, err)
	result, c := search.Replay(t.Context(), search.Local{}, p, file, nil)
	require.NoError(t, result.Undecided)
	return result, c
}

// leaseCause returns the story of what broke the lease, after the id of that cause, or "" if it held.
func leaseCause(t *testing.T, p search.Protocol, typed string) string {
	t.Helper()
	result, c := replay(t, p, typed)
	i := slices.IndexFunc(result.Findings, func(f *search.Finding) bool { return f.Property == checker.Lease })
	if i < 0 {
		require.Equal(t, checker.OK, c.Check.Verdicts[checker.Lease])
		return ""
	}
	cause := result.Findings[i].Cause
	assert.True(t, cause.Confirmed, cause.Evidence)
	return cause.ID + ": " + cause.Story
}

var (
	quickSentinel = sim.Configure(Sentinel(), "sentinel down-after-milliseconds orders 2000")
	quickCluster  = sim.Configure(Cluster(), "cluster-node-timeout 2000")
)

const isolatedPrimary = `{ttl: 12s, work: 10s, faults: [{kind: failover, client: A, at: acquire, for: 1s}]}`

func TestAPromotionLosesWhatAnIsolatedPrimaryGranted(t *testing.T) {
	for name, server := range map[string]sim.Server{"sentinel": quickSentinel, "cluster": quickCluster} {
		t.Run(name, func(t *testing.T) {
			p := waitingFor(0, server)
			assert.Regexp(t, `^lost-in-failover: .* the replica node-\d, which was promoted at`, leaseCause(t, p, isolatedPrimary))

			file, err := seedfile.Decode(strings.NewReader(isolatedPrimary))
			require.NoError(t, err)
			plain, err := search.Local{}.Run(t.Context(), p, search.Job{Schedule: file.Schedule})
			require.NoError(t, err)
			inspected, err := search.Local{}.Run(t.Context(), p, search.Inspecting(file.Schedule, false))
			require.NoError(t, err)
			assert.Equal(t, plain.Digest, inspected.Digest)
		})
	}
}

func TestAPrimaryThatWakesDeposedAnswersWhatItWasSent(t *testing.T) {
	const schedule = `{clients: 3, ttl: 4s, work: 2s, rounds: 2, faults: [{kind: stall, client: A, at: release, for: 2.8s}]}`
	p := waitingFor(0, sim.Configure(Cluster(), "cluster-node-timeout 1000"))
	assert.Regexp(t, `^lost-in-failover: node-5 had been promoted at .* node-2 had not heard of it. At .* it answered B's`, leaseCause(t, p, schedule))

	_, c := replay(t, p, schedule)
	i := slices.IndexFunc(c.History.Ops, func(op history.Op) bool { return op.Kind == history.Fault })
	assert.Equal(t, "redis node-2 stalled for 2.8s, and then its group healed", c.History.Ops[i].Text)
}

func TestAGroupHealsAroundAnEarlierPrimary(t *testing.T) {
	p := waitingFor(0, sim.Configure(Sentinel(), "sentinel down-after-milliseconds m 1000\nsentinel failover-timeout m 5000"))
	_, c := replay(t, p, `{ttl: 4s, work: 2s, rounds: 3, faults: [{kind: failover, after: 1s, for: 4.4s, mode: kill},
		{kind: stall, after: 3.9s, for: 4.8s}, {kind: stall, after: 5.55s, for: 6s}]}`)
	roles := map[string][]string{}
	for _, lane := range c.Trace.Lanes {
		for _, role := range lane.Roles {
			roles[lane.Member] = append(roles[lane.Member], role.Name)
		}
	}
	assert.Equal(t, []string{"primary", "down", "primary"}, roles["node-1"])
	assert.Equal(t, []string{"replica", "primary", "replica"}, roles["node-3"])
}

// TestWhatWaitBuys has the table of docs/deployments.md.
func TestWhatWaitBuys(t *testing.T) {
	for name, c := range map[string]struct {
		schedule, cause string
		keptFrom        int // the fewest replicas to wait for
	}{
		"a primary is cut off":              {strings.Replace(isolatedPrimary, "for: 1s", "for: 8s", 1), "^lost-in-failover", 1},
		"a deposed primary keeps a replica": {isolatedPrimary, "^lost-in-failover", 2},
		"a primary comes back empty": {
			`{ttl: 5s, work: 4s, faults: [{kind: restart, client: A, at: work, mode: forget, for: 500ms}]}`, "^lost-in-restart", 3,
		},
	} {
		for replicas := range 3 {
			t.Run(fmt.Sprintf("%s/WAIT %d", name, replicas), func(t *testing.T) {
				cause := leaseCause(t, waitingFor(replicas, quickSentinel), c.schedule)
				if replicas >= c.keptFrom {
					assert.Empty(t, cause)
				} else {
					assert.Regexp(t, c.cause, cause)
				}
			})
		}
	}
}

func TestAFaultNamesItsMembers(t *testing.T) {
	_, c := replay(t, waitingFor(0, quickCluster), `{ttl: 3s, faults: [
		{kind: stall, client: A, at: work, members: [REPLICAS], for: 100ms}, {kind: jump, members: [node-6], by: 1ms},
		{kind: partition, client: B, members: [primary, node-1], for: 100ms}]}`)
	var texts []string
	for _, op := range c.History.Ops {
		if op.Kind == history.Fault {
			texts = append(texts, op.Text)
		}
	}
	require.Equal(t, 1, shardOf("lock"))
	require.Len(t, texts, 3)
	assert.Equal(t, []string{"redis node-6's clock stepped forward by 0.001s", "redis node-5 stalled"}, texts[:2])
	assert.Contains(t, texts[2], "B was cut off from redis node-1, node-2")

	_, err := waitingFor(0, Cluster()).Fit(sim.Schedule{Faults: []sim.Fault{{Kind: sim.Stall, Members: []string{"sentinels"}}}})
	require.ErrorContains(t, err, `fault 1: members: unknown member "sentinels"`)
	_, err = waitingFor(0, Server()).Fit(sim.Schedule{Faults: []sim.Fault{{Kind: sim.Stall, Members: []string{"primary"}}}})
	assert.ErrorContains(t, err, "in no topology")
}

func TestTheShardsOfKeysAreRedissOwn(t *testing.T) {
	for shard, tag := range shardTags {
		assert.Equal(t, shard, shardOf(tag))
	}
	assert.Equal(t, 2, shardOf("123456789"), "the specification gives it the slot 12739")
}

func TestAGroupThatCannotFormSaysWhyAndLeavesNothingRunning(t *testing.T) {
	need(t)
	p := waitingFor(0, sim.Configure(Sentinel(), "sentinel monitor orders 10.0.0.1 6379 4"))
	_, err := search.Local{}.Run(t.Context(), p, search.Job{})
	require.ErrorContains(t, err, "did not form in 30s of simulated time: NOQUORUM")
	for member := range 6 {
		entry, err := hosts.Get(t.Context(), hostKey{0, member}, newHost)
		require.NoError(t, err)
		assert.Nil(t, entry.Process.machine.Watch, "member %d is still running", member)
	}
}

func TestATopologyNeedsSimulatedTime(t *testing.T) {
	_, err := sim.Run(t.Context(), sim.Protocol{
		Servers: []sim.Server{Cluster()}, Open: func(*sim.Node) (sim.Lock, error) { return nil, errors.ErrUnsupported },
	}, sim.Schedule{TTL: time.Second}, sim.WallClock())
	assert.ErrorContains(t, err, "only on simulated time")
}
