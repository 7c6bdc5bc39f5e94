package redis

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

const name = "redis"

// oldestMajor is the first release with the client counts that the barrier reads.
const oldestMajor = 6

var program = process.Program{
	Server:  name,
	Name:    "redis-server",
	Env:     "LOCKSIM_REDIS",
	Places:  []string{"/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"},
	Install: "sudo apt-get install redis-server (or micromamba install -c conda-forge redis-server, or brew install redis)",
}

type installed struct{}

func (installed) Name() string { return name }

func (installed) Traits() driver.Traits {
	return driver.Traits{Jump: true, Restart: true, Failover: true, Durability: "memory only, with no replica"}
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

// A release is an installed redis-server.
type release struct {
	path    string
	version string
	major   int
}

var (
	versionPattern = regexp.MustCompile(`server v=((\d+)\.\S+)`)

	releasesMu sync.Mutex
	releases   = map[string]release{} // by path
)

func find(wall bool) (release, error) {
	path, err := program.Find()
	if err == nil && !wall {
		err = program.CanSimulate()
	}
	if err != nil {
		return release{}, err
	}
	releasesMu.Lock()
	defer releasesMu.Unlock()
	r, known := releases[path]
	if !known {
		if r, err = identify(path); err == nil {
			releases[path] = r
		}
	}
	return r, err
}

func identify(path string) (release, error) {
	output, err := exec.Command(path, "--version").Output()
	if err != nil {
		return release{}, program.Refuse(fmt.Sprintf("%s --version failed: %v", path, err))
	}
	match := versionPattern.FindStringSubmatch(string(output))
	if match == nil {
		return release{}, program.Refuse(path + " is not a Redis server")
	}
	major, _ := strconv.Atoi(match[2])
	if major < oldestMajor {
		return release{}, program.Refuse(fmt.Sprintf("%s is release %s, and %d.0 or later is needed", path, match[1], oldestMajor))
	}
	return release{path: path, version: match[1], major: major}, nil
}
