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

// A Driver is the driver for one Family, with one user's settings.
type Driver struct {
	*shared
	config string
}

// shared is what a Driver has in common with those that are deployed from it.
type shared struct {
	family    Family
	instances process.Cache[cacheKey, *instance]

	mu       sync.Mutex
	versions map[string]string // the output of --version, by program
}

// An installation is a server's program on this machine.
type installation struct {
	*Product
	program string // its path
	version string // the output of --version
	release string // what Family.Identify makes of version
}

// A cacheKey names one of a protocol's servers.
type cacheKey struct {
	program   string
	slot      int
	wallClock bool
	settings  string // the file that it was started with
}

// NewDriver returns a driver that keeps its servers for the life of the process.
func NewDriver(f Family) *Driver {
	d := &Driver{shared: &shared{family: f, versions: map[string]string{}}}
	d.instances.Name = d.Name()
	return d
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return d.family.Program.Server }

// Traits implements driver.Driver.
func (d *Driver) Traits() driver.Traits {
	return driver.Traits{
		Jump: true, Restart: true, Durability: "one server, whose log is written at each commit without fsync",
		Rejections:    []string{driver.Busy, driver.Serialization},
		SessionAdvice: d.family.SessionAdvice, TransactionAdvice: d.family.TransactionAdvice,
	}
}

// Deployment implements driver.Deployable.
func (d *Driver) Deployment() driver.Deployment { return driver.Deployment{Config: d.config} }

// Deploy implements driver.Deployable.
func (d *Driver) Deploy(deployment driver.Deployment) (driver.Driver, error) {
	config, err := d.family.ReadSettings(deployment.Config)
	if err != nil {
		return nil, err
	}
	return &Driver{d.shared, config}, nil
}

// Effect implements driver.EffectReader.
func (*Driver) Effect(request []byte) driver.Effect { return driver.SQLEffect(request) }

// NewDecoder implements driver.Decoding.
func (d *Driver) NewDecoder() trace.Decoder { return d.family.NewDecoder() }

// Find implements driver.Driver.
func (d *Driver) Find(wallClock bool) (string, error) {
	found, err := d.find(wallClock)
	return found.release, err
}

func (d *Driver) find(wallClock bool) (installation, error) {
	program, err := d.family.Program.Find()
	if err != nil {
		return installation{}, err
	}
	if !wallClock {
		if err := d.family.Program.CanSimulate(); err != nil {
			return installation{}, err
		}
	}
	version, err := d.version(program)
	if err != nil {
		return installation{}, d.family.Program.Refuse(err.Error())
	}
	product, release, err := d.family.Identify(version)
	if err != nil {
		return installation{}, d.family.Program.Refuse(fmt.Sprintf("%s %v", program, err))
	}
	return installation{Product: product, program: program, version: version, release: release}, nil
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
	key := cacheKey{program: found.program, slot: spec.Slot, wallClock: spec.Wall}
	if d.family.SettingsFile != nil {
		key.settings = d.family.SettingsFile(d.config)
	}
	d.instances.Drop(func(other cacheKey) bool { return other.slot == key.slot && other.settings != key.settings })
	entry, err := d.instances.Get(ctx, key, func() (*instance, error) { return d.startInstance(ctx, found, key) })
	if err != nil {
		return nil, err
	}
	in := entry.Process
	if err := in.reset(); err != nil {
		return nil, in.reportDeath(fmt.Errorf("emptying the database: %w", err))
	}
	if err := d.configure(in); err != nil {
		return nil, err
	}
	if spec.Wall {
		return &wallClock{instance: in, entry: entry, reportSessions: spec.Sessions}, nil
	}
	return &simulated{instance: in, entry: entry, reportSessions: spec.Sessions}, nil
}

// configure gives the settings to a server that takes them as statements.
func (d *Driver) configure(in *instance) error {
	if d.family.Configure == nil {
		return nil
	}
	if err := in.checkRequest([]byte(d.config)); err != nil {
		return err
	}
	if err := in.execAdmin(d.family.Configure(d.config)...); err != nil {
		return fmt.Errorf("%s refuses your settings: %w", in.release, err)
	}
	return nil
}

func (d *Driver) startInstance(ctx context.Context, found installation, key cacheKey) (*instance, error) {
	data, err := d.initialData(found)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	in := &instance{Program: d.family.Program, installation: found}
	if err := in.create(data, key.settings, key.wallClock); err != nil {
		in.Discard()
		if d.config != "" && key.settings != "" {
			err = fmt.Errorf("%s did not start with your settings: %w", found.release, err)
		}
		return nil, err
	}
	return in, nil
}

// initialData returns a fresh data folder. It takes seconds to make, so it is built once.
func (d *Driver) initialData(found installation) (string, error) {
	return process.CachedBuild(d.Name(), []string{found.program, found.version, dataFormat}, func(result string) error {
		dir, err := process.NewDir(found.Users...)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Remove() }()
		command, err := found.Install(found.program, dir)
		if err != nil {
			return err
		}
		if _, err := dir.Run(command, installLimit); err != nil {
			return err
		}
		return os.CopyFS(result, os.DirFS(dir.Path(DataFolder)))
	})
}
