package redis

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// inspect is mustRun for a case whose state is read.
func inspect(t *testing.T, s sim.Schedule, plan tracer.Plan, script func(testClient)) engine.Outcome {
	t.Helper()
	s.Clients, s.TTL = 1, time.Minute
	var once sync.Once
	ended := false
	outcome := recipetest.Inspected(t, sim.Protocol{
		Servers: []sim.Server{Server()},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return scriptedLock{testClient{Client(n), n, n.Context(), time.Now()}, &once, func(c testClient) { script(c); ended = true }}, nil
		},
	}, s, plan)
	require.True(t, ended, "the script did not end")
	return outcome
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()) }

// changes lists a lane's changes, each with its reason or the verb of its request.
func changes(t trace.Trace, lane int) (list []string) {
	for _, c := range t.Changes {
		change := fmt.Sprintf("%s %s %s = %s", seconds(c.At), c.Step, c.Entry.Name, c.Entry.Value)
		if c.Entry.Expires != 0 {
			change += " until " + seconds(c.Entry.Expires)
		}
		why := string(c.Why)
		if c.By != trace.None {
			why = t.Messages[c.By].Verb
		}
		if c.Lane == lane {
			list = append(list, change+" by "+why)
		}
	}
	return list
}

func roles(l trace.Lane) (list []string) {
	for _, role := range l.Roles {
		list = append(list, strings.TrimSpace(seconds(role.From)+" "+role.Name))
	}
	return list
}

func TestEachChangeToAKeyHasItsRequestOrItsExpiry(t *testing.T) {
	tr := inspect(t, sim.Schedule{}, tracer.Plan{}, func(c testClient) {
		c.Set(c.ctx, "lock", "a", 2*time.Second)
		c.at(time.Second)
		c.PExpire(c.ctx, "lock", 2*time.Second)
		c.at(5 * time.Second)
		c.SetNX(c.ctx, "lock", "b", 0)
		c.at(6 * time.Second)
		_, _ = c.TxPipelined(c.ctx, func(p goredis.Pipeliner) error {
			p.Unlink(c.ctx, "lock")
			return p.Incr(c.ctx, "token").Err()
		})
	}).Trace
	assert.Equal(t, []string{
		"0.0 created lock = a until 2.0 by SET", "1.0 updated lock = a until 3.0 by PEXPIRE", "3.0 removed lock = a until 3.0 by expiry",
		"5.0 created lock = b by SET", "6.0 removed lock = b by DEL", "6.0 created token = 1 by INCR",
	}, changes(tr, 0))
	assert.Equal(t, []trace.Lane{{Server: name}}, tr.Lanes)
}

func TestAValueOfEachTypeIsOneLine(t *testing.T) {
	tr := inspect(t, sim.Schedule{}, tracer.Plan{}, func(c testClient) {
		c.Set(c.ctx, "string", "two\nlines", 0)
		c.Set(c.ctx, "long", strings.Repeat("x", 5000), 0)
		c.Do(c.ctx, "set", "lasting", "v", "px", int64(1)<<62)
		c.HSet(c.ctx, "hash", "b", 2, "a", "")
		c.SAdd(c.ctx, "set", "b", "a")
		c.RPush(c.ctx, "list", "b", "a")
		c.RPush(c.ctx, "longer", strings.Split("abcdefghijklmnopqr", ""))
		c.RPush(c.ctx, "longest", make([]string, 1001))
		c.ZAdd(c.ctx, "zset", goredis.Z{Score: 2, Member: "a"}, goredis.Z{Score: 1.5, Member: "b"})
		c.Do(c.ctx, "xadd", "stream", "*", "a", 1)
		_, _ = c.Pipelined(c.ctx, func(p goredis.Pipeliner) error {
			p.Select(c.ctx, 3)
			p.Set(c.ctx, "string", "other", 0)
			return p.Select(c.ctx, 0).Err()
		})
	}).Trace
	assert.Equal(t, []string{
		`0.0 created string = "two\nlines" by SET`,
		"0.0 created long = " + strings.Repeat("x", trace.MaxWord) + "… by SET",
		"0.0 created lasting = v by SET",
		`0.0 created hash = {a: "", b: 2} by HSET`,
		"0.0 created set = {a, b} by SADD",
		"0.0 created list = [b, a] by RPUSH",
		"0.0 created longer = [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, … 2 more] by RPUSH",
		"0.0 created longest = (list of 1001) by RPUSH",
		"0.0 created zset = [b: 1.5, a: 2] by ZADD",
		"0.0 created stream = (stream of 1) by XADD",
		"0.0 created db3/string = other by SET",
	}, changes(tr, 0))
}

func TestAFaultThatChangesAKeyIsItsReason(t *testing.T) {
	const created, expired = "0.0 created lock = a until 8.0 by SET", "8.0 removed lock = a until 8.0 by expiry"
	for name, c := range map[string]struct {
		fault          sim.Fault
		changes, roles []string
	}{
		"restart": {sim.Fault{Kind: sim.Restart, Mode: "keep", For: time.Second}, []string{expired}, []string{"2.0 down", "3.0"}},
		"empty restart": {
			sim.Fault{Kind: sim.Restart, Mode: "forget", For: time.Second},
			[]string{"3.0 removed lock = a until 8.0 by restart"}, []string{"2.0 down", "3.0"},
		},
		"jump": {sim.Fault{Kind: sim.Jump, By: time.Minute}, []string{"2.0 removed lock = a until 8.0 by jump"}, nil},
		"jump back": {
			sim.Fault{Kind: sim.Jump, By: -time.Second},
			[]string{"2.0 updated lock = a until 9.0 by jump", "9.0 removed lock = a until 9.0 by expiry"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.fault.After = 2 * time.Second
			tr := inspect(t, faults(c.fault), tracer.Plan{}, func(c testClient) {
				c.Set(c.ctx, "lock", "a", 8*time.Second)
				c.at(10 * time.Second)
			}).Trace
			assert.Equal(t, append([]string{created}, c.changes...), changes(tr, 0))
			assert.Equal(t, c.roles, roles(tr.Lanes[0]))
		})
	}
}

func TestAPromotionLosesWhatTheReplicaNeverHad(t *testing.T) {
	failover := sim.Fault{Kind: sim.Failover, Mode: "isolate", After: time.Second, For: 2 * time.Second}
	tr := inspect(t, faults(failover), tracer.Plan{}, func(c testClient) {
		c.Set(c.ctx, "early", "a", 0)
		c.at(2 * time.Second)
		c.Set(c.ctx, "late", "b", 0)
		c.at(4 * time.Second)
	}).Trace
	require.Len(t, tr.Lanes, 3)
	assert.Equal(t, []string{"0.0 created early = a by SET", "2.0 created late = b by SET", "3.0 removed late = b by failover"}, changes(tr, 0))
	assert.Equal(t, []string{"0.0 created early = a by replication"}, changes(tr, 2))
	assert.Equal(t, []string{"0.0 primary", "3.0 replica"}, roles(tr.Lanes[1]))
	assert.Equal(t, []string{"0.0 replica", "3.0 primary"}, roles(tr.Lanes[2]))
}

func TestReadingLeavesExpiredKeysInPlace(t *testing.T) {
	var sizes []any
	script := func(c testClient) {
		c.Set(c.ctx, "lock", "a", time.Second)
		c.Do(c.ctx, "set", "stillborn", "b", "pxat", 1000)
		c.at(2 * time.Second)
		c.Ping(c.ctx)
		// The driver removes the expired keys before a request that has DBSIZE as a word.
		sizes = append(sizes, c.Eval(c.ctx, "return redis.call('DBSIZE')", nil).Val())
	}
	mustRun(t, sim.Schedule{}, script)
	inspect(t, sim.Schedule{}, tracer.Plan{}, script)
	require.Positive(t, sizes[0])
	assert.Equal(t, sizes[0], sizes[1])
}

func TestATrackingClientHearsOfARemoval(t *testing.T) {
	removal := tracer.Removal{Server: name, Entry: trace.Entry{Kind: "key", Name: "db2/lock"}, At: time.Second}
	const invalidation = ">2\r\n$10\r\ninvalidate\r\n*1\r\n$4\r\nlock\r\n"
	outcome := inspect(t, sim.Schedule{}, tracer.Plan{Intervention: tracer.Intervention{Remove: []tracer.Removal{removal}}}, func(c testClient) {
		conn, err := c.node.Dial(c.ctx, "tcp", c.node.Addr(0))
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HELLO 3\r\nSELECT 2\r\nSET lock a\r\nCLIENT TRACKING on\r\nGET lock\r\n")
		_ = conn.SetReadDeadline(c.began.Add(1100 * time.Millisecond))
		heard, _ := io.ReadAll(conn)
		assert.True(t, strings.HasSuffix(string(heard), invalidation), "%q", heard)
	})
	assert.Equal(t, []string{"0.0 created db2/lock = a by SET", "1.0 removed db2/lock = a by server"}, changes(outcome.Trace, 0))
	assert.Contains(t, recipetest.Dump(outcome.Trace), `[notification  ["db2/lock"]] invalidate [lock]`)
}
