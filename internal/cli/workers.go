package cli

import (
	"fmt"
	"os"
	"sync"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
)

// WorkerCommand is the hidden command that makes simrun a worker process.
const WorkerCommand = "worker-process"

const maxWorkers = 256

// Serve runs this process as a worker process. Its arguments are none, or the command of --exec and then its servers.
func (a *App) Serve(args []string) {
	defer process.StopAll()
	if len(args) == 0 {
		pool.Serve(search.Local{}, a.lookup)
		return
	}
	protocol := sync.OnceValues(Exec{Command: args[0], Servers: args[1:], Known: a.Exec.Known}.protocol)
	pool.Serve(search.Local{}, func(string) (search.Protocol, error) { return protocol() })
}

// pool returns the worker processes, which the caller must close.
func (a *App) pool() (*pool.Pool, error) {
	if a.Workers < 1 || a.Workers > maxWorkers {
		return nil, fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	self, err := os.Executable()
	command := []string{self, WorkerCommand}
	if a.Exec.Given() {
		command = append(append(command, a.Exec.Command), a.Exec.Servers...)
	}
	workers := pool.New(a.Workers, command...)
	workers.Patched = a.patchedProgram
	return workers, undecided(err)
}

// prepare checks that a command's files can be written, and then returns its worker
// processes, which the caller must close. junit is the file of --junit, or is empty.
func (a *App) prepare(junit string) (*pool.Pool, error) {
	if err := a.checkOut(); err != nil {
		return nil, err
	}
	if err := a.checkJUnit(junit); err != nil {
		return nil, err
	}
	return a.pool()
}
