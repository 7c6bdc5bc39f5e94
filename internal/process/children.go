package process

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

//go:embed guard.sh
var guardScript string

// ErrStopped is the error for starting anything after StopAll.
var ErrStopped = errors.New("locksim is shutting down")

// children is every process and folder that this process has made.
var children registry

// A registry tracks child processes and their folders. It has a guard: a shell
// (guard.sh) that outlives this process, and then stops the children and removes
// the folders.
type registry struct {
	mu        sync.Mutex
	root      string  // holds every Dir that is not in memory
	inMemory  string  // holds the others; empty if there is no place for it
	guard     *Socket // the guard's input; the guard cleans up when it closes
	guardPID  int
	rootInUse *Socket // the guard keeps root until we and every sweeper have closed this
	running   []*Process
	stopped   bool
}

// StopAll stops every child and removes every folder, for an orderly exit.
// Nothing can be started afterwards. Without it the same happens a moment after
// this process has gone.
func StopAll() {
	children.mu.Lock()
	children.stopped = true
	children.mu.Unlock()
	for _, p := range children.list() {
		p.Stop()
	}
	children.stopGuard()
}

// stopGuard has the guard clean up now, and waits for it to end.
func (r *registry) stopGuard() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.root == "" {
		return
	}
	_, _ = r.guard.Close(), r.rootInUse.Close()
	poll(killLimit, func() bool { return reap(r.guardPID) != "" })
	_, _ = os.RemoveAll(r.root), os.RemoveAll(r.inMemory) // in case somebody killed the guard
	r.root, r.inMemory = "", ""
}

func (r *registry) list() []*Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.running)
}

func (r *registry) newFolder(preferMemory bool) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return "", ErrStopped
	}
	if !supported {
		// There is no guard here, and only in-process servers ask.
		return os.MkdirTemp("", "locksim-")
	}
	if r.root == "" {
		if err := r.createRoot(); err != nil {
			return "", err
		}
	}
	if preferMemory && r.inMemory != "" {
		return os.MkdirTemp(r.inMemory, "")
	}
	return os.MkdirTemp(r.root, "")
}

// createRoot makes the root folders. Their guard starts first, so that there is no
// moment at which this process could be killed and leave one behind.
func (r *registry) createRoot() error {
	root := filepath.Join(tempBase(), "locksim-"+rand.Text()[:10])
	inMemory := filepath.Join(memoryBase, "locksim-"+rand.Text()[:10])
	if err := r.startGuard(root, inMemory); err != nil {
		return err
	}
	if err := os.Mkdir(root, 0o700); err != nil {
		_ = Signal(r.guardPID, syscall.SIGKILL) // whatever has that name is not ours to remove
		poll(killLimit, func() bool { return reap(r.guardPID) != "" })
		return errors.Join(err, r.guard.Close(), r.rootInUse.Close())
	}
	r.root = root
	if os.Getenv("TMPDIR") == "" && os.Mkdir(inMemory, 0o700) == nil {
		r.inMemory = inMemory
	}
	startForkers()
	// Other users may pass through to a folder of their own, but may not list the root.
	return os.Chmod(root, 0o711)
}

func (r *registry) startGuard(roots ...string) error {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer closeFD(theirs)
	r.guard, r.guardPID, err = startScript(forkSpec{
		argv:  append([]string{"/bin/sh", "-c", guardScript, "locksim-guard"}, roots...),
		dir:   "/",
		files: []uintptr{uintptr(theirs)},
	})
	if err != nil {
		closeFD(ours)
		return err
	}
	r.rootInUse = newSocket(ours)
	return nil
}

// start forks the process and registers it. With a cleanup command, the process
// also gets a sweeper.
func (r *registry) start(p *Process, spec forkSpec, cleanup string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return ErrStopped
	}
	if cleanup != "" {
		p.sweeper, err = startSweeper(spec, cleanup, r.rootInUse)
		if err != nil {
			return err
		}
	}
	p.pid, err = forkers[spec.network].fork(spec)
	if err != nil {
		p.sweeper.sweep()
		return err
	}
	if p.sweeper != nil {
		p.sweeper.follow(p.pid)
	}
	r.running = append(r.running, p)
	r.tellGuard()
	return nil
}

func (r *registry) remove(p *Process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = slices.DeleteFunc(r.running, func(q *Process) bool { return q == p })
	r.tellGuard()
}

// tellGuard sends the guard the list of running processes, with their stop signals.
func (r *registry) tellGuard() {
	var line strings.Builder
	for _, p := range r.running {
		fmt.Fprintf(&line, "%d:%d ", p.stop, p.pid)
	}
	// If somebody has killed the guard, the children still get the parent-death signal.
	_, _ = r.guard.Write([]byte(line.String() + "\n"))
}
