package redis

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync"

	"github.com/locksim/locksim/internal/process"
)

// oldestMajor is the first release with the client counts that the barrier reads.
const oldestMajor = 6

const valkeyName = "valkey"

var (
	program = process.Program{
		Server:  name,
		Name:    "redis-server",
		Env:     "LOCKSIM_REDIS",
		Places:  []string{"/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"},
		Install: "sudo apt-get install redis-server (or micromamba install -c conda-forge redis-server, or brew install redis)",
	}
	valkeyProgram = process.Program{
		Server:  valkeyName,
		Name:    "valkey-server",
		Env:     "LOCKSIM_VALKEY",
		Places:  program.Places,
		Install: "micromamba install -c conda-forge valkey-server (or sudo apt-get install valkey-server, or brew install valkey)",
	}
)

// A release is an installed Redis or Valkey.
type release struct {
	path     string
	product  string
	version  string
	major    int
	asValkey bool // it was looked for under that name
}

func (r release) String() string { return r.product + " " + r.version }

// program is how r was looked for.
func (r release) program() process.Program {
	if r.asValkey {
		return valkeyProgram
	}
	return program
}

var (
	// Valkey 7 calls itself "Server".
	versionPattern = regexp.MustCompile(`^(Redis server|Valkey server|Server) v=((\d+)\.\S+)`)

	releasesMu sync.Mutex
	releases   = map[string]release{} // by path
)

// find returns the installed release, which may be Valkey under Redis's name. Simulated time also needs a C compiler.
func (d installed) find(wall bool) (release, error) {
	wanted := release{asValkey: d.valkey}.program()
	if wall && d.topology != "" {
		return release{}, errors.New("a topology runs only on simulated time: its members tell every node of the same addresses, so on real ports no fault could tell the nodes apart")
	}
	path, err := wanted.Find()
	if err == nil && !wall {
		err = wanted.CanSimulate()
	}
	if err != nil {
		return release{}, err
	}
	r, err := identify(wanted, path)
	r.asValkey = d.valkey
	if err == nil && d.valkey && r.product != valkeyName {
		return r, wanted.Refuse(fmt.Sprintf("%s is %s", path, r))
	}
	return r, err
}

func identify(wanted process.Program, path string) (release, error) {
	releasesMu.Lock()
	defer releasesMu.Unlock()
	if r, known := releases[path]; known {
		return r, nil
	}
	output, err := exec.Command(path, "--version").Output()
	if err != nil {
		return release{}, wanted.Refuse(fmt.Sprintf("%s --version failed: %v", path, err))
	}
	match := versionPattern.FindStringSubmatch(string(output))
	if match == nil {
		return release{}, wanted.Refuse(path + " is not a Redis server")
	}
	r := release{path: path, product: valkeyName, version: match[2]}
	if match[1] == "Redis server" {
		r.product = name
	}
	r.major, _ = strconv.Atoi(match[3])
	if r.major < oldestMajor {
		return release{}, wanted.Refuse(fmt.Sprintf("%s is release %s, and %d.0 or later is needed", path, r.version, oldestMajor))
	}
	releases[path] = r
	return r, nil
}
