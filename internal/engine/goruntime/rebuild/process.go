package rebuild

import (
	"os"
	"path/filepath"
	"strings"
)

// A process is a running program, as the system reports it.
type process struct {
	args []string
	env  []string // as it was at the start
	dir  string
}

// lookup returns a variable's value in an environment.
func lookup(env []string, name string) string {
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// parentCommand returns the go test or go run that started this process, if one did.
// Its arguments begin with that verb.
func parentCommand() (process, bool) {
	parent, err := inspect(os.Getppid())
	if err != nil || len(parent.args) < 2 || filepath.Base(parent.args[0]) != "go" {
		return process{}, false
	}
	// The command has already obeyed -C, which can only come first.
	name, _, joined := strings.Cut(parent.args[1], "=")
	switch {
	case strings.TrimLeft(name, "-") != "C":
		parent.args = parent.args[1:]
	case joined:
		parent.args = parent.args[2:]
	default:
		parent.args = parent.args[min(3, len(parent.args)):]
	}
	if len(parent.args) == 0 {
		return process{}, false
	}
	return parent, parent.args[0] == "test" || parent.args[0] == "run"
}
