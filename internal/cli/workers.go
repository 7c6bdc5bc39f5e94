package cli

import (
	"fmt"
	"os"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
)

// WorkerCommand is the hidden command that makes simrun a worker process.
const WorkerCommand = "worker-process"

const maxWorkers = 256

// Serve runs this process as a worker process.
func Serve() { pool.Serve(search.Local{}, lookup) }

// pool returns the worker processes, which the caller must close.
func (a *App) pool() (*pool.Pool, error) {
	if a.Workers < 1 || a.Workers > maxWorkers {
		return nil, fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	self, err := os.Executable()
	workers := pool.New(a.Workers, self, WorkerCommand)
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
