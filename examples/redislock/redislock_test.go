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

const prefix = "TestNamedTokens/lease-none"

func TestRandomTokens(t *testing.T) {
	sim.Check(t, randomTokens, sim.Seed(1), sim.Cases(20))
	expect.Kept(t, randomTokens, prefix, checker.Lease)
}

// Obtain compares only as many bytes as its own token has, so "api" can take the
// lock from "api-2".
func TestNamedTokens(t *testing.T) { expect.Broken(t, namedTokens, prefix, checker.Lease) }

// The search is told nothing: it has the default faults and promises. Every search
// gives some of its cases node names of which one is a prefix of another.
func TestHunt(t *testing.T) {
	expect.Hunt(t, namedTokens, expect.Bug{Property: checker.Lease, Control: &randomTokens})
}
