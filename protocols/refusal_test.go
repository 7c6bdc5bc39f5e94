package protocols_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

func TestACaseInWhichAServerSaysNoReplaysExactlyTracedOrNot(t *testing.T) {
	const faults = `rounds: 2
faults:
  - {kind: reject, client: A, at: release, for: 3s}
  - {kind: reject, client: B, at: acquire, round: 2, for: 50ms}
`
	for name, more := range map[string]string{
		"redis-watchdog": "cluster: true", "redlock": "", "etcd-cas-fenced": "cluster: true", "zk-queue": "cluster: true",
		"sqlite-row": "", "postgres-advisory": "", "mysql-row": "",
	} {
		t.Run(name, func(t *testing.T) {
			p, file := recipetest.Named(t, name).Protocol, typed(t, faults+more)
			plain, err := engine.Run(t.Context(), recipe.Lower(p).Protocol, file.Schedule, engine.Options{})
			require.NoError(t, err)
			assert.Equal(t, []engine.FaultStatus{engine.Fired, engine.Fired}, plain.Statuses)
			traced := recipetest.Inspected(t, p, file.Schedule, tracer.Plan{})
			assert.Equal(t, plain.History.Digest(), traced.History.Digest())
			recipetest.Legible(t, traced.Trace, name)
		})
	}
}

func TestAShortRejectStrikesOneOfSeveralServers(t *testing.T) {
	file := typed(t, "rounds: 2\nfaults: [{kind: reject, client: A, round: 2, at: release, for: 100us}]")
	out := recipetest.Inspected(t, recipetest.Named(t, "redlock").Protocol, file.Schedule, tracer.Plan{})
	busy := slices.DeleteFunc(out.Trace.Messages, func(m trace.Message) bool { return !strings.Contains(m.Text, "BUSY") })
	assert.Len(t, busy, 1)
}

func TestOneCompactBetweenATryAndItsWatchEndsThatWatch(t *testing.T) {
	const fault = "rounds: 3\nwork: 2s\nfaults: [{kind: compact, client: A, at: acquire, round: 2, message: 3}]\n"
	for _, form := range []string{"", "cluster: true"} {
		file := typed(t, fault+form)
		sound := recipetest.Named(t, "etcd-cas-fenced").Protocol
		traced := recipetest.Inspected(t, sound, file.Schedule, tracer.Plan{})
		assert.True(t, slices.ContainsFunc(traced.Trace.Messages, func(m trace.Message) bool { return m.EndsWatch }), recipetest.Dump(traced.Trace))
		recipetest.Legible(t, traced.Trace, form)
		for _, c := range traced.Trace.Changes {
			assert.Equal(t, "/locks/lock", c.Entry.Name)
		}

		plain := recipetest.Replay(t, sound, file)
		assert.Equal(t, plain.History.Digest(), traced.History.Digest())
		assert.Equal(t, checker.OK, plain.Check.Verdicts[checker.Token])
		assert.Equal(t, checker.OK, plain.Check.Verdicts[checker.Handover])
		assert.False(t, slices.ContainsFunc(plain.History.Ops, func(op history.Op) bool { return op.Outcome == history.No }), "the waiter goes on")

		flawed := recipetest.Replay(t, recipetest.Named(t, "etcd-stale-watch").Protocol, file)
		assert.Equal(t, checker.Broken, flawed.Check.Verdicts[checker.Handover])
	}
}

func TestAReleaseThatIsRejectedAndNotSentAgainIsNamed(t *testing.T) {
	const neverExpires = `return redis.call('SET', KEYS[1], ARGV[1], 'NX') and 1 or 0`
	recipetest.Need(t, redis.Server())
	file := typed(t, "on-error: reuse\nfaults: [{kind: reject, client: A, at: release, for: 5s, mode: read-only}]")
	causes, err := sim.Causes(t.Context(), scriptedProtocol(neverExpires, deleteIfOurs), file.Schedule)
	require.NoError(t, err)
	c := causes[checker.Progress]
	assert.Equal(t, "unsent-release:release", c.ID, c.Story)
	assert.Contains(t, c.Story, "NOREPLICAS")
	assert.True(t, c.Confirmed, c.Story)

	// A key that expires only holds the next client up.
	causes, err = sim.Causes(t.Context(), scriptedProtocol(setIfAbsent, deleteIfOurs), file.Schedule)
	require.NoError(t, err)
	assert.Empty(t, causes)
}
