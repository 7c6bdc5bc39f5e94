// Package command is the command line of simrun: flags in, exit status out. It serves cmd/simrun and a
// user's own program alike, so it imports no server and no lock.
package command

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/process"
)

// Execute runs the process's command line, and returns its exit status. Of a it needs the
// catalogue and the known servers. root makes the commands, as [Root] does.
func Execute(a *cli.App, root func(*cli.App) *cobra.Command) int {
	a.Stdin, a.Stdout, a.Stderr = os.Stdin, os.Stdout, os.Stderr
	switch {
	case len(os.Args) >= 2 && os.Args[1] == cli.WorkerCommand:
		a.Serve(os.Args[2:])
		return cli.Passed
	case len(os.Args) == 2 && os.Args[1] == cli.ProofCommand:
		return a.Prove()
	}
	defer process.StopAll() // asking a server for its release starts a child, even here
	a.Program = program(a.Own())
	return a.Status(root(a).ExecuteContext(interruptible()))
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
