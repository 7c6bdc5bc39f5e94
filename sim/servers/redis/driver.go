package redis

import (
	"context"
	"regexp"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const name = "redis"

// installed is the driver.
type installed struct {
	valkey   bool // only Valkey will do
	topology string
	settings settings
}

func (d installed) Name() string {
	if d.valkey {
		return valkeyName
	}
	return name
}

func (d installed) Traits() driver.Traits {
	t := driver.Traits{
		Jump: true, Restart: true, Failover: true, Durability: "memory only, with no replica",
		Rejections: []string{driver.Busy, driver.ReadOnly, driver.OutOfMemory},
		Evict:      d.settings.evicts(), OwnPersistence: d.settings.ownPersistence(), Topologies: []string{sentinelTopology, clusterTopology},
	}
	if t.OwnPersistence {
		t.Durability = "as its own settings say"
	}
	if d.topology != "" {
		t.Layout = topologies[d.topology].layout()
	}
	return t
}

// Deployment implements driver.Deployable.
func (d installed) Deployment() driver.Deployment {
	return driver.Deployment{Topology: d.topology, Config: d.settings.String()}
}

// Deploy implements driver.Deployable.
func (d installed) Deploy(deployment driver.Deployment) (_ driver.Driver, err error) {
	d.topology = deployment.Topology
	d.settings, err = parseSettings(deployment.Config, deployment.Topology)
	return d, err
}

// mayExtend matches a command that sets an expiry or a value, or runs a script.
var mayExtend = regexp.MustCompile(`(?i)\*\d+\r\n\$\d+\r\n\w*(EXPIRE|SET|GETEX|ZADD|EVAL|FCALL)\w*\r\n`)

func (installed) Effect(request []byte) driver.Effect {
	if mayExtend.Match(request) {
		return driver.Writes
	}
	return driver.Reads
}

func (d installed) Find(wall bool) (string, error) {
	r, err := d.find(wall)
	if err != nil {
		return "", err
	}
	return r.String(), nil
}

// A cacheKey names one member of one of a protocol's servers.
type cacheKey struct {
	config
	slot, member int
}

var instances = process.Cache[cacheKey, *instance]{Name: name}

// Prepare gives a user's deployment a group, in which Redis does its own housekeeping. A server is several
// times quicker, since it holds that housekeeping, and with locksim's own settings no client can tell.
func (d installed) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	r, err := d.find(spec.Wall)
	if err != nil {
		return nil, err
	}
	deployed := d.topology != "" || d.settings != nil
	if deployed && !spec.Wall {
		return d.prepareGroup(ctx, r, spec)
	}
	size := 1
	if spec.Cluster {
		size = 2
	}
	persistent := d.settings.ownPersistence()
	c := config{release: r, wallClock: spec.Wall, durable: spec.Durable || persistent, settings: d.settings.persistence(spec.Durable) + d.settings.String()}
	s := &server{keepsFiles: persistent}
	for i := range size {
		entry, err := instances.Get(ctx, cacheKey{c, spec.Slot, i}, func() (*instance, error) { return startInstance(c) })
		if err != nil {
			return nil, err
		}
		s.members = append(s.members, &member{instance: entry.Process, entry: entry, server: s})
	}
	return s, nil
}
