package process

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

const (
	stopGrace = 2 * time.Second  // from the stop signal to SIGKILL
	killLimit = 30 * time.Second // the longest wait for a process that has been killed
)

// A Command says how to start a process.
type Command struct {
	Path string // absolute, as Find returns it
	// Name is what errors call the process. The default is the file's name.
	Name string
	Args []string
	// Env adds to a small fixed environment: PATH, the library path, the C
	// locale, UTC, and the Dir as HOME and TMPDIR.
	Env []string
	// Pipes joins the process's standard input and output to Process.Stdin and Process.Stdout. Its
	// standard error, and without Pipes its output too, go to its log.
	Pipes bool
	// Stop is the signal that ends the process promptly. The process also gets it
	// if we die. The default is SIGKILL.
	Stop syscall.Signal
	// Cleanup is for a program that leaves more than its process group and its
	// folder. However the process ends, and even if we have died, its remaining
	// descendants are killed, and then this shell command runs in the folder.
	Cleanup string
	// Workdir is set for a program of the user's. It runs in that folder, and Env is its whole environment.
	Workdir string
	// Control joins its descriptor 3 to Process.Control.
	Control bool
	// Network is what the process and its descendants can reach.
	Network Network
	// Noise, if set, starts the lines of the log that are not worth showing.
	Noise string
}

// A Process is a child in a process group of its own, so that Ctrl-C in a
// terminal reaches us and not it. Its methods are safe for concurrent use.
type Process struct {
	// Each of these is nil unless the Command asked for it, and the caller calls CloseSockets. Stdin and Stdout are
	// not one socket, since the kernel would then wake a process that waits for input whenever we read its output.
	Stdin, Stdout, Control *Socket

	dir   *Dir
	name  string
	log   string
	noise string
	pid   int
	stop  syscall.Signal

	sweeper *sweeper // nil unless the Command has a Cleanup

	mu   sync.Mutex
	exit string // how it ended; empty while it runs
}

// forkSpec is what the operating system needs to start a process.
type forkSpec struct {
	argv, env []string
	dir       string
	files     []uintptr
	owner     *account
	onDeath   syscall.Signal
	network   Network
	// outlivesUs gives it a session of its own.
	outlivesUs bool
}

const cleanExit = "exit status 0"

var logCount atomic.Int64

// Start starts a process in the folder, as the folder's user.
func (d *Dir) Start(c Command) (*Process, error) {
	p := &Process{dir: d, noise: c.Noise, name: cmp.Or(c.Name, filepath.Base(c.Path)), stop: cmp.Or(c.Stop, syscall.SIGKILL)}
	if err := p.start(c); err != nil {
		p.CloseSockets()
		return nil, fmt.Errorf("starting %s: %w", c.Path, err)
	}
	return p, nil
}

func (p *Process) start(c Command) error {
	// Every write is appended, so that the log can be emptied while the process runs.
	p.log = p.dir.Path(fmt.Sprintf("%s-%d.log", filepath.Base(c.Path), logCount.Add(1)))
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	spec := forkSpec{
		argv:    append([]string{c.Path}, c.Args...),
		env:     p.dir.environment(c.Env),
		dir:     p.dir.path,
		files:   []uintptr{null.Fd(), log.Fd(), log.Fd()},
		owner:   p.dir.owner,
		onDeath: p.stop,
		network: c.Network,
	}
	if c.Workdir != "" {
		spec.dir, spec.env = c.Workdir, c.Env
	}
	joined := map[int]**Socket{} // by the process's descriptor
	if c.Pipes {
		joined[0], joined[1] = &p.Stdin, &p.Stdout
	}
	if c.Control {
		joined[3], spec.files = &p.Control, append(spec.files, 0)
	}
	for fd, socket := range joined {
		ours, theirs, err := socketPair()
		if err != nil {
			return err
		}
		defer closeFD(theirs)
		*socket, spec.files[fd] = newSocket(ours), uintptr(theirs)
	}
	return children.start(p, spec, c.Cleanup)
}

// CloseSockets closes those of Stdin, Stdout and Control that the process has.
func (p *Process) CloseSockets() {
	for _, socket := range []*Socket{p.Stdin, p.Stdout, p.Control} {
		if socket != nil {
			_ = socket.Close() // which never fails
		}
	}
}

// environment puts extra first, since getenv takes the first of two settings.
func (d *Dir) environment(extra []string) []string {
	env := append([]string(nil), extra...)
	env = append(env, "LC_ALL=C", "TZ=UTC", "HOME="+d.path, "TMPDIR="+d.path, "PATH="+searchPath())
	libraries := os.Getenv("LD_LIBRARY_PATH")
	if libraries != "" {
		env = append(env, "LD_LIBRARY_PATH="+libraries)
	}
	return env
}

// Run runs a command to its end, for at most limit, and returns its output.
func (d *Dir) Run(c Command, limit time.Duration) (string, error) {
	p, err := d.Start(c)
	if err != nil {
		return "", err
	}
	defer os.Remove(p.log)
	if !p.Wait(limit) {
		defer p.Kill()
		return "", p.Explain(fmt.Errorf("not finished after %v", limit))
	}
	if p.status() != cleanExit {
		return "", p.Died()
	}
	output, err := os.ReadFile(p.log)
	return string(output), err
}

// Output runs a short command, such as a compiler or a --version, in a folder
// of its own and returns its output. It is subject to NewDir's rule on bubbles.
func Output(path string, args ...string) (string, error) {
	d, err := NewDir()
	if err != nil {
		return "", err
	}
	defer func() { _ = d.Remove() }()
	return d.Run(Command{Path: path, Args: args}, 5*time.Minute)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.pid }

// status reaps the process if it has ended, and returns how it did, or "".
func (p *Process) status() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exit != "" {
		return p.exit
	}
	p.exit = reap(p.pid)
	if p.exit != "" {
		_ = Signal(-p.pid, syscall.SIGKILL) // whatever it left in its group
		p.sweeper.sweep()
		children.remove(p)
	}
	return p.exit
}

// Alive reports whether the process is still running.
func (p *Process) Alive() bool { return p.status() == "" }

// Died returns nil while the process runs, and afterwards a *driver.DiedError that
// says how it ended and quotes the end of its log.
func (p *Process) Died() error {
	exit := p.status()
	if exit == "" {
		return nil
	}
	return &driver.DiedError{Cause: fmt.Sprintf("%s died (%s)%s", p.name, exit, p.quoteLog())}
}

// Explain turns a failure to talk to the process into an error for the user,
// with the end of its log and, if it has died, how.
func (p *Process) Explain(err error) error {
	// A dying process's sockets close a moment before it can be reaped.
	if p.Wait(200 * time.Millisecond) {
		return p.Died()
	}
	return fmt.Errorf("%s: %w%s", p.name, err, p.quoteLog())
}

// Signal sends sig to the process alone, unless it has ended.
func (p *Process) Signal(sig syscall.Signal) error { return p.signal(p.pid, sig) }

// SignalGroup is Signal for the process's whole group.
func (p *Process) SignalGroup(sig syscall.Signal) error { return p.signal(-p.pid, sig) }

func (p *Process) signal(target int, sig syscall.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exit != "" {
		return os.ErrProcessDone
	}
	return Signal(target, sig)
}

// Wait waits up to limit for the process to end, and reports whether it has.
func (p *Process) Wait(limit time.Duration) bool {
	return poll(limit, func() bool { return !p.Alive() })
}

// Kill sends SIGKILL to the process and its group, and waits for it to end.
func (p *Process) Kill() {
	_ = p.SignalGroup(syscall.SIGKILL)
	p.Wait(killLimit)
}

// Stop sends the Command's Stop signal, and kills the process if it lingers.
func (p *Process) Stop() {
	_ = p.Signal(p.stop)
	_ = p.Signal(SIGCONT)
	if !p.Wait(stopGrace) {
		p.Kill()
	}
}

// Await calls ready until it returns nil, for a server that is starting. It
// gives up, with the end of the log, if the process dies or limit passes.
func (p *Process) Await(limit time.Duration, ready func() error) error {
	var err error
	poll(limit, func() bool {
		err = ready()
		return err == nil || !p.Alive()
	})
	if err != nil {
		return p.Explain(fmt.Errorf("not ready after %v: %w", limit, err))
	}
	return nil
}
