package etcd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// A scriptedLock is always free. The first to take it runs a script.
type scriptedLock struct {
	node   *sim.Node
	client *clientv3.Client
	once   *sync.Once
	script script
}

func (l scriptedLock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.once.Do(func() { l.script(l.node.Context(), l.client) })
	_, err := l.client.AlarmList(ctx) // the engine refuses a lock that sends nothing
	return sim.Grant{}, err
}

func (scriptedLock) Release(context.Context) error { return nil }

// A script is not on the test's goroutine, so it must not use require.
type script func(context.Context, *clientv3.Client)

// inspect runs a script as the only client of a case whose state is read.
func inspect(t *testing.T, s sim.Schedule, plan tracer.Plan, script script) trace.Trace {
	t.Helper()
	s.Clients, s.TTL = 1, time.Minute
	var once sync.Once
	ended := false
	outcome := recipetest.Inspected(t, sim.Protocol{
		Servers: []sim.Server{Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := Client(n)
			return scriptedLock{n, client, &once, func(ctx context.Context, c *clientv3.Client) { script(ctx, c); ended = true }}, err
		},
	}, s, plan)
	require.True(t, ended, "the script did not end")
	return outcome.Trace
}

// grant grants a lease with a given id.
func grant(ctx context.Context, t *testing.T, c *clientv3.Client, id, ttl int64) clientv3.OpOption {
	_, err := clientv3.RetryLeaseClient(c).LeaseGrant(ctx, &pb.LeaseGrantRequest{ID: id, TTL: ttl})
	if err != nil {
		t.Error(err)
	}
	return clientv3.WithLease(clientv3.LeaseID(id))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0f", d.Seconds()) }

// changes lists a lane's changes, each with its reason or the verb of its request.
func changes(t trace.Trace, lane int) (list []string) {
	for _, c := range t.Changes {
		e := c.Entry
		change := fmt.Sprint(seconds(c.At), " ", c.Step, " ", e.Name, " ", e.Value, " ", e.Session, " ", e.Node)
		if e.Expires != 0 {
			change += " until " + seconds(e.Expires)
		}
		why := string(c.Why)
		if c.By != trace.None {
			why = t.Messages[c.By].Verb
		}
		if c.Lane == lane {
			list = append(list, trace.OneLine(change+" by "+why))
		}
	}
	return list
}

func roles(l trace.Lane) string {
	var names []string
	for _, role := range l.Roles {
		names = append(names, role.Name)
	}
	return strings.Join(names, ",")
}

func TestEachChangeToAKeyHasItsRequestOrItsExpiry(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		tr := inspect(t, sim.Schedule{Cluster: cluster}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
			grant(ctx, t, c, 0xc, 100) // it has no key
			_, _ = c.Put(ctx, "lock", "x", grant(ctx, t, c, 0xa, 3))
			time.Sleep(time.Second)
			_, _ = c.KeepAliveOnce(ctx, 0xa)
			time.Sleep(5 * time.Second)
			_, _ = c.Txn(ctx).Then(clientv3.OpPut("lock", "", grant(ctx, t, c, 0xb, 3))).Commit()
			_, _ = c.Revoke(ctx, 0xb)
			_, _ = c.Put(ctx, "data/1", "y")
			_, _ = c.Delete(ctx, "data/", clientv3.WithPrefix())
		})
		assert.Equal(t, []string{
			"0 created lock x lease a A until 3 by Put", "1 updated lock x lease a A until 4 by LeaseKeepAlive",
			"4 removed lock x lease a A until 4 by expiry",
			"6 created lock lease b A until 9 by Txn", "6 removed lock lease b A until 9 by LeaseRevoke",
			"6 created data/1 y by Put", "6 removed data/1 y by DeleteRange",
		}, changes(tr, 0))
	})
}

// holdThrough puts a key on a lease of 20 s, which it does not renew, and has a fault strike after 2 s.
func holdThrough(t *testing.T, fault sim.Fault) trace.Trace {
	fault.At, fault.After, fault.For = "start", 2*time.Second, 5*time.Second
	return inspect(t, sim.Schedule{Faults: []sim.Fault{fault}}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
		_, _ = c.Put(ctx, "lock", "x", grant(ctx, t, c, 0xa, 20))
		time.Sleep(35 * time.Second)
		_, _ = c.Get(ctx, "lock")
	})
}

const lengthened = `^0 created lock x lease a A until 20 by Put\n\d updated .* until 2\d by %s\n2\d removed .* by expiry$`

func TestARestartLengthensALease(t *testing.T) {
	tr := holdThrough(t, sim.Fault{Kind: sim.Restart})
	assert.Regexp(t, fmt.Sprintf(lengthened, "restart"), strings.Join(changes(tr, 0), "\n"))
	assert.Equal(t, "down,", roles(tr.Lanes[0]))
}

func TestTheServersLaneFollowsTheNewLeader(t *testing.T) {
	for mode, deposed := range map[schedule.Mode]string{"kill": "leader,down,follower", "isolate": "leader,follower"} {
		tr := holdThrough(t, sim.Fault{Kind: sim.Failover, Mode: mode})
		assert.Regexp(t, fmt.Sprintf(lengthened, "failover"), strings.Join(changes(tr, 0), "\n"))
		require.Len(t, tr.Lanes, 1+clusterSize)
		members := []string{roles(tr.Lanes[1]), roles(tr.Lanes[2]), roles(tr.Lanes[3])}
		require.ElementsMatch(t, []string{deposed, "follower,leader", "follower"}, members)
		follower := changes(tr, 1+slices.Index(members, "follower"))
		assert.Equal(t, "0 created lock x lease a A by replication", follower[0], "a follower knows no expiry")
	}
}

func TestAWatcherHearsOfARemoval(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		removal := tracer.Removal{Server: "etcd", Entry: trace.Entry{Kind: "key", Name: "lock"}, At: time.Second}
		plan := tracer.Plan{Intervention: tracer.Intervention{Remove: []tracer.Removal{removal}}}
		tr := inspect(t, sim.Schedule{Cluster: cluster}, plan, func(ctx context.Context, c *clientv3.Client) {
			_, _ = c.Put(ctx, "lock", "x")
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			events := (<-c.Watch(ctx, "lock")).Events
			if assert.Len(t, events, 1) {
				assert.Equal(t, clientv3.EventTypeDelete, events[0].Type)
			}
		})
		assert.Equal(t, []string{"0 created lock x by Put", "1 removed lock x by server"}, changes(tr, 0))
	})
}
