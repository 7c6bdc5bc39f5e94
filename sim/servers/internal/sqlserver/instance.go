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
	startLimit = 2 * time.Minute
	tidyEvery  = 50 // cases
)

// An instance is one server and its folder, kept from case to case.
type instance struct {
	*Product
	installation
	dir     *process.Dir
	process *process.Process
	cases   int
	spoilt  bool // we have killed it, left it busy or reported its failure, so it is to be replaced

	// admin is used outside bubbles only, and adminOf is the process that it reaches.
	admin   *sql.DB
	adminOf *process.Process

	env []string // what has the server load our library, if it does
	// keepAlives is nil if clients cannot choose theirs. If the Product allows it
	// and this machine does not, noKeepAlives says why.
	keepAlives   *keepAlives
	noKeepAlives error

	stepper *barrier.Stepper // nil on the wall clock
}

func (in *instance) create(data string, wall bool) (err error) {
	if in.dir, err = process.NewDir(in.User); err != nil {
		return err
	}
	if err := in.dir.CopyIn(DataFolder, data); err != nil {
		return err
	}
	if wall {
		in.preloadKeepAlives()
	} else if err := in.simulate(); err != nil {
		return err
	}
	if err := in.start(); err != nil {
		return err
	}
	if err := in.administer(in.Setup...); err != nil {
		return in.fail(err)
	}
	if err := in.followKeepAlives(); err != nil {
		return err
	}
	if !wall {
		return in.prove()
	}
	return nil
}

// simulate arranges for the server to start on simulated time.
func (in *instance) simulate() (err error) {
	var sources []string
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
	return started.Await(startLimit, func() error { return in.once("SELECT 1") })
}

// kill ends the server without the orderly shutdown that would save it a recovery.
func (in *instance) kill() {
	in.spoilt = true
	in.process.Stop()
	if in.stepper != nil {
		in.stepper.Detach()
	}
}

// fail returns an error that quotes the server's log, and says so if it has died.
func (in *instance) fail(err error) error {
	if errors.Is(err, barrier.ErrTaskDied) {
		return in.lose(err)
	}
	in.spoilt = true
	return in.process.Explain(err)
}

// lose is fail for a server that no longer serves. It counts as dead even if it
// still runs, since PostgreSQL takes a while to end after a backend has died.
func (in *instance) lose(err error) error {
	in.spoilt = true
	return &driver.DiedError{Cause: in.process.Explain(err).Error()}
}

// checkHealth fails unless the server takes a new connection.
func (in *instance) checkHealth() error {
	if err := in.once("SELECT 1"); err != nil {
		return in.lose(err)
	}
	return nil
}

// Check implements process.Reusable.
func (in *instance) Check(context.Context) error {
	if in.spoilt {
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
	} else if err := in.administer(in.Evict); err != nil {
		return err
	}
	if in.cases++; in.cases%tidyEvery == 0 {
		if err := in.administer(in.Tidy...); err != nil {
			return err
		}
	}
	if err := in.administer(in.Reset...); err != nil {
		return err
	}
	return in.keepAlives.forget()
}

// administer runs statements as the superuser, on a connection that is kept.
func (in *instance) administer(statements ...string) error {
	if in.adminOf != in.process {
		if in.admin != nil {
			_ = in.admin.Close()
		}
		in.admin, in.adminOf = sql.OpenDB(in.Admin(in.dial)), in.process
	}
	for _, statement := range statements {
		if _, err := in.admin.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// once runs a statement as the superuser, and leaves nothing in a bubble.
func (in *instance) once(statement string) error {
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
	return stream{ReadWriteCloser: socket}, nil
}
