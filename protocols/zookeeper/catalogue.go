// Package zookeeper holds the built-in locks that run on ZooKeeper.
package zookeeper

import (
	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

const folder = "protocols/zookeeper/"

var recipes = []recipe.Recipe{
	{
		Protocol: queueProtocol("zk-queue", newPlain),
		Summary:  "Each try creates an ephemeral sequential node, and watches the one ahead of it until it is first.",
		Source:   folder + "queue.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: fencedProtocol("zk-queue-fenced"),
		Summary:  "zk-queue, with the zxid that created the node as its fencing token.",
		Source:   folder + "queue.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: reentrantProtocol("zk-reentrant"),
		Summary:  "zk-queue, with a count of the holder's re-entries, after Curator's mutex.",
		Source:   folder + "reentrant.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: queueProtocol("zk-rw", newReadWrite),
		Summary: "Readers and writers share one line, and a reader waits only for the writers ahead of it, " +
			"after Curator's read-write lock.",
		Source: folder + "rw.go",
		Class:  recipe.Sound,
	},
	{
		Protocol: twoLevelProtocol("zk-two-level"),
		Summary:  "A process's workers take turns at a local mutex in front of zk-queue.",
		Source:   folder + "twolevel.go",
		Class:    recipe.Sound,
	},
	{
		Protocol: queueProtocol("zk-requeue", newRequeue),
		Summary:  "A woken waiter starts over with a new node, and queues behind its own old one.",
		Source:   folder + "requeue.go",
		Class:    recipe.Flawed,
		Causes:   []string{"orphan:acquire:create"},
		Breaks:   checker.Progress,
	},
	{
		Protocol: queueProtocol("zk-abandon", newAbandon),
		Summary:  "A try-lock that finds it is not first says no and leaves its node in line.",
		Source:   folder + "abandon.go",
		Class:    recipe.Flawed,
		Causes:   []string{"orphan:acquire:create"},
		Breaks:   checker.Progress,
	},
	{
		Protocol: queueProtocol("zk-private-path", newPrivatePath),
		Summary:  "Each client adds its own name to the lock's path, so nobody ever waits.",
		Source:   folder + "privatepath.go",
		Class:    recipe.Flawed,
		Causes:   []string{"separate-keys:acquire:create"},
		Breaks:   checker.Exclusion,
	},
	{
		Protocol: libraryProtocol("go-zookeeper"),
		Summary:  "The Lock of github.com/go-zookeeper/zk, unmodified.",
		Source:   folder + "library.go",
		Class:    recipe.Library,
		Causes:   []string{"orphan:acquire:create"},
	},
}

func init() { recipe.Register(recipes...) }

// All returns the family's protocols: sound, flawed, and go-zookeeper's own lock.
func All() []sim.Protocol { return recipe.Protocols(recipes) }
