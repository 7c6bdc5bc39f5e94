// Package kvtoolsetcd_test tests kvtools/etcdv3, which has a known bug: a Lock
// that is cancelled reports success.
package kvtoolsetcd_test

import (
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

func TestKnownBugs(t *testing.T) {
	sim.Check(t, protocol, sim.Seed(1), sim.Cases(10), sim.Accept("false-grant:acquire", "orphan:acquire:Txn"))
}

// Lock returns no channel and no error when its context is cancelled.
func TestACancelledLockReportsSuccess(t *testing.T) {
	expect.Broken(t, protocol, "cancelled-lock", checker.Lease, "false-grant:acquire")
}

// The Txn is written in the instant in which Lock returns and Unlock is called, and nothing removes its key.
func TestACancelledLockLeavesItsKey(t *testing.T) {
	expect.Broken(t, protocol, "cancelled-txn", checker.Handover, "orphan:acquire:Txn")
}

// etcd never answers this Txn, and makes its key a moment after it has answered a ping.
func TestAKeyIsTracedToATxnThatHadNoAnswer(t *testing.T) {
	expect.Broken(t, protocol, "stray-key", checker.Handover, "orphan:acquire:Txn")
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, protocol) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "kvtoolsetcd", Protocol: protocol,
		Causes: []string{"false-grant:acquire", "orphan:acquire:Txn"},
		Saved:  []string{"cancelled-lock", "cancelled-txn"},
	})
}
