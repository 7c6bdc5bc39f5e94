// Simrun shows what a distributed lock does when things go wrong. Run it with
// no arguments for the main job, and with --help for the rest.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/locksim/locksim/internal/app"
	"github.com/locksim/locksim/internal/child"
	"github.com/locksim/locksim/internal/show"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == app.WorkerCommand {
		app.Serve()
		return
	}
	os.Exit(execute())
}

func execute() int {
	defer child.StopAll() // asking a server for its release starts a child, even here
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends us at once
	a := &app.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Program: program()}
	err := rootCommand(a).ExecuteContext(ctx)
	exit := &app.Exit{Status: app.BadUsage, Err: err}
	if err == nil {
		return app.Passed
	}
	if errors.As(err, &exit); exit.Err != nil {
		fmt.Fprintln(os.Stderr, "simrun:", show.Safe(exit.Err.Error()))
	}
	return exit.Status
}

// program is how the user called us. go run leaves no program to call again.
func program() []string {
	if strings.Contains(os.Args[0], "go-build") {
		return []string{"go", "run", "./cmd/simrun"}
	}
	return os.Args[:1]
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
