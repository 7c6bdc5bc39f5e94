// Package etcd runs a real etcd server inside the test's own process, and wires
// the real clientv3 to it. There is nothing to install.
//
// Each case gets a new, empty server: one member, or three if its schedule has
// a failover. Its leases are its sessions, so a lock built on
// concurrency.Session declares [sim.Session] and names the lease in
// [sim.Grant].
package etcd

import (
	"context"
	"time"

	"go.etcd.io/etcd/api/v3/version"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim"
)

// Server returns an embedded etcd, for [sim.Protocol].
func Server() sim.Server { return sim.Server(driver.Seal(stock)) }

// embedded is the driver.
type embedded struct {
	settings string // the user's
	timing
}

var stock = embedded{timing: timing{100 * time.Millisecond, time.Second}}

func (embedded) Name() string { return "etcd" }

func (embedded) Find(bool) (string, error) { return "etcd " + version.Version, nil }

// Traits leaves out Jump, because etcd's leases follow its monotonic clock.
func (e embedded) Traits() driver.Traits {
	return driver.Traits{
		Restart: true, Failover: true, ShortestLease: e.shortestLease(),
		Compact: true, Rejections: []string{driver.Busy, driver.OutOfMemory},
		Durability: "one embedded member, whose log is written without fsync",
	}
}

func (e embedded) Prepare(_ context.Context, spec driver.Spec) (driver.Server, error) {
	if err := configureOnce(); err != nil {
		return nil, err
	}
	dir, err := process.NewMemoryDir()
	if err != nil {
		return nil, err
	}
	if spec.Cluster {
		return cluster{&server{settings: e.settings, timing: e.timing, spec: spec, dir: dir, size: clusterSize}}, nil
	}
	return &server{settings: e.settings, timing: e.timing, spec: spec, dir: dir, size: 1}, nil
}
