// Package zkserver runs ZooKeeper for the simulator. On simulated time a
// launcher, in the java folder, steps the real server. On the wall clock stock
// servers listen on loopback.
package zkserver

import (
	"context"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const name = "zookeeper"

// The timing of ZooKeeper's sample configuration, zoo_sample.cfg. A server grants
// sessions of 2 to 20 ticks, and ends them on a tick. A member gives up on a peer
// after syncTicks of silence, or initTicks while they join up.
const (
	tick      = 2 * time.Second
	syncTicks = 5
	initTicks = 10
)

const ensembleSize = 3

// formLimit bounds the wait for servers to start and agree on a leader.
const formLimit = time.Minute

// Driver is the driver.Driver for ZooKeeper.
type Driver struct{}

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
func (Driver) Traits() driver.Traits {
	return driver.Traits{
		Restart: true, Failover: true, ShortestLease: 3 * tick, Rejections: rejections(),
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
}

var instances = process.Cache[cacheKey, instance]{Name: name}

// Prepare implements driver.Driver.
func (Driver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	key := cacheKey{os.Getenv(homeVariable), os.Getenv(javaProgram.Env), spec.Slot, spec.Wall, spec.Cluster}
	entry, err := instances.Get(ctx, key, func() (instance, error) { return startInstance(ctx, spec) })
	if err != nil {
		return nil, err
	}
	return entry.Process.newCase(spec, entry), nil
}

func startInstance(ctx context.Context, spec driver.Spec) (instance, error) {
	in, err := findInstallation(spec.Wall)
	if err != nil {
		return nil, err
	}
	size := 1
	if spec.Cluster {
		size = ensembleSize
	}
	if spec.Wall {
		return startWallClock(ctx, in, size, formLimit)
	}
	return startLauncher(in, size)
}
