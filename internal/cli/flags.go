package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// positiveDuration parses the value of a flag. It returns zero for an empty value.
func positiveDuration(flag, typed string) (time.Duration, error) {
	if typed == "" {
		return 0, nil
	}
	d, err := seedfile.ParseDuration(typed)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	if d <= 0 {
		return 0, fmt.Errorf("%s: it must be above zero", flag)
	}
	return d, nil
}

// checkOut returns an error if files cannot be written in the folder of --out.
func (a *App) checkOut() error {
	if a.Out == "" {
		return errors.New("--out must name a folder")
	}
	if err := report.Writable(filepath.Join(a.Out, "any file")); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// checkJUnit returns an error if the file of --junit cannot be written. path is empty if there is none.
func (a *App) checkJUnit(path string) error {
	if path == "" {
		return nil
	}
	outFromPath, _ := filepath.Rel(path, a.Out) // empty, and so not local, if they cannot be compared
	if filepath.IsLocal(outFromPath) {
		return fmt.Errorf("--junit: %s is a folder, which --out needs", path)
	}
	if err := report.Writable(path); err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
