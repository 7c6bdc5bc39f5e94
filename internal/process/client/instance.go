package client

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
	"github.com/locksim/locksim/internal/process/watchdog"
)

const (
	// startLimit is the real time in which an adapter must say that it is ready. Its command may have to compile it first.
	startLimit = 2 * time.Minute
	// maxCases bounds what a library can leak. It also keeps the monotonic clock, which gains 2^48 ns a case, far from the wall clock.
	maxCases = 2000
)

// idleLimit is how much of startLimit an adapter may spend in waiting alone.
var idleLimit = 10 * time.Second

// An instance is one process of an adapter.
type instance struct {
	dir         *process.Dir
	slot        int
	workdir     string
	running     *process.Process
	channel     channel
	simulation  *simulation // nil on the wall clock
	declaration Declaration

	cases int  // that it has begun
	dirty bool // it cannot serve another
}

func startInstance(ctx context.Context, k key) (*instance, error) {
	dir, err := process.NewDir()
	if err != nil {
		return nil, err
	}
	in := &instance{dir: dir, slot: k.slot, workdir: k.workdir}
	if err := in.start(ctx, k); err != nil {
		in.Discard()
		return nil, err
	}
	return in, nil
}

func (in *instance) start(ctx context.Context, k key) (err error) {
	var env []string
	network := process.NoNetwork
	switch k.purpose {
	case onWallClock:
		network = process.LoopbackOnly
	case onSimulatedTime:
		in.simulation, err = newSimulation(in.dir, k.slot)
		if err != nil {
			return err
		}
		env = in.simulation.Env()
	}
	in.running, err = in.dir.Start(process.Command{
		Path: "/bin/sh", Args: []string{"-c", inPlace(k.command)}, Name: noun, Workdir: k.workdir,
		Env: environment(strings.Split(k.env, "\x00"), env...), Control: true, Network: network, Noise: javaNotice,
		Cleanup: ":", // for a descendant that leaves the process group
	})
	if err != nil {
		return err
	}
	in.channel.socket = in.running.Control
	if in.simulation != nil {
		in.simulation.Attach(in.running.PID())
	}
	if err := in.awaitReady(ctx); err != nil {
		return in.running.Explain(err)
	}
	return nil
}

// simpleCommand matches a program and its arguments, with nothing else of the shell's but quotes.
var simpleCommand = regexp.MustCompile(`^\s*([\w./+-]+|'[^']*')(\s[^;&|<>()\n]*)?$`)

// inPlace has a simple command take the shell's place, which leaves the barrier one process to watch. A word of the shell's own stays as it is.
func inPlace(command string) string {
	words := simpleCommand.FindStringSubmatch(command)
	if words == nil {
		return command
	}
	if _, err := exec.LookPath(strings.Trim(words[1], "'")); err != nil {
		return command
	}
	return "exec " + command
}

// awaitReady reads the adapter's first line.
func (in *instance) awaitReady(ctx context.Context) error {
	var watch *barrier.Watch
	if in.simulation != nil {
		watch = in.simulation.Watch
	} else {
		watch = barrier.NewWatch(in.running.PID())
		defer watch.Close()
	}
	deadline, idle := watchdog.After(startLimit), watchdog.After(idleLimit)
	for ctx.Err() == nil {
		lines, err := in.channel.receive()
		switch {
		case len(lines) > 1:
			return nonsense(lines[1], errors.New("it answers no request"))
		case len(lines) == 1:
			return in.declare(lines[0])
		case err != nil:
			return err
		case deadline.Passed() || idle.Passed():
			return errors.New(`it has not sent the event "ready" on descriptor 3`)
		}
		quiet, _ := watch.Quiet() // if it has ended, so has its descriptor
		if !quiet {
			idle = watchdog.After(idleLimit)
		} else if in.simulation != nil {
			in.simulation.goOnStarting()
		}
		if _, err := process.Readable([]*process.Socket{in.channel.socket}, 2*time.Millisecond); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (in *instance) declare(line []byte) error {
	r, err := parseReady(line)
	if err != nil {
		return err
	}
	in.declaration, err = r.declaration()
	if err != nil {
		return fmt.Errorf("its declaration is wrong: %w", err)
	}
	if in.simulation != nil {
		return in.simulation.proveClock(wallTime(r.Now))
	}
	return nil
}

// Check implements process.Reusable.
func (in *instance) Check(context.Context) error {
	if in.dirty || in.cases >= maxCases {
		return process.ErrDirty
	}
	return in.running.Died()
}

// Discard implements process.Reusable.
func (in *instance) Discard() {
	_ = in.dir.Remove()
	if in.running != nil {
		in.running.CloseSockets()
	}
	if in.simulation != nil {
		in.simulation.Close()
	}
}
