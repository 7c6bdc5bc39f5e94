package redis

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync"

	"github.com/locksim/locksim/internal/process"
)

// oldestMajor is the first release with the client counts that the barrier reads.
const oldestMajor = 6

var program = process.Program{
	Server:  name,
	Name:    "redis-server",
	Env:     "LOCKSIM_REDIS",
	Places:  []string{"/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"},
	Install: "sudo apt-get install redis-server (or micromamba install -c conda-forge redis-server, or brew install redis)",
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

// find returns the installed release. Simulated time also needs a C compiler.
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
	if r, known := releases[path]; known {
		return r, nil
	}
	r, err := identify(path)
	if err == nil {
		releases[path] = r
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
