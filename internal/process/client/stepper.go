package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/engine/loop"
	"github.com/locksim/locksim/internal/process"
)

// maxLeakedThreads is how many more threads than after its first case a process may have after a later one.
const maxLeakedThreads = 32

var errDisturbed = fmt.Errorf("it does not follow the simulated clock: %w", engine.ErrDisturbed)

// A stepper is a session's runner on simulated time.
type stepper struct {
	*simulation
	session *session
	conns   []*conn
	timer   *loop.Event // for the process's next timeout
	begun   bool
}

// step brings the process to the present, calls act, and lets the process run until it is quiet.
func (st *stepper) step(act func()) {
	s := st.session
	if s.stopped() {
		return
	}
	if err := st.advance(); err != nil {
		s.fail(err)
		return
	}
	act()
	if err := st.settle(); err != nil {
		s.fail(err)
		return
	}
	name := st.machine.takeLookUp()
	if name != "" {
		s.host.Refuse(fmt.Sprintf("looked up %q", name))
	}
	s.copyLog()
	st.plan()
}

func (st *stepper) advance() error {
	s := st.session
	if !st.begun {
		st.begun = true
		dialled, err := st.catchUp(s.watch, s.host.Now())
		if err != nil {
			return err
		}
		if dialled && !s.cold {
			s.spoil(errOldAddress)
		}
		st.machine.random.Store(s.seed())
		st.machine.takeLookUp()
	}
	if s.watch.Disturbed() && !s.ending {
		return errDisturbed
	}
	s.watch.ShareCore()
	st.setClock(s.host.Now(), s.host.Elapsed())
	return nil
}

// settle passes bytes both ways until the process is quiet and has no more.
func (st *stepper) settle() error {
	watch := st.session.watch
	for more := true; more; more = st.flush() {
		if _, err := watch.Drain(turnLimit, st.collect); err != nil {
			return err
		}
	}
	return st.proveWaits(watch)
}

// flush reports whether it gave the process anything.
func (st *stepper) flush() bool {
	moved := st.session.channel.flush()
	for _, c := range st.conns {
		moved = c.flush() || moved
	}
	st.dropClosed()
	return moved
}

func (st *stepper) dropClosed() {
	st.conns = slices.DeleteFunc(st.conns, func(c *conn) bool { return c.closed })
}

// collect takes all that the process has sent, and reports whether there was anything.
func (st *stepper) collect() (moved bool, err error) {
	const control, listener, firstConn = 0, 1, 2
	sockets := []*process.Socket{control: st.session.channel.socket, listener: st.listener.Socket()}
	var open []*conn
	for _, c := range st.conns {
		c.inspect()
		if c.out != nil {
			open, sockets = append(open, c), append(sockets, c.socket)
		}
	}
	ready, err := process.Readable(sockets, 0)
	for _, i := range ready {
		switch i {
		case control:
			err = cmp.Or(err, st.session.receive())
		case listener:
			err = cmp.Or(err, st.accept())
		default:
			open[i-firstConn].collect()
		}
	}
	st.dropClosed()
	return len(ready) > 0, err
}

func (st *stepper) accept() error {
	sockets, err := st.arrivals()
	for _, socket := range sockets {
		c := &conn{stepper: st, socket: socket, entry: st.machine.entry(socket.PeerName())}
		if c.entry == nil {
			_ = socket.Close()
			continue
		}
		st.conns = append(st.conns, c)
		st.session.after(0, c.dial)
	}
	return err
}

// plan sets the timer for the process's next timeout.
func (st *stepper) plan() {
	s := st.session
	st.timer.Cancel()
	_, left, found := st.nextTimeout(s.host.Until)
	if found {
		st.timer = s.after(left, func() { st.step(st.fire) })
	}
}

// fire ends one wait, so that threads whose timeouts are due together do not race.
func (st *stepper) fire() {
	next, left, found := st.nextTimeout(st.session.host.Until)
	if found && left <= 0 {
		st.session.watch.Fire(next)
	}
}

func (st *stepper) run() { st.step(func() { st.flush() }) }

// changed plans again, since a timeout on the wall clock moves with it. A pause and a crash need nothing: no step is taken.
func (st *stepper) changed() {
	if !st.session.host.Paused() {
		st.session.host.After(0, st.run)
	}
}

func (st *stepper) beginEnd() {
	s := st.session
	if st.begun && !s.failed && s.watch.Disturbed() {
		s.failed, s.dirty = true, true
		s.host.Fail(errDisturbed)
	}
	for _, c := range st.conns {
		c.endDial()
		c.ended = cmp.Or(c.ended, error(syscall.ECONNRESET))
	}
}

func (st *stepper) finish() {
	st.timer.Cancel()
	for _, c := range st.conns {
		c.close()
	}
	threads := st.session.watch.Threads()
	st.usualThreads = cmp.Or(st.usualThreads, threads)
	if threads > st.usualThreads+maxLeakedThreads {
		st.session.spoil(errors.New("its clients left threads behind when they were closed"))
	}
}
