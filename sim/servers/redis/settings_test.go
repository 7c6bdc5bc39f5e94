package redis

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim"
)

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = "maxmemory 10mb\nsave \"\"\n"
	for _, typed := range []string{"\ufeff# mine\r\n\r\nMaxMemory   10mb\r\n\tsave \"\"", "maxmemory\u00a010mb\rsave \"\"\r", clean} {
		d, err := driver.Deploy(installed{}, driver.Deployment{Config: typed})
		require.NoError(t, err)
		assert.Equal(t, clean, driver.DeploymentOf(d).Config)
	}
}

func TestEachRefusedSettingIsNamedWithItsLine(t *testing.T) {
	_, err := parseSettings(`timeout 5
DIR /etc
"dir" /etc
port 6379
requirepass hunter2
sentinel notification-script orders /bin/sh
sentinel down-after-milliseconds orders 5000
sentinel failover-timeout other 5000
sentinel monitor orders
maxmemory`, sentinelTopology)
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	wants := []string{
		"line 2: dir is refused: it reaches outside", `line 3: "dir" is refused: locksim does not know`, "line 4: port is refused: locksim gives",
		"line 5: requirepass is refused", "line 6: sentinel notification-script is refused: it reaches outside",
		"line 8: sentinel failover-timeout is refused: there is only one master", "line 9: sentinel monitor is refused: it takes 4 values",
		"line 10: maxmemory is refused: it has no value",
	}
	require.Len(t, lines, len(wants))
	for i, want := range wants {
		assert.Contains(t, lines[i], want)
	}
	assert.NotContains(t, err.Error(), "hunter2")

	_, err = parseSettings("sentinel down-after-milliseconds orders 5000", "")
	assert.ErrorContains(t, err, "it needs the topology sentinel")
}

func TestAValueThatRedisRefusesGivesItsOwnWords(t *testing.T) {
	_, err := run(t, sim.Schedule{ServerConfig: []string{"maxmemory-policy newest"}}, func(testClient) {})
	require.ErrorContains(t, err, "maxmemory-policy newest")
	assert.ErrorContains(t, err, "must be one of")
}

func TestTheIdleTimeoutFollowsSimulatedTime(t *testing.T) {
	mustRun(t, sim.Schedule{ServerConfig: []string{"timeout 10"}}, func(c testClient) {
		conn := c.Conn()
		defer conn.Close()
		require.NoError(t, conn.Ping(c.ctx).Err())
		c.at(9 * time.Second)
		require.NoError(t, conn.Ping(c.ctx).Err())
		c.at(22 * time.Second)
		assert.Error(t, conn.Ping(c.ctx).Err())
	})
}

func TestSettingsReachTheWallClock(t *testing.T) {
	mustRun(t, sim.Schedule{TTL: 2 * time.Second, ServerConfig: []string{"maxmemory 10mb"}}, func(c testClient) {
		assert.Equal(t, "10485760", c.ConfigGet(c.ctx, "maxmemory").Val()["maxmemory"])
	}, sim.WallClock())
}

func TestEachPolicyEvictsWhatItMay(t *testing.T) {
	for policy, left := range map[string][]string{
		"allkeys-lru": {}, "allkeys-lfu": {}, "allkeys-random": {},
		"volatile-lru": {"counter"}, "volatile-lfu": {"counter"}, "volatile-ttl": {"counter"},
	} {
		s := faults(sim.Fault{Kind: sim.Evict, After: 100 * time.Millisecond})
		s.ServerConfig = []string{"maxmemory 2gb\nmaxmemory-policy " + policy}
		mustRun(t, s, func(c testClient) {
			assert.NoError(t, c.Set(c.ctx, "lock", "A", time.Minute).Err())
			assert.NoError(t, c.Incr(c.ctx, "counter").Err())
			c.at(200 * time.Millisecond)
			assert.Equal(t, left, c.Keys(c.ctx, "*").Val(), policy)
			assert.Equal(t, "2147483648", c.ConfigGet(c.ctx, "maxmemory").Val()["maxmemory"])
		})
	}
}

func TestTheStoryOfAnEvictionSaysSo(t *testing.T) {
	p := waitingFor(0, sim.Configure(Server(), "maxmemory 100mb\nmaxmemory-policy allkeys-lru"))
	assert.Regexp(t, "^evicted: .* was evicted at", leaseCause(t, p, `{ttl: 5s, work: 4s, faults: [{kind: evict, client: A, at: work}]}`))
}

func TestALossOfPowerTakesWhatWasNotSynced(t *testing.T) {
	for _, c := range []struct {
		config string
		forget bool
		left   []string
	}{
		{"appendonly yes\nappendfsync always", true, []string{"early", "late"}},
		{"appendonly yes\nappendfsync everysec", true, []string{"early"}},
		{"appendonly yes\nappendfsync everysec", false, []string{"early", "late"}},
		{"appendonly yes\nappendfsync no", true, nil},
		{"save 1 1", true, []string{"early"}},
		{"appendonly no", false, nil},
	} {
		restart := sim.Fault{Kind: sim.Restart, After: 2900 * time.Millisecond, For: time.Second}
		if c.forget {
			restart.Mode = "forget"
		}
		s := faults(restart)
		s.ServerConfig = []string{c.config}
		mustRun(t, s, func(client testClient) {
			for _, at := range []time.Duration{0, 2700 * time.Millisecond} {
				client.at(at)
				require.NoError(t, client.Set(client.ctx, "early", at, 0).Err())
			}
			client.at(2850 * time.Millisecond)
			require.NoError(t, client.Set(client.ctx, "late", 1, 0).Err())
			client.at(5 * time.Second)
			keys, err := client.Keys(client.ctx, "*").Result()
			require.NoError(t, err)
			assert.ElementsMatch(t, c.left, keys, "%+v", c)
		})
	}
}

func TestAConfiguredServerRejectsAndFailsOver(t *testing.T) {
	p := waitingFor(0, sim.Configure(Server(), "timeout 300"))
	assert.Contains(t, leaseCause(t, p, `{ttl: 5s, work: 4s, faults: [{kind: failover, client: A, at: acquire, for: 1s}]}`), "lost-in-failover")
	for mode, code := range map[string]string{"busy": "BUSY", "read-only": "NOREPLICAS", "out-of-memory": "OOM"} {
		_, c := replay(t, p, `{ttl: 2s, faults: [{kind: reject, client: A, for: 1s, mode: `+mode+`}]}`)
		assert.Contains(t, c.History.Ops[c.FaultOps[0][0]].Text, code)
	}
}
