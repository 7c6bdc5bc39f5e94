package process

import (
	_ "embed"
	"fmt"
	"os"
)

//go:embed sweep.sh
var sweepScript string

// A sweeper is a shell that outlasts one Process, and this one if need be, to end
// the descendants that a signal to the Process's group does not reach.
type sweeper struct {
	pid   int
	input *Socket // the sweeper sweeps when its input closes
}

// startSweeper starts the sweeper of the process that spec describes. The sweeper
// keeps rootInUse open for as long as it lives.
func startSweeper(spec forkSpec, cleanup string, rootInUse *Socket) (*sweeper, error) {
	log := spec.files[2]
	input, pid, err := startScript(forkSpec{
		argv:  []string{"/bin/sh", "-c", sweepScript, "locksim-sweeper", cleanup},
		dir:   spec.dir,
		files: []uintptr{uintptr(rootInUse.fd), log},
		owner: spec.owner,
	})
	if err != nil {
		return nil, err
	}
	return &sweeper{pid: pid, input: input}, nil
}

// follow tells the sweeper which process was started.
func (s *sweeper) follow(pid int) {
	_, _ = fmt.Fprintln(s.input, pid) // fails only if somebody has killed it
}

// sweep returns when nothing is left of the process. A nil sweeper does nothing.
func (s *sweeper) sweep() {
	if s != nil {
		_ = s.input.Close()
		poll(killLimit, func() bool { return reap(s.pid) != "" })
	}
}

// startScript starts a shell that does not end with us, and returns its input. Its
// descriptors from 3 on are spec.files. It does not inherit our output,
// which "go test" would wait for.
func startScript(spec forkSpec) (input *Socket, pid int, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, 0, err
	}
	defer null.Close()
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, 0, err
	}
	defer closeFD(theirs)
	spec.outlivesUs = true
	spec.env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	spec.files = append([]uintptr{uintptr(theirs), null.Fd(), null.Fd()}, spec.files...)
	pid, err = fork(spec)
	if err != nil {
		closeFD(ours)
		return nil, 0, err
	}
	return newSocket(ours), pid, nil
}
