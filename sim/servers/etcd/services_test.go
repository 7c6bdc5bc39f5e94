package etcd

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3election/v3electionpb"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3lock/v3lockpb"
	"google.golang.org/grpc/status"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// serviceLock calls the service for locks, with a new lease for each hold.
type serviceLock struct {
	node   *sim.Node
	client *clientv3.Client
	lease  clientv3.LeaseID
	stop   context.CancelFunc // ends the keep-alives
	key    []byte
}

func (l *serviceLock) Acquire(ctx context.Context) (sim.Grant, error) {
	lease, err := l.client.Grant(ctx, int64(l.node.TTL().Seconds()))
	if err != nil {
		return sim.Grant{}, err
	}
	var alive context.Context
	alive, l.stop = context.WithCancel(l.node.Context())
	if _, err := l.client.KeepAlive(alive, lease.ID); err != nil {
		return sim.Grant{}, err
	}
	locked, err := locks(l.client).Lock(ctx, &v3lockpb.LockRequest{Name: []byte(l.node.LockName()), Lease: int64(lease.ID)})
	if err != nil {
		l.stop()
		return sim.Grant{}, err
	}
	l.lease, l.key = lease.ID, locked.Key
	return sim.Grant{Session: int64(lease.ID)}, nil
}

func (l *serviceLock) Release(ctx context.Context) error {
	defer l.stop()
	_, err := locks(l.client).Unlock(ctx, &v3lockpb.UnlockRequest{Key: l.key})
	return err
}

func serviceProtocol() sim.Protocol {
	return sim.Protocol{
		Name: "service", Servers: []sim.Server{Server()}, Lease: sim.Session,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := Client(n)
			return &serviceLock{node: n, client: client}, err
		},
	}
}

func locks(c *clientv3.Client) v3lockpb.LockClient {
	return v3lockpb.NewLockClient(c.ActiveConnection())
}

func elections(c *clientv3.Client) v3electionpb.ElectionClient {
	return v3electionpb.NewElectionClient(c.ActiveConnection())
}

func lock(ctx context.Context, c *clientv3.Client, lease int64) error {
	_, err := locks(c).Lock(ctx, &v3lockpb.LockRequest{Name: []byte("job"), Lease: lease})
	return err
}

func unlock(ctx context.Context, c *clientv3.Client, key string) error {
	_, err := locks(c).Unlock(ctx, &v3lockpb.UnlockRequest{Key: []byte(key)})
	return err
}

// succeeds and fails are for a script, which must go on whatever they find.
func succeeds(t *testing.T, err error) {
	t.Helper()
	assert.NoError(t, err)
}

func fails(t *testing.T, err error, with string) {
	t.Helper()
	assert.ErrorContains(t, err, with)
}

func TestTheLockServiceGrantsInTurn(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		h := run(t, serviceProtocol(), sim.Schedule{Clients: 3, Cluster: cluster, Work: time.Second})
		var grants []time.Duration
		for _, client := range []string{"A", "B", "C"} {
			granted := ops(h, client, history.Acquire)
			require.Len(t, granted, 1)
			grants = append(grants, granted[0].Return.Round(time.Second))
		}
		slices.Sort(grants)
		assert.Equal(t, []time.Duration{0, time.Second, 2 * time.Second}, grants)
	})
}

func TestTheLockServiceReplays(t *testing.T) {
	recipetest.Deterministic(t, serviceProtocol(), "all", 12)
	recipetest.Unnoticed(t, serviceProtocol(), "all", 6)
}

func TestTheLockServiceLosesAnUpdateToAPauseOnBothClocks(t *testing.T) {
	pause := sim.Fault{Kind: sim.Pause, Client: "A", At: "write", For: 4 * time.Second}
	recipetest.SameOnBothClocks(t, serviceProtocol(), sim.Schedule{Clients: 2, TTL: 2 * time.Second, Faults: []sim.Fault{pause}}, checker.Data)
}

// The queue of "lock" is every key under "lock/", and so has those of "lock/1" in it.
func TestAWaitInsideTheServiceForAnotherLocksKeyIsANameClash(t *testing.T) {
	s := sim.Schedule{Clients: 3, Locks: []string{"lock/1", "lock"}, Work: 15 * time.Second}
	causes, err := sim.Causes(t.Context(), serviceProtocol(), s)
	require.NoError(t, err)
	c := causes[checker.Handover]
	assert.Equal(t, "name-clash:acquire", c.ID, c.Story)
	assert.Contains(t, c.Message, "lock lock lease")
	assert.True(t, c.Confirmed, c.Story)
}

func TestLocksOfOneInstantQueueInAFixedOrder(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		withClient(t, cluster, func(n *sim.Node, c *clientv3.Client) error {
			ctx := n.Context()
			keys := []string{"job/1", "job/2", "job/3", "job/4", "job/5"}
			for i := range keys {
				grant(ctx, t, c, int64(i+1), 30)
			}
			granted := make(chan string)
			for i, key := range keys {
				go func() {
					succeeds(t, lock(ctx, c, int64(i+1)))
					granted <- key
				}()
			}
			for _, key := range keys {
				assert.Equal(t, key, <-granted)
				succeeds(t, unlock(ctx, c, key))
			}
			return nil
		})
	})
}

func TestAKeyIsTracedToItsLockAndItsUnlock(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		got := inspect(t, sim.Schedule{Cluster: cluster}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
			grant(ctx, t, c, 0xa, 30)
			grant(ctx, t, c, 0xb, 30)
			grant(ctx, t, c, 0xc, 5)
			succeeds(t, lock(ctx, c, 0xa))
			var waiters sync.WaitGroup
			time.Sleep(time.Second)
			waiters.Go(func() { succeeds(t, lock(ctx, c, 0xb)) })
			time.Sleep(time.Second)
			waiters.Go(func() { fails(t, lock(ctx, c, 0xc), "session is expired") })
			time.Sleep(5 * time.Second)
			succeeds(t, unlock(ctx, c, "job/a"))
			time.Sleep(time.Second)
			succeeds(t, unlock(ctx, c, "job/b"))
			waiters.Wait()
		})
		assert.Equal(t, []string{
			"0 created job/a lease a A until 30 by Lock",
			"1 created job/b lease b A until 30 by Lock",
			"2 created job/c lease c A until 5 by Lock",
			"5 removed job/c lease c A until 5 by expiry",
			"7 removed job/a lease a A until 30 by Unlock",
			"8 removed job/b lease b A until 30 by Unlock",
		}, changes(got, 0))
		for _, c := range got.Changes {
			if c.Lane == 0 && c.Step == trace.Created {
				assert.Equal(t, "lock job "+c.Entry.Session, got.Messages[c.By].Text)
			}
		}
	})
}

func TestTheKeyOfACancelledLockIsRemovedByThatCall(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		got := inspect(t, sim.Schedule{Cluster: cluster}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
			grant(ctx, t, c, 0xa, 30)
			grant(ctx, t, c, 0xb, 30)
			succeeds(t, lock(ctx, c, 0xa))
			waiting, cancel := context.WithCancel(ctx)
			time.AfterFunc(5*time.Second, cancel)
			fails(t, lock(waiting, c, 0xb), "Canceled")
			time.Sleep(time.Second)
		})
		assert.Contains(t, changes(got, 0), "5 removed job/b lease b A until 30 by Lock")
	})
}

func TestALockWithNoLeaseGetsOneOfAMinuteForItsNode(t *testing.T) {
	got := inspect(t, sim.Schedule{}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
		succeeds(t, lock(ctx, c, 0))
	})
	require.NotEmpty(t, got.Changes)
	assert.Regexp(t, `^0 created job/\w+ lease \w+ A until 60 by Lock$`, changes(got, 0)[0])
	assert.Equal(t, "lock job", got.Messages[got.Changes[0].By].Text)
}

// A call that is cancelled takes its key out of the queue. One that dies with its member cannot.
func TestAWaitersKeyOutlivesAKillButNotACancel(t *testing.T) {
	aloneAndClustered(t, func(t *testing.T, cluster bool) {
		restart := sim.Fault{Kind: sim.Restart, Client: "A", At: "acquire", After: 3 * time.Second, For: time.Second}
		inspect(t, sim.Schedule{Cluster: cluster, Faults: []sim.Fault{restart}}, tracer.Plan{}, func(ctx context.Context, c *clientv3.Client) {
			for id := range int64(3) {
				grant(ctx, t, c, id+1, 60)
			}
			succeeds(t, lock(ctx, c, 1))
			brief, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			fails(t, lock(brief, c, 2), "DeadlineExceeded")
			fails(t, lock(ctx, c, 3), "Unavailable")
			left, err := c.Get(ctx, "job/", clientv3.WithPrefix())
			if assert.NoError(t, err) && assert.Len(t, left.Kvs, 2) {
				assert.Equal(t, "job/3", string(left.Kvs[1].Key))
			}
		})
	})
}

func TestAnElectionInWords(t *testing.T) {
	got := conversation(t, func(ctx context.Context, c *clientv3.Client) {
		name := []byte("job")
		grant(ctx, t, c, 0xa, 30)
		won, err := elections(c).Campaign(ctx, &v3electionpb.CampaignRequest{Name: name, Lease: 0xa, Value: []byte("x")})
		succeeds(t, err)
		_, err = elections(c).Leader(ctx, &v3electionpb.LeaderRequest{Name: name})
		succeeds(t, err)
		_, err = elections(c).Proclaim(ctx, &v3electionpb.ProclaimRequest{Leader: won.GetLeader(), Value: []byte("y")})
		succeeds(t, err)
		observer, err := elections(c).Observe(ctx, &v3electionpb.LeaderRequest{Name: name})
		if assert.NoError(t, err) {
			_, err = observer.Recv()
			succeeds(t, err)
		}
		_, err = elections(c).Resign(ctx, &v3electionpb.ResignRequest{Leader: won.GetLeader()})
		succeeds(t, err)
	})
	assert.Equal(t, []string{
		"command Campaign [job/a]: elect job x lease a", "Campaign → answer [job/a]: elected job/a, revision 2",
		"query Leader [job/*]: leader job", "Leader → answer [job/a]: job/a = x (created 2), revision 2",
		"command Proclaim [job/a]: proclaim job/a y", "Proclaim → answer []: OK, revision 3",
		"query Observe [job/*]: elect --listen job", "Observe → answer [job/a]: job/a = y (created 2, modified 3), revision 3",
		"command Resign [job/a]: resign job/a", "Resign → answer []: OK, revision 4",
	}, got[2:])
}

// writeToServices makes each call of the services that writes, for a leader that holds lease a, and returns their statuses.
func writeToServices(ctx context.Context, c *clientv3.Client) (statuses []string) {
	leader := &v3electionpb.LeaderKey{Name: []byte("boss"), Key: []byte("boss/a"), Rev: 2, Lease: 0xa}
	note := func(_ any, err error) {
		statuses = append(statuses, status.Code(err).String()+" "+status.Convert(err).Message())
	}
	note(nil, lock(ctx, c, 0xa))
	note(nil, lock(ctx, c, 0))
	note(elections(c).Campaign(ctx, &v3electionpb.CampaignRequest{Name: leader.Name, Lease: 0xa}))
	note(elections(c).Proclaim(ctx, &v3electionpb.ProclaimRequest{Leader: leader}))
	note(elections(c).Leader(ctx, &v3electionpb.LeaderRequest{Name: leader.Name}))
	note(elections(c).Resign(ctx, &v3electionpb.ResignRequest{Leader: leader}))
	note(nil, unlock(ctx, c, "job/a"))
	return statuses
}

func TestTheServicesAreRejectedAsTheirOwnRequestsAre(t *testing.T) {
	elect := func(ctx context.Context, c *clientv3.Client) {
		grant(ctx, t, c, 0xa, 30)
		_, err := elections(c).Campaign(ctx, &v3electionpb.CampaignRequest{Name: []byte("boss"), Lease: 0xa})
		succeeds(t, err)
	}
	rejected := func(mode schedule.Mode) (statuses []string) {
		recipetest.Rejection{Server: Server(), Mode: mode}.Run(t, func(n *sim.Node) (during, after func()) {
			c, err := Client(n)
			require.NoError(t, err)
			elect(n.Context(), c)
			return func() { statuses = writeToServices(n.Context(), c) }, func() { succeeds(t, lock(n.Context(), c, 0xa)) }
		})
		return statuses
	}
	const busy, full, ok = "Unknown etcdserver: too many requests", "Unknown etcdserver: mvcc: database space exceeded", "OK "
	assert.Equal(t, []string{busy, busy, busy, busy, ok, busy, busy}, rejected(schedule.Busy))
	whenFull := []string{full, full, full, full, ok, ok, ok}
	assert.Equal(t, whenFull, rejected(schedule.OutOfMemory))

	withClient(t, false, func(n *sim.Node, c *clientv3.Client) error {
		elect(n.Context(), c)
		alarm := &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, Alarm: pb.AlarmType_NOSPACE, MemberID: 1}
		_, err := pb.NewMaintenanceClient(c.ActiveConnection()).Alarm(n.Context(), alarm)
		assert.Equal(t, whenFull, writeToServices(n.Context(), c), "under etcd's real alarm")
		alarm.Action = pb.AlarmRequest_DEACTIVATE
		if err == nil {
			_, err = pb.NewMaintenanceClient(c.ActiveConnection()).Alarm(n.Context(), alarm)
		}
		return err
	})
}
