package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
	"github.com/locksim/locksim/internal/process/watchdog"
)

const (
	socketName = "redis.sock"
	dataFolder = "data"
	configName = "redis.conf"

	// casesPerLog bounds the append-only file, which each restart reads in full.
	casesPerLog = 20
)

// A config is what is fixed when a process starts.
type config struct {
	release
	wallClock bool
	durable   bool
	settings  string // its configuration file
}

// An instance is a redis-server and its folder. It is kept from case to case.
type instance struct {
	config
	dir *process.Dir
	// These are nil on the wall clock.
	clock *process.Clock
	loop  *barrier.EventLoop
	// secret is the password that identifies the process as a replica. It is drawn
	// outside any case, where randomness is not seeded.
	secret       string
	silenceLimit time.Duration // the silence after which it counts as frozen

	running *process.Process // nil while we have it down
	control *control
	watch   *barrier.Watch // nil on the wall clock too

	altered bool // a client may have changed something that no reset undoes
	failed  bool // a case has been given an error that the process caused
	cases   int  // served with the present files
}

func startInstance(c config) (*instance, error) {
	dir, err := process.NewDir()
	if err != nil {
		return nil, err
	}
	p := &instance{config: c, dir: dir, secret: rand.Text(), silenceLimit: watchdog.Limit}
	if err := p.firstStart(); err != nil {
		p.Discard()
		return nil, err
	}
	return p, nil
}

func (p *instance) firstStart() (err error) {
	if !p.wallClock {
		p.clock, err = p.dir.NewClock(name, process.ShimSource("streams", "eventloop"))
		if err != nil {
			return err
		}
		p.loop, err = barrier.NewEventLoop(p.dir)
		if err != nil {
			return err
		}
		p.clock.Set(driver.Epoch, 0)
	}
	if err := errors.Join(p.clearData(), p.dir.WriteFile(configName, []byte(p.settings))); err != nil {
		return err
	}
	if err := p.start(); err != nil {
		return err
	}
	if p.wallClock {
		return nil
	}
	return p.proveClock()
}

func (p *instance) command() process.Command {
	c := process.Command{Path: p.path, Args: []string{
		p.dir.Path(configName),
		"--port", "0",
		"--unixsocket", p.dir.Path(socketName),
		"--dir", p.dir.Path(dataFolder),
		"--repl-diskless-sync", "no", // a sync then needs one connection, in every release
	}}
	if !p.wallClock {
		c.Env = append(p.clock.Env(), p.loop.Env())
		if p.major >= 7 {
			c.Args = append(c.Args, "--enable-debug-command", "local")
		}
	}
	return c
}

// start starts the server with whatever its folder holds.
func (p *instance) start() (err error) {
	p.running, err = p.dir.Start(p.command())
	if err != nil {
		return err
	}
	p.altered, p.failed = false, false
	err = p.awaitStart()
	if err == nil && !p.wallClock {
		p.watch = barrier.NewWatch(p.running.PID())
		p.loop.Follow(p.watch)
		_, err = p.do("DEBUG", "SET-ACTIVE-EXPIRE", "0") // see expiry.go
	}
	if err != nil {
		p.kill()
	}
	return err
}

func (p *instance) awaitStart() error {
	for deadline := watchdog.After(p.silenceLimit); ; process.Sleep(500 * time.Microsecond) {
		err := p.connect()
		if err == nil {
			return nil
		}
		if !p.running.Alive() || deadline.Passed() || errors.Is(err, watchdog.ErrSilent) {
			return p.explain(fmt.Errorf("not ready after %v: %w", p.silenceLimit, err))
		}
	}
}

func (p *instance) connect() error {
	c, err := dialControl(p.dir.Path(socketName), p.silenceLimit)
	if err != nil {
		return err
	}
	// DBSIZE is refused until the data has been loaded.
	if _, err := c.do("DBSIZE"); err != nil {
		return errors.Join(err, c.stream.Close())
	}
	p.control = c
	return nil
}

func (p *instance) kill() {
	if p.control != nil {
		_ = p.control.stream.Close()
	}
	if p.watch != nil {
		p.watch.Close()
	}
	if p.running != nil {
		p.running.Kill()
		_ = os.Remove(p.running.LogPath()) // or a long search would fill the folder
	}
	p.running, p.control, p.watch = nil, nil, nil
}

// clearData empties the data folder of a process that is down.
func (p *instance) clearData() error {
	p.cases = 0
	return errors.Join(os.RemoveAll(p.dir.Path(dataFolder)), os.Mkdir(p.dir.Path(dataFolder), 0o700))
}

// Discard implements process.Reusable.
func (p *instance) Discard() {
	p.kill()
	if p.clock != nil {
		_ = p.clock.Close()
	}
	if p.loop != nil {
		_ = p.loop.Close()
	}
	_ = p.dir.Remove() // what remains goes with this process
}

// Check implements process.Reusable. An instance is dirty if reset is not enough for it.
func (p *instance) Check(context.Context) error {
	if p.running == nil || p.failed {
		return process.ErrDirty
	}
	if err := p.running.Died(); err != nil {
		return err
	}
	logIsLong := p.durable && p.cases >= casesPerLog
	if p.altered || logIsLong {
		return process.ErrDirty
	}
	return nil
}

// reset empties the server.
func (p *instance) reset() error {
	p.cases++
	for _, command := range []string{"FLUSHALL", "SCRIPT FLUSH"} {
		if _, err := p.do(strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

// do runs a command on the control connection.
func (p *instance) do(args ...string) ([]string, error) {
	reply, err := p.control.do(args...)
	return reply, p.explain(err)
}

func (p *instance) info(section string) (info, error) { return readInfo(p, section) }

func (p *instance) dial() (*process.Socket, error) {
	socket, err := process.DialUnix(p.dir.Path(socketName))
	return socket, p.explain(err)
}

// explain adds the server's log to an error, and marks the instance as failed.
func (p *instance) explain(err error) error {
	if err == nil {
		return nil
	}
	p.failed = true
	return p.running.Explain(err)
}
