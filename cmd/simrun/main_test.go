package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"simrun": main}) }

// Each script in testdata is a transcript of commands and what they must print.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Vars = append(env.Vars, serverSettings(t)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "command": copyCommand},
	})
}

// status N COMMAND... runs a command that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	err = ts.Exec(args[1], args[2:]...)
	if errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("the exit status is %d, not %d", got, want)
	}
}

// command PAGE FILE copies a report's first command into a file.
func copyCommand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(recipetest.CommandOn(ts.ReadFile(args[0]))), 0o644))
}

// serverSettings passes on to a script where the servers and their cache are.
func serverSettings(t *testing.T) []string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	settings := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "LOCKSIM_") })
	// A script's own temporary folder is too deep for a unix socket.
	return append(settings, "XDG_CACHE_HOME="+cache, "TMPDIR="+os.TempDir())
}
