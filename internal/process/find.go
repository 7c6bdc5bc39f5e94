package process

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A Program says how to look for an installed program.
type Program struct {
	Server  string   // the driver's name, for messages
	Name    string   // the file's name, such as "redis-server"
	Others  []string // other names that will do, in a folder that has no Name
	Env     string   // a variable that may name the program or its folder
	Places  []string // glob patterns of folders to try after PATH
	Install string   // how to get it
}

// Find returns the program's absolute path, or a *driver.MissingError. A variable
// that is set but wrong is an error, so that nobody tests a release other than
// the one they asked for.
func (p Program) Find() (string, error) {
	if !supported {
		return "", p.Missing("locksim cannot start servers on " + runtime.GOOS)
	}
	if p.named() {
		return p.findNamed(os.Getenv(p.Env))
	}
	path, ok := firstProgram(p.candidates()...)
	if !ok {
		return "", p.Missing(strings.Join(p.names(), " or ") + " is not installed")
	}
	return path, nil
}

// findNamed finds the program at the file, the folder or the prefix that the user named.
func (p Program) findNamed(named string) (string, error) {
	path, ok := firstProgram(slices.Concat([]string{named}, p.in(named), p.in(filepath.Join(named, "bin")))...)
	if !ok {
		return "", p.Missing(fmt.Sprintf("%s is %q, which is neither %s nor a folder that holds it", p.Env, named, strings.Join(p.names(), " nor ")))
	}
	return path, nil
}

// candidates returns the paths to try, in order: those in PATH, and then those in Places.
func (p Program) candidates() []string {
	var candidates []string
	for _, folder := range filepath.SplitList(searchPath()) {
		if filepath.IsAbs(folder) {
			candidates = append(candidates, p.in(folder)...)
		}
	}
	for _, place := range p.Places {
		folders, _ := filepath.Glob(place)
		// A later name is usually a later release.
		for _, folder := range slices.Backward(folders) {
			candidates = append(candidates, p.in(folder)...)
		}
	}
	return candidates
}

func (p Program) names() []string { return append([]string{p.Name}, p.Others...) }

// in returns the paths that the program could have in a folder.
func (p Program) in(folder string) (paths []string) {
	for _, name := range p.names() {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// Missing returns a *driver.MissingError for a program that is not there.
func (p Program) Missing(cause string) error {
	return &driver.MissingError{Server: p.Server, Cause: cause, Install: p.Install, Named: p.named()}
}

// Refuse returns a *driver.MissingError for a program that is there and cannot be used.
func (p Program) Refuse(cause string) error {
	return &driver.MissingError{Server: p.Server, Cause: cause, Install: p.Install, Named: p.named(), Refused: true}
}

func (p Program) named() bool { return os.Getenv(p.Env) != "" }

// searchPath is PATH, or what a shell would use if that is not set.
func searchPath() string { return cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin") }

// firstProgram returns the absolute path of the first candidate that can be run.
func firstProgram(candidates ...string) (string, bool) {
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err == nil {
			path, err = filepath.Abs(path)
			return path, err == nil
		}
	}
	return "", false
}
