package rebuild

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

// A program is what the running binary knows about itself.
type program struct {
	executable string
	id         string // see linkID
	info       *debug.BuildInfo
	test       bool
	counted    bool   // its patched build should have counters
	pkg        string // the import path of the package under test, or of package main
}

// NamedFiles is the import path of a package that was given to go as a list of files.
const NamedFiles = "command-line-arguments"

func running() (program, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "" {
		return program{}, errors.New("the program was not built by the go command")
	}
	executable, err := os.Executable()
	if err != nil {
		return program{}, fmt.Errorf("the program cannot find its own file: %w", err)
	}
	id, err := linkID(image(executable))
	if err != nil {
		return program{}, fmt.Errorf("the program cannot be matched to its sources: %w", err)
	}
	p := program{executable: executable, id: id, info: info, test: testing.Testing(), pkg: info.Path}
	if p.test {
		p.pkg = strings.TrimSuffix(p.pkg, ".test")
		p.counted = wantsCounters()
	}
	return p, nil
}

// BuildID returns a hash of the running program's sources, and of all else that it was built from.
func BuildID() (string, error) {
	self, err := running()
	return self.id, err
}

// main returns the import path of the package that go links.
func (p program) main() string {
	if p.test {
		return p.pkg + ".test"
	}
	return p.pkg
}

var buildID = regexp.MustCompile(`([\w-]{20})(?:/[\w-]{20}){3}`)

// linkID returns the first part of a binary's build ID. That is go's hash of all that went
// into the link: the toolchain, the flags, and the contents of every compiled package.
func linkID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 32<<10)) // the linker puts the ID this early
	if err != nil {
		return "", err
	}
	match := buildID.FindSubmatch(head)
	if match == nil {
		return "", errors.New("it was linked without go's build ID")
	}
	return string(match[1]), nil
}

var mainFrame = regexp.MustCompile(`(?m)^main\.main\(\)\n\t(.+):\d+`)

// MainDir returns the folder that func main was compiled in. It is not an absolute path
// if the program was built with -trimpath, or if main has not begun.
func MainDir() string {
	stacks := make([]byte, 1<<20) // the main goroutine's is among the first
	match := mainFrame.FindSubmatch(stacks[:runtime.Stack(stacks, true)])
	if match == nil {
		return ""
	}
	return filepath.Dir(string(match[1]))
}
