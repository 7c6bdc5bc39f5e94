package redis

import (
	"context"
	"regexp"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const name = "redis"

// installed is the driver.
type installed struct{}

func (installed) Name() string { return name }

func (installed) Traits() driver.Traits {
	return driver.Traits{
		Jump: true, Restart: true, Failover: true, Durability: "memory only, with no replica",
		Rejections: []string{driver.Busy, driver.ReadOnly, driver.OutOfMemory},
	}
}

// mayExtend matches a command that sets an expiry or a value, or runs a script.
var mayExtend = regexp.MustCompile(`(?i)\*\d+\r\n\$\d+\r\n\w*(EXPIRE|SET|GETEX|ZADD|EVAL|FCALL)\w*\r\n`)

func (installed) Effect(request []byte) driver.Effect {
	if mayExtend.Match(request) {
		return driver.Writes
	}
	return driver.Reads
}

func (installed) Find(wall bool) (string, error) {
	r, err := find(wall)
	if err != nil {
		return "", err
	}
	return name + " " + r.version, nil
}

// A cacheKey names one member of one of a protocol's servers.
type cacheKey struct {
	config
	slot, member int
}

var instances = process.Cache[cacheKey, *instance]{Name: name}

func (installed) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	r, err := find(spec.Wall)
	if err != nil {
		return nil, err
	}
	size := 1
	if spec.Cluster {
		size = 2
	}
	c := config{release: r, wallClock: spec.Wall, durable: spec.Durable}
	s := &server{}
	for i := range size {
		entry, err := instances.Get(ctx, cacheKey{c, spec.Slot, i}, func() (*instance, error) { return startInstance(c) })
		if err != nil {
			return nil, err
		}
		s.members = append(s.members, &member{instance: entry.Process, entry: entry, server: s})
	}
	return s, nil
}
