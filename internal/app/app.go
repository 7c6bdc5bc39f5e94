// Package app is what simrun's commands do, a file for each.
package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/charmbracelet/lipgloss"

	"github.com/locksim/locksim/internal/bridge"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/pool"
	"github.com/locksim/locksim/internal/recipe"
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
}

// WorkerCommand is the hidden command that makes simrun a worker.
const WorkerCommand = "worker-process"

// Serve runs this process as a worker.
func Serve() { pool.Serve(lookup) }

func lookup(name string) (engine.Protocol, error) {
	r, err := recipe.Find(name)
	if err != nil {
		return engine.Protocol{}, err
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
	_, missing := os.Stat(a.Out)
	err := os.MkdirAll(a.Out, 0o755)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(a.Out, ".probe"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if missing != nil { // it is made again when there is something to put in it
		return os.Remove(a.Out)
	}
	return nil
}

func (a *App) printf(format string, args ...any) { fmt.Fprintf(a.Stdout, format, args...) }

// style returns a style that is plain unless Stdout is a terminal and NO_COLOR is unset.
func (a *App) style() lipgloss.Style { return lipgloss.NewRenderer(a.Stdout).NewStyle() }

func printJSON[T any](a *App, document T) error {
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetIndent("", "  ")
	return undecided(encoder.Encode(document))
}
