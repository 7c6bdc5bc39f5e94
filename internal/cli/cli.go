// Package cli is what simrun's commands do. Each command has a file of its name,
// and package command only parses the flags.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/text"
)

// The exit statuses.
const (
	Passed    = 0
	Broken    = 1
	BadUsage  = 2
	Undecided = 3
)

// An Exit is an error that carries an exit status. Any other error from a command
// gives BadUsage. Err is nil if the command has printed the reason already.
type Exit struct {
	Status int
	Err    error
}

func (e *Exit) Error() string { return fmt.Sprint(e.Err) }

// undecided gives err the status Undecided. It returns nil for nil.
func undecided(err error) error {
	if err == nil {
		return nil
	}
	return &Exit{Undecided, err}
}

// exitWith returns the error for a status whose reason has been printed.
func exitWith(status int) error {
	if status == Passed {
		return nil
	}
	return &Exit{Status: status}
}

// A Program is how the user would call simrun again: from the present folder, and from any.
type Program struct {
	Here, Anywhere []string
	// Published is for a page, which may be read on another machine.
	Published []string
}

// An App holds the settings that every command shares.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	JSON           bool
	Workers        int
	// Out is the folder for the files that a command writes.
	Out     string
	Program Program
	// Catalogue has the locks: the built-in ones, or else a user's own. It is not empty.
	Catalogue []recipe.Recipe
	// Exec is the lock of run, replay or merge, if it is not in the catalogue.
	Exec       Exec
	Deployment DeploymentFlags

	// writeErrors has the error of each output that could not be written.
	writeErrors []string
	patched     patchedBuild
}

// Status returns the exit status of a command that returned err, and prints
// err. A command that could not write some of its output does not pass.
func (a *App) Status(err error) int {
	exit := &Exit{Status: BadUsage, Err: err}
	if err == nil {
		exit.Status = Passed
	}
	errors.As(err, &exit)
	if exit.Err != nil {
		fmt.Fprintln(a.Stderr, "simrun:", text.Safe(exit.Err.Error()))
	}
	if exit.Status == Passed && len(a.writeErrors) > 0 {
		return Undecided
	}
	return exit.Status
}

// noteWriteError reports, once, that an output could not be written. The command
// goes on, since its verdicts do not depend on the output. err may be nil.
func (a *App) noteWriteError(err error) {
	if err != nil && !slices.Contains(a.writeErrors, err.Error()) {
		a.writeErrors = append(a.writeErrors, err.Error())
		fmt.Fprintln(a.Stderr, "simrun: could not save:", text.Safe(err.Error()))
	}
}

func (a *App) printf(format string, args ...any) {
	_, err := fmt.Fprintf(a.Stdout, format, args...)
	a.noteWriteError(err)
}

func (a *App) printJSON(document any) {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetIndent("", "  ")
	a.noteWriteError(encoder.Encode(document))
}

// command returns the command line with which the user can call simrun with args.
func (a *App) command(args ...string) string {
	return report.Command(slices.Concat(a.Program.Here, args)...)
}

// publishedCommand is command for a page, so it does not say where on the machine the program is.
func (a *App) publishedCommand(args ...string) string {
	return report.Command(slices.Concat(a.Program.Published, args)...)
}

// replayCommand returns the command line that replays a saved seed, from any folder.
func (a *App) replayCommand(seed string, flags ...string) string {
	if a.Exec.Given() || a.Own() { // the lock may name files from the present folder
		words := slices.Concat([]string{"replay", report.Operand(seed)}, a.Exec.flags(), flags)
		return report.Command("cd", report.Absolute(".")) + " && " + a.command(words...)
	}
	return report.Command(slices.Concat(a.Program.Anywhere, []string{"replay", report.Absolute(seed)}, flags)...)
}
