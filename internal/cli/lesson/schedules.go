package lesson

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/report"
)

// WriteSchedules writes the lesson's schedules into dir. It never replaces a file
// that is there already, and returns the paths of those that differ from the lesson's.
func (l *Lesson) WriteSchedules(dir string) (edited []string, err error) {
	for _, step := range l.Steps {
		path := filepath.Join(dir, step.File)
		there, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if err := report.Write(path, []byte(step.Schedule)); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		case string(there) != step.Schedule && !slices.Contains(edited, path):
			edited = append(edited, path)
		}
	}
	return edited, nil
}
