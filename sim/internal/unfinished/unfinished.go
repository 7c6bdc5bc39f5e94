// Package unfinished keeps the schedule of the running case in a file, so that it
// outlives a process that the case kills. Nothing can be written after a fatal error
// or os.Exit, so the file is written before each case and removed after it.
package unfinished

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

const stem = "unfinished"

// header starts each file, and tells it from one of the user's that has the same name.
const header = `# locksim was running this schedule when the test's process ended: by a fatal error, a panic,
# os.Exit or a signal. The next go test replays it first, and removes it if that replay ends
# with no broken promise. To keep it as a regression test, give it another name.
`

// oneAtATime keeps a parallel test from having a file while it only waits for its turn.
var oneAtATime sync.Mutex

// A Runner is a search.Local that has a file for each case while the case runs.
// If the file cannot be written, the case runs without it.
type Runner struct {
	search.Local
	dir string
	// folders are dir and its parents, as far as Tidy may remove them.
	folders []string
}

// NewRunner returns a Runner whose files go in dir, which is testdata/locksim/NAME.
func NewRunner(dir string) *Runner {
	r := &Runner{dir: dir, folders: []string{dir, filepath.Dir(dir)}}
	testdata := filepath.Dir(filepath.Dir(dir))
	entries, err := os.ReadDir(testdata)
	usersOwn := err == nil && len(entries) == 0
	if !usersOwn {
		r.folders = append(r.folders, testdata)
	}
	return r
}

// Path returns the file that a case would leave, and whether it can be written. If
// that name is taken, the file gets a number too.
func (r *Runner) Path() (path string, writable bool) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	path = r.path(1)
	return path, report.Writable(path) == nil
}

func (r *Runner) path(number int) string {
	if number == 1 {
		return filepath.Join(r.dir, stem+".yaml")
	}
	return filepath.Join(r.dir, fmt.Sprintf("%s-%d.yaml", stem, number))
}

// Run implements search.Runner.
func (r *Runner) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	file, err := r.create()
	if err == nil {
		defer release(file)
		hold(file)
		// There is no Sync: the file has to outlive the process, and not the machine.
		seed := seedfile.Encode(seedfile.File{Protocol: p.Name, Schedule: job.Schedule, Wall: job.Wall})
		_, _ = file.Write(append([]byte(header), seed...))
	}
	return r.Local.Run(ctx, p, job)
}

// maxTries bounds the names that are taken, and the times that another process tidies the folder away.
const maxTries = 1000

// create makes a file under the first name that is free.
func (r *Runner) create() (file *os.File, err error) {
	number := 1
	for range maxTries {
		file, err = os.OpenFile(r.path(number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		switch {
		case errors.Is(err, fs.ErrExist):
			number++
		case errors.Is(err, fs.ErrNotExist):
			err := os.MkdirAll(r.dir, 0o777)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		default:
			return file, err
		}
	}
	return nil, err
}

// Tidy removes the Runner's folders if they are empty. The Runner can still be used.
func (r *Runner) Tidy() {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	for _, folder := range r.folders {
		info, err := os.Lstat(folder)
		if err == nil && info.IsDir() { // and not a link, which Remove would take away
			_ = os.Remove(folder)
		}
	}
}
