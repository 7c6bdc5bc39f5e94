package sqlserver

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
)

const (
	startLimit    = 2 * time.Minute
	maintainEvery = 50 // cases
)

// An instance is one server and its folder, kept from case to case.
type instance struct {
	Program process.Program
	installation
	dir     *process.Dir
	process *process.Process
	cases   int
	dirty   bool // we have killed it, left it busy or reported its failure, so it is to be replaced

	// admin is the superuser's pool, for use outside bubbles only. It reaches adminProcess.
	admin        *sql.DB
	adminProcess *process.Process

	env []string // the variables that load the shim into the server; nil for no shim
	// keepAlives is nil if clients cannot choose theirs. If the Product allows it
	// and this machine does not, keepAlivesErr says why.
	keepAlives    *keepAlives
	keepAlivesErr error

	stepper *barrier.Stepper // nil on the wall clock
}

// create starts the server on a copy of the folder data, and makes the clients' account.
func (in *instance) create(data, settings string, wallClock bool) (err error) {
	in.dir, err = process.NewDir(in.Users...)
	if err != nil {
		return err
	}
	if err := in.dir.CopyIn(DataFolder, data); err != nil {
		return err
	}
	if err := in.dir.WriteFile(SettingsFile, []byte(settings)); err != nil {
		return err
	}
	if wallClock {
		in.preloadKeepAlives()
	} else if err := in.prepareSimulatedTime(); err != nil {
		return err
	}
	if err := in.start(); err != nil {
		return err
	}
	if err := in.execAdmin(in.Setup...); err != nil {
		return in.explain(err)
	}
	if err := in.followKeepAlives(); err != nil {
		return err
	}
	if !wallClock {
		return in.proveClock()
	}
	return nil
}

// prepareSimulatedTime arranges for the server to start on simulated time.
func (in *instance) prepareSimulatedTime() (err error) {
	sources := []string{in.Shim}
	if in.KeepAlives != nil {
		sources = append(sources, in.KeepAlives.Source)
	}
	in.stepper, err = barrier.New(in.dir, in.Program.Server, in.Socket, sources...)
	if err != nil {
		return err
	}
	in.env = in.stepper.Env()
	in.stepper.SetClock(driver.Epoch, 0)
	return nil
}

// start returns when the server answers.
func (in *instance) start() error {
	command := in.Command(in.program, in.dir)
	command.Env = slices.Concat(command.Env, in.env, []string{"LOCKSIM_KEEPALIVES=" + in.dir.Path(keepAliveFile)})
	if in.stepper != nil && in.Calibrates {
		restore := in.stepper.ShowRealTime()
		defer restore()
	}
	started, err := in.dir.Start(command)
	if err != nil {
		return err
	}
	in.process = started
	if in.stepper != nil {
		in.stepper.Attach(started.PID())
	}
	return started.Await(startLimit, func() error { return in.execOnce("SELECT 1") })
}

// kill ends the server with no orderly shutdown, so its next start is a recovery.
func (in *instance) kill() {
	in.dirty = true
	in.process.Stop()
	if in.stepper != nil {
		in.stepper.Detach()
	}
}

// explain returns an error that quotes the server's log, and says so if it has died.
func (in *instance) explain(err error) error {
	if errors.Is(err, barrier.ErrTaskDied) {
		return in.reportDeath(err)
	}
	in.dirty = true
	return in.process.Explain(err)
}

// reportDeath is explain for a server that has stopped serving. The server counts as dead
// even if it still runs, since PostgreSQL takes a while to end after a backend has died.
func (in *instance) reportDeath(err error) error {
	in.dirty = true
	return &driver.DiedError{Cause: in.process.Explain(err).Error()}
}

// checkHealth fails unless the server takes a new connection.
func (in *instance) checkHealth() error {
	if err := in.execOnce("SELECT 1"); err != nil {
		return in.reportDeath(err)
	}
	return nil
}

// Check implements process.Reusable.
func (in *instance) Check(context.Context) error {
	if in.dirty {
		return process.ErrDirty
	}
	return in.process.Died()
}

// Discard implements process.Reusable.
func (in *instance) Discard() {
	if in.admin != nil {
		_ = in.admin.Close()
	}
	in.keepAlives.close()
	if in.dir != nil {
		_ = in.dir.Remove() // what remains goes with this process
	}
	if in.stepper != nil {
		_ = in.stepper.Close()
	}
}

// reset empties the database for the next case.
func (in *instance) reset() error {
	if in.stepper != nil {
		in.stepper.WakeBackground() // to purge old rows
	} else if err := in.execAdmin(in.Evict); err != nil {
		return err
	}
	in.cases++
	if in.cases%maintainEvery == 0 {
		if err := in.execAdmin(in.Maintain...); err != nil {
			return err
		}
	}
	if err := in.execAdmin(in.Reset...); err != nil {
		return err
	}
	return in.keepAlives.reset()
}

// execAdmin runs statements as the superuser, on a connection that is kept.
func (in *instance) execAdmin(statements ...string) error {
	if in.adminProcess != in.process {
		if in.admin != nil {
			_ = in.admin.Close()
		}
		in.admin, in.adminProcess = sql.OpenDB(in.Admin(in.dial)), in.process
	}
	for _, statement := range statements {
		if _, err := in.admin.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// execOnce runs a statement as the superuser, and leaves nothing in a bubble.
func (in *instance) execOnce(statement string) error {
	db := sql.OpenDB(in.Admin(in.dial))
	defer db.Close()
	_, err := db.Exec(statement)
	return err
}

func (in *instance) dial(context.Context) (net.Conn, error) {
	socket, err := process.DialUnix(in.dir.Path(in.Socket))
	if err != nil {
		return nil, err
	}
	return stream{ReadWriteCloser: yielding{socket}}, nil
}
