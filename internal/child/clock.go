package child

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/locksim/locksim/internal/seam"
)

//go:embed shim/clock.c
var clockSource string

// readings is the layout of the file that shim/clock.c maps.
type readings struct{ wall, monotonic atomic.Int64 }

// A Clock is the time as the processes started with its Env see it. It shows
// real time until the first Set, and afterwards stands still between Sets.
type Clock struct {
	page []byte
	now  *readings
	env  []string
	base time.Duration // the monotonic reading at which the case began
}

// CanSimulate returns a *seam.MissingError if the named server cannot be given
// a Clock on this machine.
func CanSimulate(server string) error {
	_, err := compiler(server)
	return err
}

// CanSimulate returns a *seam.MissingError if the program cannot be given a Clock
// on this machine. The error is Named if the user named the program or the compiler.
func (p Program) CanSimulate() error {
	err := CanSimulate(p.Server)
	var missing *seam.MissingError
	if errors.As(err, &missing) && p.named() {
		missing.Named = true
	}
	return err
}

func compiler(server string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", &seam.MissingError{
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

// NewClock makes a clock for processes in the folder, compiling the shim if it
// is not yet in the cache. Each source in extra is more C for the same library.
func (d *Dir) NewClock(server string, extra ...string) (*Clock, error) {
	shim, err := d.shim(server, append([]string{clockSource}, extra...))
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(d.path, "clock-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const size = int(unsafe.Sizeof(readings{}))
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	if err := d.Own(filepath.Base(file.Name())); err != nil {
		return nil, err
	}
	page, err := mapFile(file, size)
	if err != nil {
		return nil, err
	}
	c := &Clock{
		page: page,
		now:  (*readings)(unsafe.Pointer(&page[0])),
		env:  []string{"LD_PRELOAD=" + shim, "LOCKSIM_CLOCK=" + file.Name()},
	}
	c.NewCase()
	return c, nil
}

// shim returns the path of the compiled sources, where the folder's user can load it.
func (d *Dir) shim(server string, sources []string) (string, error) {
	cc, err := compiler(server)
	if err != nil {
		return "", err
	}
	const library = "shim.so"
	built, err := Cached("shim", append([]string{cc}, sources...), func(dir string) error {
		source := filepath.Join(dir, "shim.c")
		if err := os.WriteFile(source, []byte(strings.Join(sources, "\n")), 0o644); err != nil {
			return err
		}
		_, err := Output(cc, "-O2", "-shared", "-fPIC", "-o", filepath.Join(dir, library), source)
		return err
	})
	if err != nil {
		return "", err
	}
	// The cache is the better place, since a temporary folder may forbid running
	// code. But another user may not reach it, and LD_PRELOAD has no quoting.
	if d.owner == nil && !strings.ContainsAny(built, " :") {
		return filepath.Join(built, library), nil
	}
	name := filepath.Base(built)
	if !exists(d.Path(name)) {
		err = d.CopyIn(name, built)
	}
	return d.Path(name, library), err
}

// Env returns what Command.Env needs for a process to follow the clock.
func (c *Clock) Env() []string { return append([]string(nil), c.env...) }

// NewCase makes elapsed time count from zero again. The monotonic clock must
// never go back, so it goes on from a whole hour that is later than any reading
// so far, real or simulated.
func (c *Clock) NewCase() {
	latest := max(time.Duration(c.now.monotonic.Load()), RealTime())
	c.base = latest.Truncate(time.Hour) + 2*time.Hour
}

// Set moves the wall clock to wall, and the monotonic clock to elapsed since NewCase.
func (c *Clock) Set(wall time.Time, elapsed time.Duration) {
	c.now.wall.Store(wall.UnixNano())
	c.now.monotonic.Store(int64(c.base + elapsed))
}

// ShowRealTime lets the clock run, as it did before the first Set, until the next.
func (c *Clock) ShowRealTime() {
	c.now.wall.Store(0)
	c.now.monotonic.Store(0)
}

// Monotonic returns the monotonic clock as the processes read it.
func (c *Clock) Monotonic() time.Duration { return time.Duration(c.now.monotonic.Load()) }

// Close frees the clock, which must not be used again.
func (c *Clock) Close() error { return unmap(c.page) }
