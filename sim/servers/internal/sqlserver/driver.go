package sqlserver

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/trace"
)

const (
	// dataFormat must change whenever a Product's Install does.
	dataFormat   = "1"
	installLimit = 5 * time.Minute
)

// A Driver is the driver for one Product.
type Driver struct {
	product   Product
	instances process.Cache[cacheKey, *instance]

	mu       sync.Mutex
	versions map[string]string // the output of --version, by program
}

// An installation is a server's program on this machine.
type installation struct {
	program string // its path
	version string // the output of --version
	release string // what Product.Release makes of version
}

// A cacheKey names one of a protocol's servers.
type cacheKey struct {
	program   string
	slot      int
	wallClock bool
}

// NewDriver returns a driver that keeps its servers for the life of the process.
func NewDriver(p Product) *Driver {
	d := &Driver{product: p, versions: map[string]string{}}
	d.instances.Name = d.Name()
	return d
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return d.product.Program.Server }

// Traits implements driver.Driver.
func (d *Driver) Traits() driver.Traits {
	return driver.Traits{
		Jump: true, Restart: true, Durability: "one server, whose log is written at each commit without fsync",
		Rejections:    []string{driver.Busy, driver.Serialization},
		SessionAdvice: d.product.SessionAdvice, TransactionAdvice: d.product.TransactionAdvice,
	}
}

// Effect implements driver.EffectReader.
func (*Driver) Effect(request []byte) driver.Effect { return driver.SQLEffect(request) }

// NewDecoder implements driver.Decoding.
func (d *Driver) NewDecoder() trace.Decoder { return d.product.NewDecoder() }

// Find implements driver.Driver.
func (d *Driver) Find(wallClock bool) (string, error) {
	found, err := d.find(wallClock)
	return found.release, err
}

func (d *Driver) find(wallClock bool) (installation, error) {
	program, err := d.product.Program.Find()
	if err != nil {
		return installation{}, err
	}
	if !wallClock {
		if err := d.product.Program.CanSimulate(); err != nil {
			return installation{}, err
		}
	}
	version, err := d.version(program)
	if err != nil {
		return installation{}, d.product.Program.Refuse(err.Error())
	}
	release, err := d.product.Release(version)
	if err != nil {
		return installation{}, d.product.Program.Refuse(fmt.Sprintf("%s %v", program, err))
	}
	return installation{program: program, version: version, release: release}, nil
}

func (d *Driver) version(program string) (_ string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.versions[program] == "" {
		d.versions[program], err = process.Output(program, "--version")
	}
	return d.versions[program], err
}

// Prepare implements driver.Driver.
func (d *Driver) Prepare(ctx context.Context, spec driver.Spec) (driver.Server, error) {
	found, err := d.find(spec.Wall)
	if err != nil {
		return nil, err
	}
	key := cacheKey{found.program, spec.Slot, spec.Wall}
	entry, err := d.instances.Get(ctx, key, func() (*instance, error) { return d.startInstance(ctx, found, spec.Wall) })
	if err != nil {
		return nil, err
	}
	in := entry.Process
	if err := in.reset(); err != nil {
		return nil, in.reportDeath(fmt.Errorf("emptying the database: %w", err))
	}
	if spec.Wall {
		return &wallClock{instance: in, entry: entry, reportSessions: spec.Sessions}, nil
	}
	return &simulated{instance: in, entry: entry, reportSessions: spec.Sessions}, nil
}

func (d *Driver) startInstance(ctx context.Context, found installation, wallClock bool) (*instance, error) {
	data, err := d.initialData(found)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	in := &instance{Product: &d.product, installation: found}
	if err := in.create(data, wallClock); err != nil {
		in.Discard()
		return nil, err
	}
	return in, nil
}

// initialData returns a fresh data folder. It takes seconds to make, so it is built once.
func (d *Driver) initialData(found installation) (string, error) {
	return process.CachedBuild(d.Name(), []string{found.program, found.version, dataFormat}, func(result string) error {
		dir, err := process.NewDir(d.product.User)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove() }()
		command, err := d.product.Install(found.program, dir)
		if err != nil {
			return err
		}
		if _, err := dir.Run(command, installLimit); err != nil {
			return err
		}
		return os.CopyFS(result, os.DirFS(dir.Path(DataFolder)))
	})
}
