// Package zkserver runs ZooKeeper for the simulator. On simulated time a
// launcher, in the java folder, steps the real server. On the wall clock stock
// servers listen on loopback.
package zkserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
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
		Restart: true, Failover: true, ShortestLease: 3 * tick,
		Durability: "one server, whose log is written without fsync (forceSync=no)",
	}
}

// A host is the processes behind one form of the server, which outlive a case.
type host interface {
	// spent reports whether the host has already ended a case with an error.
	spent() bool
	// ready returns an error if the host cannot take another case.
	ready(ctx context.Context) error
	newCase(spec driver.Spec) driver.Server
	remove()
}

var (
	hostsMu sync.Mutex
	hosts   = map[driver.Spec]host{}
)

// Prepare implements driver.Driver. A host that has failed since its last case is
// an error, and only then is it replaced.
func (Driver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	hostsMu.Lock()
	defer hostsMu.Unlock()
	form := driver.Spec{Slot: spec.Slot, Wall: spec.Wall, Cluster: spec.Cluster}
	if h, ok := hosts[form]; ok && !h.spent() {
		if err := h.ready(ctx); err != nil {
			discard(form)
			return nil, fmt.Errorf("%s, between two cases: %w", name, err)
		}
		return h.newCase(spec), nil
	}
	discard(form)
	h, err := startHost(ctx, form)
	if err != nil {
		return nil, err
	}
	hosts[form] = h
	return h.newCase(spec), nil
}

func discard(form driver.Spec) {
	if h, ok := hosts[form]; ok {
		h.remove()
		delete(hosts, form)
	}
}

func startHost(ctx context.Context, form driver.Spec) (host, error) {
	in, err := findInstallation(form.Wall)
	if err != nil {
		return nil, err
	}
	size := 1
	if form.Cluster {
		size = ensembleSize
	}
	if form.Wall {
		return startStock(ctx, in, size, formLimit)
	}
	return startLauncher(in, size)
}
