// Package workers spreads the cases of one sim.Check over several processes, since a process runs one case at a time.
//
// A lock is a closure, which cannot be sent. So each worker runs the test binary again, as far as the same
// [Call], and serves cases from there. A [Runner] uses a worker only once it has shown that it has the same lock.
package workers

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
)

// PackageDir is where go test starts a test. It is read at once, since a test may change folder.
var PackageDir = report.Absolute(".")

// variable names, in a worker's environment, the Call that it is to serve.
const variable = "LOCKSIM_WORKER"

var wanted = os.Getenv(variable)

func init() {
	if InWorker() {
		_ = os.Unsetenv(variable) // a program that the test starts is no worker
		pool.StartHeartbeats()    // so that a test with a long set-up is left to clean up after it
	}
}

// InWorker reports whether this process is a worker.
func InWorker() bool { return wanted != "" }

// A Call is one call of sim.Check, in terms that another process can find it by.
type Call struct {
	t      *testing.T
	number int // among those of its test
}

var (
	callsMu sync.Mutex
	calls   = map[*testing.T]int{}
)

// NewCall returns a test's next Call.
func NewCall(t *testing.T) Call {
	callsMu.Lock()
	defer callsMu.Unlock()
	calls[t]++
	t.Cleanup(func() {
		callsMu.Lock()
		defer callsMu.Unlock()
		delete(calls, t)
	})
	return Call{t, calls[t]}
}

func (c Call) id() string { return fmt.Sprint(c.number, " ", c.t.Name()) }

// Serve returns at once unless c is the Call that this worker was started for.
// It then first has runner run the parent's cases. The test goes on, so that it can judge what they wrote to its variables.
func (c Call) Serve(runner search.Runner, p search.Protocol) {
	if c.id() != wanted {
		return
	}
	c.t.Cleanup(process.StopAll)
	pool.Serve(failingWithTest{runner, c.t}, func(name string) (search.Protocol, error) {
		if name != p.Name {
			return p, errors.New("the test has another lock there")
		}
		return p, nil
	})
}

// command returns the command of a worker for c. It has this process's own flags, less those that would have it do or write more.
func (c Call) command() (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	flags := os.Args[1 : len(os.Args)-flag.NArg()]
	flags = slices.DeleteFunc(slices.Clone(flags), func(arg string) bool { return arg == "--" })
	ours := []string{
		"-test.run=" + Pattern(c.t.Name()) + "/^$", "-test.skip=", "-test.bench=", "-test.fuzz=", "-test.count=1", "-test.cpu=",
		"-test.timeout=0", "-test.testlogfile=", "-test.artifacts=false",
		"-test.v=true", // so that what a case logs is printed at once
		"--",
	}
	cmd := exec.Command(self, slices.Concat(flags, ours, flag.Args())...)
	cmd.Dir = PackageDir
	cmd.Env = append(cmd.Environ(), variable+"="+c.id())
	return cmd, nil
}

// Pattern returns the value of -run that selects the named test.
func Pattern(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}
