// Package etcd holds the lock recipes for etcd, and adapters for the two locks
// in etcd's own client library.
package etcd

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

// All returns this family's protocols: sound, flawed and library alike.
func All() []sim.Protocol { return recipe.Protocols(recipes) }

func init() { recipe.Register(recipes...) }

var recipes = []recipe.Recipe{
	{
		Protocol: casProtocol("etcd-cas", sim.Unfenced, soundSteps),
		Summary:  "Puts a key on a lease if it is absent, and deletes it only if its value is still ours.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: casProtocol("etcd-cas-fenced", sim.FenceTokens, soundSteps),
		Summary:  "etcd-cas, with the key's revision as a fencing token.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: casProtocol("etcd-blind-delete", sim.Unfenced, casSteps{watch: soundSteps.watch, remove: (*casLock).deleteBlindly}),
		Summary:  "Release deletes the key without checking whose it is.",
		Source:   "protocols/etcd/blinddelete.go",
		Class:    recipe.Flawed,
		Causes:   []string{"wrong-delete:release:DeleteRange"},
		Breaks:   checker.Lease,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: casProtocol("etcd-write-fence", sim.FenceWrites, soundSteps),
		Summary:  "The resource checks tokens, but only writes raise its mark.",
		Source:   "protocols/etcd/cas.go",
		Class:    recipe.Flawed,
		Causes:   []string{"stale-write:write"},
		Breaks:   checker.Data,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: casProtocol("etcd-watch-from-now", sim.Unfenced, casSteps{watch: (*casLock).watchFromNow, remove: soundSteps.remove}),
		Summary:  "A waiter's watch has no start revision, so it misses a release that comes just after its try.",
		Source:   "protocols/etcd/watchfromnow.go",
		Class:    recipe.Flawed,
		Causes:   []string{"missed-wakeup:acquire"},
		Breaks:   checker.Handover,
		Under:    []sim.FaultKind{sim.Pause},
	},
	{
		Protocol: casProtocol("etcd-stale-watch", sim.Unfenced, casSteps{watch: (*casLock).watchAndReopen, remove: soundSteps.remove}),
		Summary:  "A waiter opens a failed watch again from the same revision, which cannot succeed once that is compacted.",
		Source:   "protocols/etcd/stalewatch.go",
		Class:    recipe.Flawed,
		Causes:   []string{"dead-watch:acquire"},
		Breaks:   checker.Handover,
		Under:    []sim.FaultKind{sim.Compact},
	},
	{
		Protocol: mutexProtocol("etcd-concurrency", sim.Unfenced),
		Summary:  "The Mutex of etcd's own client: a queue of keys, each on its client's session.",
		Source:   "protocols/etcd/concurrency.go",
		Class:    recipe.Library,
		Causes: []string{
			"wrong-delete:release:DeleteRange", "overdue-call:acquire", "orphan:acquire:Txn", "unsent-release:release", "name-clash:acquire",
		},
	},
	{
		Protocol: mutexProtocol("etcd-concurrency-fenced", sim.FenceTokens),
		Summary:  "etcd-concurrency, with the revision at which it was granted as a fencing token.",
		Source:   "protocols/etcd/concurrency.go",
		Class:    recipe.Library,
		Causes: []string{
			"wrong-delete:release:DeleteRange", "stale-token:acquire", "overdue-call:acquire", "orphan:acquire:Txn", "unsent-release:release", "name-clash:acquire",
		},
	},
	{
		Protocol: electionProtocol("etcd-election"),
		Summary:  "The Election of etcd's own client, whose leader holds the lock.",
		Source:   "protocols/etcd/election.go",
		Class:    recipe.Library,
		Causes: []string{
			"wrong-delete:release:Txn", "false-grant:acquire", "orphan:acquire:Txn", "unsent-release:release", "name-clash:acquire",
		},
	},
}
