// Package rebuild builds the running program again, on the patched runtime.
//
// A binary does not record all that it was built from, so the package guesses at the go
// command that built it, and then proves the guess: without the patch, that command must
// arrive at the binary's own build ID. The same command, with the patch as an overlay, gives
// the patched build, which is cached under that ID.
package rebuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

// Self returns the path of a patched build of the running program, which is the program's own
// path if it has the patch. The file stays for as long as this process runs. If there is much
// to compile, Self calls say once, from another goroutine. An error is a reason fit for goruntime.SetAbsent.
func Self(ctx context.Context, say func(string)) (path string, err error) {
	if goruntime.Linked() {
		return os.Executable()
	}
	if err := allowed(); err != nil {
		return "", err
	}
	self, err := running()
	if err != nil {
		return "", err
	}
	store, err := openCache()
	if err != nil {
		return "", err
	}
	if store.contains(self.executable) {
		return "", errors.New("the program was rebuilt with the patch, and still does not find it")
	}
	return findOrBuild(ctx, store, self, say)
}

func allowed() error {
	switch {
	case goruntime.Off():
		return goruntime.ErrOff
	case !supported:
		return fmt.Errorf("a program cannot be rebuilt with the patch on %s", runtime.GOOS)
	}
	return goruntime.Setting()
}

// ReplaceTest replaces a test's process with its patched build, which starts from the
// beginning. It returns nil if the program is not a test or has the patch, and otherwise
// returns only to say why the test must go on without the patch.
func ReplaceTest() error {
	switch {
	case !testing.Testing():
		return nil
	case goruntime.Linked():
		executable, _ := os.Executable() // without a path there is nothing to keep
		hold(executable)
		reportUncounted(executable)
		return nil
	case testFlag("list") != "":
		return errors.New("the tests are only being listed")
	case debugged():
		return errors.New("the test runs under a debugger, which would lose it if it were rebuilt")
	}
	ctx, cancel := withinTimeout(testFlag("timeout"))
	defer cancel()
	path, err := Self(ctx, func(notice string) { fmt.Fprintln(os.Stderr, "locksim: "+notice) })
	if err != nil {
		return err
	}
	return fmt.Errorf("the rebuilt test, %s, cannot be run: %w", path, become(path))
}

// testFlag returns the value of one of package testing's flags, which are not parsed until main runs.
func testFlag(name string) string {
	value := ""
	for i, arg := range os.Args {
		given, joined, hasValue := strings.Cut(arg, "=")
		switch {
		case strings.TrimLeft(given, "-") != "test."+name:
		case hasValue:
			value = joined
		case i+1 < len(os.Args):
			value = os.Args[i+1]
		}
	}
	return value
}

// withinTimeout limits a rebuild, because go test kills a process a minute after its
// -timeout. The rebuild may take most of that minute and half of the timeout.
func withinTimeout(flag string) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(flag)
	if err != nil || timeout <= 0 {
		return context.WithCancel(context.Background())
	}
	late := fmt.Errorf("the rebuild with the patch was too slow for -timeout %v. What it compiled is kept, so run the test again", timeout)
	return context.WithTimeoutCause(context.Background(), 50*time.Second+timeout/2, late)
}

// become runs another binary as this process. Some packages have been initialised and will be
// again, so it first takes back what they did to the environment and the working directory.
func become(path string) error {
	env := os.Environ()
	started, err := inspect(os.Getpid())
	if err == nil {
		env = started.env
	}
	dir, err := os.Getwd()
	_, byGo := parentCommand()
	if err == nil && byGo {
		_ = os.Chdir(lookup(env, "PWD")) // go test sets it. If it is gone, the test stays where it is
		defer os.Chdir(dir)              //nolint:errcheck // likewise
	}
	return syscall.Exec(path, os.Args, env)
}
