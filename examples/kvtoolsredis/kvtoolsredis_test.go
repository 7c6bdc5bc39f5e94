// Package kvtoolsredis_test tests kvtools/redis, whose Unlock can hang for ever.
package kvtoolsredis_test

import (
	"io"
	"log"
	"testing"

	"github.com/kvtools/redis"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var (
	jsonCodec    = protocol(redis.JSONCodec{})
	defaultCodec = protocol(redis.RawCodec{}) // the one that redis.New chooses
)

// The library would log the end of each wait.
func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	m.Run()
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, jsonCodec, sim.Seed(1), sim.Cases(10), sim.Accept("stuck-call:release", "unnoticed-loss", "failed-renewal"))
}

// Unlock sends to the goroutine that renews the hold, which ends when a renewal fails.
func TestUnlockHangsAfterALoss(t *testing.T) {
	expect.Broken(t, jsonCodec, "pause-past-ttl", checker.Handover, "stuck-call:release")
}

// A renewal may take as long as the client's timeouts allow, whatever the TTL is.
func TestAHolderThatIsCutOffIsToldLate(t *testing.T) {
	expect.Broken(t, jsonCodec, "cut-off", checker.Notice, "unnoticed-loss")
}

// One reply is lost, so the holder does not know its key's new index.
func TestALostReplyEndsTheHold(t *testing.T) {
	expect.Broken(t, jsonCodec, "lost-reply", checker.Retention, "failed-renewal")
}

// The script behind Unlock and each renewal reads the key as JSON, which the default codec does not write.
func TestTheDefaultCodecCannotRenew(t *testing.T) {
	expect.Broken(t, defaultCodec, "long-work", checker.Retention, "failed-renewal")
	expect.Kept(t, jsonCodec, "long-work", checker.Retention)
}

// With no fault at all the first Unlock fails and the second hangs. The error tells of both.
func TestTheDefaultCodecCannotUnlock(t *testing.T) {
	_, err := sim.Run(t.Context(), defaultCodec, sim.Schedule{})
	require.ErrorContains(t, err, "Release never returned")
	require.ErrorContains(t, err, "Expected value but found invalid token")
	require.ErrorContains(t, err, "github.com/kvtools/redis.(*redisLock).Unlock")
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, jsonCodec) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "kvtoolsredis-json", Protocol: jsonCodec,
		Causes: []string{"stuck-call:release", "unnoticed-loss"}, // failed-renewal is a pitfall, which fails no test
		Saved:  []string{"pause-past-ttl", "cut-off"},
		Missed: map[string]string{"unnoticed-loss": "hung renewal"},
	}, expect.Known{
		Name: "kvtoolsredis-default", Protocol: defaultCodec,
		Causes: []string{"failed-renewal"},
		Saved:  []string{"long-work"},
	})
}
