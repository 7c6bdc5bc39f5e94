package redis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

func needValkey(t *testing.T) release {
	t.Helper()
	r, err := installed{valkey: true}.find(false)
	if driver.Skippable(err) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return r
}

func TestValkeyGoesByItsOwnNameHoweverItIsFound(t *testing.T) {
	need(t)
	valkey := needValkey(t)
	redis, err := installed{}.find(false)
	require.NoError(t, err)
	t.Setenv(program.Env, valkey.path)
	found, err := installed{}.Find(false)
	require.NoError(t, err)
	assert.Regexp(t, `^valkey \d+\.\d+\.\d+$`, found)
	if redis.product == name {
		t.Setenv(valkeyProgram.Env, redis.path)
		_, err = installed{valkey: true}.Find(false)
		assert.ErrorContains(t, err, "is redis "+redis.version)
	}
}

func TestValkeyFollowsSimulatedTime(t *testing.T) {
	needValkey(t)
	p := waitingFor(0, Valkey())
	result, c := replay(t, p, `{ttl: 5s, faults: [{kind: crash, client: A, at: work}]}`)
	assert.Contains(t, result.Server, "valkey ")
	assert.Empty(t, c.Check.Findings, "B gets the lock when A's key has expired")
	assert.Contains(t, leaseCause(t, p, `{topology: sentinel, server-config: sentinel down-after-milliseconds m 2000, `+isolatedPrimary[1:]), "lost-in-failover")
}
