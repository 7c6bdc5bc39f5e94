// Package sqlserver runs a SQL server that gives each connection a process or a
// thread of its own, as PostgreSQL and MariaDB do, on either clock.
package sqlserver

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"os"
	"sync"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
)

// DataFolder is the name of a server's data inside its process.Dir.
const DataFolder = "data"

// A Product is what differs between two kinds of server.
type Product struct {
	// Program is the server's own. Its Server is the driver's name.
	Program process.Program
	// User runs the server if we are root.
	User string
	// Release turns the output of --version into a name and release.
	Release func(version string) (string, error)
	// Install returns the command that fills DataFolder.
	Install func(program string, dir *process.Dir) (process.Command, error)
	// Command starts the server, which listens on the file Socket in dir alone.
	Command func(program string, dir *process.Dir) process.Command
	Socket  string
	// Calibrates says that the server times its clocks as it starts, which takes
	// it much longer if they stand still.
	Calibrates bool
	// Admin connects as the superuser.
	Admin func(dial sqlnode.Dialer) sqldriver.Connector

	// Setup makes the clients' account. Reset gives it an empty database,
	// whatever it did before, and Tidy is upkeep for every so many cases.
	Setup, Reset, Tidy []string
	// Evict ends the clients' sessions.
	Evict string
	// Flush writes out what the server would otherwise write at a moment of its
	// own choosing, so that what a kill leaves is the same each time.
	Flush string
	// Clock selects the time in whole Unix seconds, and Sleep waits for %d seconds.
	Clock, Sleep string

	// KeepAlives is nil if a client cannot choose its connection's keep-alives.
	KeepAlives *KeepAliveSettings

	// SessionID finds the session's id in what the server has said so far.
	SessionID func(heard []byte) (int64, bool)
	// Goodbye reports whether b, from either side, may announce the session's end.
	Goodbye func(b []byte) bool
}

// A Driver is the driver for one Product.
type Driver struct {
	product Product

	mu        sync.Mutex
	versions  map[string]string // by program
	instances map[form]*instance
}

// form tells apart the servers that are kept.
type form struct {
	program string
	slot    int
	wall    bool
}

// NewDriver returns a driver that keeps its servers for the life of the process.
func NewDriver(p Product) *Driver {
	return &Driver{product: p, versions: map[string]string{}, instances: map[form]*instance{}}
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return d.product.Program.Server }

// Traits implements driver.Driver.
func (*Driver) Traits() driver.Traits {
	return driver.Traits{Jump: true, Restart: true, Durability: "one server, whose log is written at each commit without fsync"}
}

// Find implements driver.Driver.
func (d *Driver) Find(wall bool) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, release, err := d.find(wall)
	return release, err
}

func (d *Driver) find(wall bool) (program, release string, err error) {
	if program, err = d.product.Program.Find(); err != nil {
		return "", "", err
	}
	if !wall {
		if err := d.product.Program.CanSimulate(); err != nil {
			return "", "", err
		}
	}
	if d.versions[program] == "" {
		if d.versions[program], err = process.Output(program, "--version"); err != nil {
			return "", "", d.product.Program.Refuse(err.Error())
		}
	}
	if release, err = d.product.Release(d.versions[program]); err != nil {
		return "", "", d.product.Program.Refuse(fmt.Sprintf("%s %v", program, err))
	}
	return program, release, nil
}

// Prepare implements driver.Driver. A server that has died since the last case is
// reported, and the next call starts another.
func (d *Driver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	in, err := d.instance(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := in.reset(); err != nil {
		return nil, in.lose(fmt.Errorf("emptying the database: %w", err))
	}
	if spec.Wall {
		return &stock{instance: in, sessions: spec.Sessions}, nil
	}
	return &simulated{instance: in, sessions: spec.Sessions}, nil
}

func (d *Driver) instance(ctx context.Context, spec driver.Spec) (*instance, error) {
	program, _, err := d.find(spec.Wall)
	if err != nil {
		return nil, err
	}
	key := form{program, spec.Slot, spec.Wall}
	if in := d.instances[key]; in != nil {
		if !in.spoilt {
			return in, nil
		}
		in.discard()
		delete(d.instances, key)
	}
	data, err := d.installed(program)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	in := &instance{Product: &d.product, program: program}
	if err := in.create(data, spec.Wall); err != nil {
		in.discard()
		return nil, err
	}
	d.instances[key] = in
	return in, nil
}

// installed returns a fresh data folder in the cache, which takes seconds to make.
func (d *Driver) installed(program string) (string, error) {
	return process.Cached(d.Name(), []string{program, d.versions[program], dataFormat}, func(cache string) error {
		dir, err := process.NewDir(d.product.User)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove() }()
		command, err := d.product.Install(program, dir)
		if err != nil {
			return err
		}
		if _, err := dir.Run(command, installLimit); err != nil {
			return err
		}
		return os.CopyFS(cache, os.DirFS(dir.Path(DataFolder)))
	})
}
