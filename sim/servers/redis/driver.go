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

func (installed) Prepare(_ context.Context, spec driver.Spec) (driver.Server, error) {
	r, err := find(spec.Wall)
	if err != nil {
		return nil, err
	}
	size := 1
	if spec.Cluster {
		size = 2
	}
	s := &server{}
	for i := range size {
		p, err := processFor(place{form{r, spec.Wall, spec.Durable}, spec.Slot, i})
		if err != nil {
			return nil, err
		}
		s.members = append(s.members, &member{instance: p, server: s})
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
		err = process.CanSimulate(name)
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

// A place is one member of one form of one of a protocol's servers.
type place struct {
	form
	slot, member int
}

var (
	processesMu sync.Mutex
	processes   = map[place]*instance{}
)

// processFor returns a running process, which is new only if it has to be. One
// that has died since its last case is an error, and only then is it replaced.
func processFor(at place) (*instance, error) {
	processesMu.Lock()
	defer processesMu.Unlock()
	p := processes[at]
	// A case that froze time never finished, and may yet touch its process.
	if p == nil || p.inUse.Load() {
		p, err := newProcess(at.form)
		processes[at] = p
		return p, err
	}
	if err := p.diedUnseen(); err != nil {
		return nil, fmt.Errorf("%s, between two cases: %w", name, err)
	}
	if !p.stale() {
		return p, nil
	}
	p.kill()
	if err := p.forget(); err != nil {
		return nil, err
	}
	return p, p.start()
}
