// Package cli is what simrun's commands do, a file for each.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/charmbracelet/lipgloss"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/bridge"
	"github.com/locksim/locksim/internal/search/pool"
	"github.com/locksim/locksim/internal/text"
	_ "github.com/locksim/locksim/protocols" // the catalogue
)

// The exit statuses.
const (
	Passed    = 0
	Broken    = 1
	BadUsage  = 2
	Undecided = 3
)

// An Exit is a command's way to end with a status other than BadUsage, which any
// other error gets. Its Err is nil if the output has said it all.
type Exit struct {
	Status int
	Err    error
}

func (e *Exit) Error() string { return fmt.Sprint(e.Err) }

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

// An App holds the settings that every command shares.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	JSON           bool
	Workers        int
	// Out is the folder for the files that a command writes.
	Out string
	// Program is how the user would call simrun again.
	Program []string

	// lost has the error of each output that could not be written.
	lost []string
}

// Status returns the exit status of a command that returned err, and prints
// what has yet to be said. A command that lost some of its output does not pass.
func (a *App) Status(err error) int {
	exit := &Exit{Status: BadUsage, Err: err}
	if err == nil {
		exit.Status = Passed
	}
	errors.As(err, &exit)
	if exit.Err != nil {
		fmt.Fprintln(a.Stderr, "simrun:", text.Safe(exit.Err.Error()))
	}
	if exit.Status == Passed && len(a.lost) > 0 {
		return Undecided
	}
	return exit.Status
}

// lose reports, once, that an output could not be written. The command goes on,
// since its verdicts do not depend on that. err may be nil.
func (a *App) lose(err error) {
	if err != nil && !slices.Contains(a.lost, err.Error()) {
		a.lost = append(a.lost, err.Error())
		fmt.Fprintln(a.Stderr, "simrun: could not save:", text.Safe(err.Error()))
	}
}

// WorkerCommand is the hidden command that makes simrun a worker.
const WorkerCommand = "worker-process"

// Serve runs this process as a worker.
func Serve() { pool.Serve(lookup) }

func lookup(name string) (search.Protocol, error) {
	r, err := recipe.Find(name)
	if err != nil {
		return search.Protocol{}, err
	}
	return bridge.Lower(r.Protocol), nil
}

const maxWorkers = 256

// pool returns the workers, which the caller must close.
func (a *App) pool() (*pool.Pool, error) {
	if a.Workers < 1 || a.Workers > maxWorkers {
		return nil, fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	self, err := os.Executable()
	return pool.New(a.Workers, self, WorkerCommand), undecided(err)
}

// checkOut finds out before the work, and not after it, that its files cannot be kept.
func (a *App) checkOut() error {
	if a.Out == "" {
		return errors.New("--out must name a folder")
	}
	if err := report.Writable(filepath.Join(a.Out, "any file")); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// checkJUnit is checkOut for the file of --junit, which is optional.
func (a *App) checkJUnit(path string) error {
	if path == "" {
		return nil
	}
	err := report.Writable(path)
	if rel, _ := filepath.Rel(path, a.Out); filepath.IsLocal(rel) {
		err = fmt.Errorf("%s is a folder, which --out needs", path)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}

func (a *App) printf(format string, args ...any) {
	_, err := fmt.Fprintf(a.Stdout, format, args...)
	a.lose(err)
}

// style returns a style that is plain unless Stdout is a terminal and NO_COLOR is unset.
func (a *App) style() lipgloss.Style { return lipgloss.NewRenderer(a.Stdout).NewStyle() }

func printJSON[T any](a *App, document T) {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetIndent("", "  ")
	a.lose(encoder.Encode(document))
}
