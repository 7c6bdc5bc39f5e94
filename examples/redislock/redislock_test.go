package redislock_test

import (
	"testing"

	"github.com/bsm/redislock"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

var (
	randomTokens = protocol(func(*sim.Node) *redislock.Options { return nil })
	namedTokens  = protocol(func(n *sim.Node) *redislock.Options { return &redislock.Options{Token: n.Name()} })
)

func TestRandomTokens(t *testing.T) {
	sim.Check(t, randomTokens, sim.Seed(1), sim.Cases(20))
	expect.Kept(t, randomTokens, "TestNamedTokens/lease-none", checker.Lease)
}

// Obtain compares only as many bytes as its own token has, so "api" can take the
// lock from "api-2".
func TestNamedTokens(t *testing.T) {
	expect.Broken(t, namedTokens, "TestNamedTokens/lease-none", checker.Lease, "takeover:acquire:EVAL")
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, namedTokens, sim.Seed(1), sim.Cases(10), sim.Accept("takeover:acquire:EVAL", "reused-owner"))
}

// The search has the default faults and promises. It first finds that a name is the same token for every hold, which is no fault of the library's.
func TestHunt(t *testing.T) {
	expect.Hunt(t, namedTokens, expect.Bug{Property: checker.Lease, Cause: "takeover:acquire:EVAL", Control: &randomTokens}, sim.Accept("reused-owner"))
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, randomTokens) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "redislock", Protocol: namedTokens,
		Causes: []string{"takeover:acquire:EVAL", "reused-owner"},
		Saved:  []string{"TestNamedTokens/lease-none"},
	})
}
