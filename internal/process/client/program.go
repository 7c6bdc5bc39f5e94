// Package client runs a lock in child processes, one for each node, through an adapter
// that speaks the protocol of docs/adapter-protocol.md.
//
// A Program starts an instance of the adapter for each node, and keeps it from case to case. A session
// is one case's use of an instance. On simulated time the process runs on a machine.Machine.
package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// maxProcesses bounds the nodes of a case.
const maxProcesses = 64

// A Program is an adapter's command, and where it runs. It implements engine.Program.
type Program struct {
	command, workdir string
	env              string // with a NUL between the settings, so that Programs can be compared
}

// New returns the program that a shell command starts, in the present folder and environment.
func New(command string) (Program, error) {
	if strings.TrimSpace(command) == "" {
		return Program{}, errors.New("the adapter's command is empty")
	}
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return Program{}, &driver.MissingError{Server: noun, Cause: "locksim cannot start one on " + runtime.GOOS, Install: "run on Linux or macOS"}
	}
	workdir, err := os.Getwd()
	return Program{command: command, workdir: workdir, env: strings.Join(os.Environ(), "\x00")}, err
}

// noun is what errors call a process.
const noun = "the adapter"

// NamePrefix starts the name of every Program's protocol, so that none is taken for a built-in one.
const NamePrefix = "exec:"

// A key names the process of one node, by the node's place in its case.
type key struct {
	Program
	purpose purpose
	slot    int
}

// A purpose is what a process is started for.
type purpose int

const (
	toDeclare purpose = iota // with no shim and no network
	onSimulatedTime
	onWallClock
)

var instances = process.Cache[key, *instance]{Name: noun}

// Declare starts a process just to learn what it says of the lock.
func (p Program) Declare(ctx context.Context) (Declaration, error) {
	in, err := startInstance(ctx, key{Program: p, purpose: toDeclare})
	if err != nil {
		return Declaration{}, err
	}
	in.Discard()
	return in.declaration, nil
}

// Prepare implements engine.Program.
func (p Program) Prepare(ctx context.Context, count int, wall bool) ([]engine.Child, error) {
	if count > maxProcesses {
		return nil, fmt.Errorf("the case needs %d processes, and the limit is %d", count, maxProcesses)
	}
	children := make([]engine.Child, count)
	for slot := range children {
		k := key{p, onSimulatedTime, slot}
		if wall {
			k.purpose = onWallClock
		}
		entry, err := instances.Get(ctx, k, func() (*instance, error) { return startInstance(ctx, k) })
		if err != nil {
			return nil, err
		}
		children[slot] = newSession(entry)
	}
	return children, nil
}

// Stop implements engine.Program.
func (p Program) Stop() { instances.Drop(func(k key) bool { return k.Program == p }) }
