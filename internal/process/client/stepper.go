package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/machine"
)

const (
	// maxLeakedThreads is how many more threads than after its first case a process may have after a later one.
	maxLeakedThreads = 32
	// refusalDelay is how long a dial takes that cannot succeed, so that a loop of them lets time pass.
	refusalDelay = time.Millisecond
)

var (
	errDisturbed  = fmt.Errorf("it does not follow the simulated clock: %w", engine.ErrDisturbed)
	errOldAddress = errors.New("a client that it had closed went on dialling")
)

// A stepper is a session's runner on simulated time. It implements machine.Owner and machine.Channel.
type stepper struct {
	*simulation
	steps   *machine.Stepper
	session *session
	begun   bool
}

func newStepper(s *session) *stepper {
	st := &stepper{simulation: s.simulation, session: s}
	st.steps = machine.NewStepper(st.Machine, st, st)
	return st
}

func (st *stepper) Ready() bool {
	if st.session.stopped() {
		return false
	}
	err := st.advance()
	if err != nil {
		st.session.fail(err)
	}
	return err == nil
}

func (st *stepper) advance() error {
	s := st.session
	if !st.begun {
		st.begun = true
		dialled, err := st.catchUp(s.host.Now())
		if err != nil {
			return err
		}
		if dialled && !s.cold {
			s.spoil(errOldAddress)
		}
		st.Seed(s.seed())
		st.TakeLookUp()
	}
	if st.Watch.Disturbed() && !s.ending {
		return errDisturbed
	}
	st.SetClock(s.host.Now(), s.host.Elapsed())
	return nil
}

func (st *stepper) Stepped(err error) {
	s := st.session
	if err != nil {
		s.fail(err)
		return
	}
	name := st.TakeLookUp()
	if name != "" {
		s.host.Refuse(fmt.Sprintf("looked up %q", name))
	}
	s.copyLog()
}

func (st *stepper) Until(t time.Time) time.Duration { return st.session.host.Until(t) }

func (st *stepper) After(d time.Duration, f func()) (cancel func()) {
	return st.session.after(d, f).Cancel
}

func (st *stepper) Dial(c *machine.Conn) {
	s, address := st.session, c.Address()
	refuse := func(cause error) { s.after(refusalDelay, func() { c.Break(cause) }) }
	switch {
	case s.ending:
		refuse(syscall.ECONNREFUSED)
	case s.host.Reaches(address):
		st.connect(c)
	case engine.IsNodeAddress(address):
		s.spoil(errOldAddress)
		s.host.Refuse("dialled an address of an earlier case")
		refuse(syscall.ECONNREFUSED)
	default:
		s.host.Refuse(fmt.Sprintf("dialled %q", address))
		refuse(syscall.ENETUNREACH)
	}
}

func (st *stepper) connect(c *machine.Conn) {
	host, address := st.session.host, c.Address()
	ctx, cancel := context.WithCancel(context.Background())
	c.StopDial = cancel
	go func() {
		out, err := host.Dial(ctx, address, c)
		host.After(0, func() {
			if err != nil {
				c.Break(err)
			} else {
				c.Establish(out)
			}
		})
	}()
}

func (st *stepper) Socket() *process.Socket { return st.session.channel.socket }

func (st *stepper) Flush() bool { return st.session.channel.flush() }

func (st *stepper) Receive() error { return st.session.receive() }

func (st *stepper) run() { st.steps.Run() }

// changed plans again, since a timeout on the wall clock moves with it. A pause and a crash need nothing: no step is taken.
func (st *stepper) changed() {
	if !st.session.host.Paused() {
		st.session.host.After(0, st.run)
	}
}

func (st *stepper) beginEnd() {
	s := st.session
	if st.begun && !s.failed && st.Watch.Disturbed() {
		s.failed, s.dirty = true, true
		s.host.Fail(errDisturbed)
	}
	st.steps.Disconnect()
}

func (st *stepper) finish() {
	st.steps.Stop()
	threads := st.Watch.Threads()
	st.usualThreads = cmp.Or(st.usualThreads, threads)
	if threads > st.usualThreads+maxLeakedThreads {
		st.session.spoil(errors.New("its clients left threads behind when they were closed"))
	}
}
