package process

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
)

// The shim is one library, preloaded into a child process. It is built from
// clock.c and whatever further parts the process needs.
//
//go:embed shim/*.c
var parts embed.FS

// ShimSource returns the named parts of the shim, joined, for NewClock. Each says which it must follow.
func ShimSource(names ...string) (source string) {
	for _, name := range names {
		part, err := parts.ReadFile("shim/" + name + ".c")
		if err != nil {
			panic(err) // the names are constants
		}
		source += string(part)
	}
	return source
}

// CanSimulate returns a *driver.MissingError if the program cannot be given a Clock
// on this machine. The error is Named if the user named the program or the compiler.
func (p Program) CanSimulate() error {
	_, err := compiler(p.Server)
	missing, ok := errors.AsType[*driver.MissingError](err)
	if ok && p.named() {
		missing.Named = true
	}
	return err
}

func compiler(server string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", &driver.MissingError{
			Server:  server,
			Cause:   "it cannot be put on simulated time on " + runtime.GOOS,
			Install: "run on Linux, or on the wall clock (--clock wall)",
		}
	}
	return Program{
		Server:  server,
		Name:    "cc",
		Env:     "LOCKSIM_CC",
		Install: "sudo apt-get install gcc libc6-dev (simulated time needs a C compiler)",
	}.Find()
}

// Preload compiles C sources into one library, unless it is in the cache, and
// returns the setting of Command.Env that loads it into a process in the folder.
func (d *Dir) Preload(server string, sources ...string) (string, error) {
	cc, err := compiler(server)
	if err != nil {
		return "", err
	}
	const name = "shim.so"
	folder, err := CachedBuild("shim", append([]string{cc}, sources...), func(dir string) error {
		source := filepath.Join(dir, "shim.c")
		if err := os.WriteFile(source, []byte(strings.Join(sources, "\n")), 0o644); err != nil {
			return err
		}
		_, err := Output(cc, "-O2", "-shared", "-fPIC", "-o", filepath.Join(dir, name), source, "-pthread", "-ldl")
		return err
	})
	if err == nil && d.owner != nil {
		folder, err = d.copyOnce(folder) // another user cannot reach our cache
	}
	if err != nil {
		return "", err
	}
	library := filepath.Join(folder, name)
	// The loader would skip it, and leave the server to be blamed.
	if !isExecutable(library) {
		return "", fmt.Errorf("%s needs to load %s, where no code may run: "+
			"point TMPDIR and XDG_CACHE_HOME at a file system that is not mounted noexec", server, library)
	}
	return "LD_PRELOAD=" + library, nil
}

// copyOnce returns the folder's own copy of one that CachedBuild returned.
func (d *Dir) copyOnce(cached string) (string, error) {
	name := filepath.Base(cached)
	if exists(d.Path(name)) {
		return d.Path(name), nil
	}
	return d.Path(name), d.CopyIn(name, cached)
}
