// Package zkserver runs ZooKeeper for the simulator. On simulated time a
// launcher, in the java folder, steps the real server. On the wall clock stock
// servers listen on loopback.
package zkserver

import (
	"context"
	"os"
	"regexp"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const name = "zookeeper"

const ensembleSize = 3

// Driver is the driver.Driver for ZooKeeper.
type Driver struct {
	config string // the user's settings
	timing timing
}

// Stock is the Driver with no settings of a user's.
var Stock = Driver{timing: newTiming(nil)}

// Name implements driver.Driver.
func (Driver) Name() string { return name }

// Find implements driver.Driver.
func (Driver) Find(wall bool) (string, error) {
	in, err := findInstallation(wall)
	if err != nil {
		return "", err
	}
	return name + " " + in.release, nil
}

// Traits implements driver.Driver. Sessions follow the monotonic clock, so a jump
// does not apply.
func (d Driver) Traits() driver.Traits {
	return driver.Traits{
		Restart: true, Failover: true, ShortestLease: d.timing.minSession + d.timing.tick, Rejections: rejections(),
		Durability: "one server, whose log is written without fsync (forceSync=no)",
	}
}

// rejections has none for a release before 3.7, which throttles no request.
var rejections = sync.OnceValue(func() []string {
	release, _, _ := findJars() // Find reports a release that is missing
	if regexp.MustCompile(`^3\.[0-6]\.`).MatchString(release) {
		return nil
	}
	return []string{driver.Busy}
})

// An instance is the processes of one server or one ensemble. It is kept from case to case.
type instance interface {
	process.Reusable
	// newCase returns the server for one case, which holds entry from Begin to Finish.
	newCase(spec driver.Spec, entry *process.Entry[instance]) driver.Server
}

// A cacheKey names one of a protocol's servers.
type cacheKey struct {
	// home and java are the variables that choose the installation. Looking for it
	// reads its jars, which is too slow to do for each case.
	home, java         string
	slot               int
	wallClock, cluster bool
	timing             timing
}

var instances = process.Cache[cacheKey, instance]{Name: name}

// Prepare implements driver.Driver.
func (d Driver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	key := cacheKey{os.Getenv(homeVariable), os.Getenv(javaProgram.Env), spec.Slot, spec.Wall, spec.Cluster, d.timing}
	instances.Drop(func(other cacheKey) bool { return other.slot == key.slot && other.timing != key.timing })
	entry, err := instances.Get(ctx, key, func() (instance, error) { return startInstance(ctx, spec, d.timing) })
	if err != nil {
		return nil, err
	}
	return entry.Process.newCase(spec, entry), nil
}

func startInstance(ctx context.Context, spec driver.Spec, t timing) (instance, error) {
	in, err := findInstallation(spec.Wall)
	if err != nil {
		return nil, err
	}
	size := 1
	if spec.Cluster {
		size = ensembleSize
	}
	if spec.Wall {
		return startWallClock(ctx, in, size, t, t.formLimit())
	}
	return startLauncher(in, size, t)
}
