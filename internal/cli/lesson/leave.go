package lesson

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/report"
)

// Leave writes the lesson's schedules into dir. A file that is there already is
// never replaced: it returns the paths of those that are not as the lesson has them.
func (l *Lesson) Leave(dir string) (edited []string, err error) {
	for _, step := range l.Steps {
		path := filepath.Join(dir, step.File)
		switch there, err := os.ReadFile(path); {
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
