// Package kvtoolszk_test tests kvtools/zookeeper, which wraps go-zookeeper's Lock.
package kvtoolszk_test

import (
	"io"
	"log"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
)

// go-zookeeper would log each connection.
func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	m.Run()
}

func TestKnownBugs(t *testing.T) {
	sim.Check(t, protocol, sim.Seed(1), sim.Cases(10), sim.Accept(
		"orphan:acquire:create", "unsent-release:release", "name-clash:acquire", "unnoticed-loss",
	))
}

// The channel from Lock closes only when a server says that the session has ended.
func TestAHolderThatIsCutOffIsNotTold(t *testing.T) {
	expect.Broken(t, protocol, "cut-off", checker.Notice, "unnoticed-loss")
}

// The node of jobs/1 stays for good, and a Lock of jobs takes it for the first in its queue.
func TestANestedNameBlocksItsParent(t *testing.T) {
	expect.Broken(t, protocol, "nested-names", checker.Progress, "name-clash:acquire")
}

// A Lock that fails leaves its node in the queue, where the session keeps it.
func TestAFailedLockBlocksTheQueue(t *testing.T) {
	expect.Broken(t, protocol, "failed-lock", checker.Progress, "orphan:acquire:create")
}

// Lock wins, fails to write its value, and returns that error with the lock still held.
func TestAFailedWriteKeepsTheLock(t *testing.T) {
	expect.Broken(t, protocol, "failed-write", checker.Progress, "orphan:acquire:create")
}

// An Unlock that fails leaves its node too, once its caller stops trying.
func TestAFailedUnlockBlocksTheQueue(t *testing.T) {
	expect.Broken(t, protocol, "failed-unlock", checker.Progress, "unsent-release:release")
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, protocol) }

func TestBenchmark(t *testing.T) {
	expect.BenchmarkLibraries(t, expect.Known{
		Name: "kvtoolszk", Protocol: protocol,
		Causes: []string{"orphan:acquire:create", "unsent-release:release", "name-clash:acquire", "unnoticed-loss"},
		Saved:  []string{"failed-lock", "failed-write", "failed-unlock", "nested-names", "cut-off"},
	})
}
