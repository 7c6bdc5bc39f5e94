// Simrun shows what a distributed lock does when things go wrong. Run it with
// no arguments for the main job, and with --help for the rest.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/process"
)

func main() {
	if len(os.Args) >= 2 && os.Args[1] == cli.WorkerCommand {
		cli.Serve(os.Args[2:])
		return
	}
	if len(os.Args) == 2 && os.Args[1] == cli.ProofCommand {
		cli.Prove(os.Stdout)
		return
	}
	os.Exit(execute())
}

func execute() int {
	defer process.StopAll() // asking a server for its release starts a child, even here
	a := &cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Program: program()}
	return a.Status(rootCommand(a).ExecuteContext(interruptible()))
}

// repeatWindow is how long after a signal another is taken for the same request.
// timeout(1) signals its child, and then the child's whole group.
const repeatWindow = 2 * time.Second

// interruptible returns a context that ends at the first request to stop. A
// second request ends the process at once.
func interruptible() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatWindow, stop) })
	return ctx
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
