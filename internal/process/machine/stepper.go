package machine

import (
	"cmp"
	"slices"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// An Owner is the node or the member that a process stands for in one case. The scheduler calls its methods.
type Owner interface {
	// Ready begins a step. It sets the machine's clock, or reports false if the process must not run now.
	Ready() bool
	// Stepped ends a step that Ready began. After an error Ready must report false.
	Stepped(err error)
	// Until is the time until the process's wall clock has a reading.
	Until(time.Time) time.Duration
	// After has the scheduler call f, d from now, unless cancel is called first.
	After(d time.Duration, f func()) (cancel func())
	// Dial is given each connection that the process opens, in an event of its own. It must lead to Establish or Break.
	Dial(*Conn)
}

// A Channel is a socket between the process and its Owner, beside the network.
type Channel interface {
	Socket() *process.Socket
	// Flush writes what is queued, and reports whether the socket took any.
	Flush() bool
	// Receive reads what has arrived.
	Receive() error
}

// A Stepper runs a Machine's process in one case. Only the scheduler may use it.
type Stepper struct {
	machine *Machine
	owner   Owner
	channel Channel // may be nil
	conns   []*Conn
	cancel  func() // of the timer for the process's next timeout
}

// NewStepper returns the stepper of one case. channel may be nil.
func NewStepper(m *Machine, owner Owner, channel Channel) *Stepper {
	return &Stepper{machine: m, owner: owner, channel: channel, cancel: func() {}}
}

// Run takes a step, in which the process is given whatever has arrived for it.
func (st *Stepper) Run() { st.Step(st.flushOne) }

func (st *Stepper) flushOne() error {
	st.flush()
	return nil
}

// Step brings the process to the present, calls act, and lets the process run until it is quiet.
func (st *Stepper) Step(act func() error) {
	if !st.owner.Ready() {
		return
	}
	st.machine.Watch.ShareCore()
	err := act()
	if err == nil {
		err = st.settle()
	}
	if err == nil {
		st.plan()
	}
	st.owner.Stepped(err)
}

// Visit calls look, which may talk to the process, and waits until that is quiet again. It
// is no step: the clock stays where it is, nothing is delivered, and the process may be stalled.
func (st *Stepper) Visit(look func() error) error {
	if err := look(); err != nil {
		return err
	}
	_, err := st.machine.Watch.Drain(TurnLimit, st.collect)
	return err
}

// settle passes bytes both ways until the process is quiet and has no more.
func (st *Stepper) settle() error {
	for more := true; more; more = st.flush() {
		if _, err := st.machine.Watch.Drain(TurnLimit, st.collect); err != nil {
			return err
		}
	}
	return st.machine.ProveWaits()
}

// flush gives the process what has come on one socket, and reports whether there was anything. The process would race a second.
func (st *Stepper) flush() bool {
	defer st.dropClosed()
	return st.channel != nil && st.channel.Flush() || slices.ContainsFunc(st.conns, (*Conn).flush)
}

func (st *Stepper) dropClosed() {
	st.conns = slices.DeleteFunc(st.conns, (*Conn).Closed)
}

// collect takes all that the process has sent, and reports whether there was anything.
func (st *Stepper) collect() (moved bool, err error) {
	sockets := []*process.Socket{st.machine.listener.Socket()}
	if st.channel != nil {
		sockets = append(sockets, st.channel.Socket())
	}
	firstConn := len(sockets)
	var open []*Conn
	for _, c := range st.conns {
		if c.inspect() {
			open, sockets = append(open, c), append(sockets, c.socket)
		}
	}
	ready, err := process.Readable(sockets, 0)
	for _, i := range ready {
		switch {
		case i == 0:
			err = cmp.Or(err, st.accept())
		case i < firstConn:
			err = cmp.Or(err, st.channel.Receive())
		default:
			open[i-firstConn].collect()
		}
	}
	st.dropClosed()
	return len(ready) > 0, err
}

func (st *Stepper) accept() error {
	sockets, err := st.machine.arrivals()
	for _, socket := range sockets {
		c := &Conn{stepper: st, socket: socket, entry: st.machine.memory.entry(socket.PeerName())}
		if c.entry == nil {
			_ = socket.Close()
			continue
		}
		st.conns = append(st.conns, c)
		st.owner.After(0, func() { // so that connections are opened in order
			if !c.closed {
				st.owner.Dial(c)
			}
		})
	}
	return err
}

// Accept gives the process a connection to one of its ports. What it sends goes to back.
func (st *Stepper) Accept(port int, back driver.Socket) (*Conn, error) {
	number := st.machine.memory.listenerOn(port)
	if number < 0 {
		return nil, driver.ErrRefused
	}
	c := &Conn{stepper: st, entry: &st.machine.memory.sockets[number], inbound: true, out: back}
	st.conns = append(st.conns, c)
	st.Run()
	return c, nil
}

// plan sets the timer for the process's next timeout.
func (st *Stepper) plan() {
	st.cancel()
	_, left, found := st.machine.NextTimeout(st.owner.Until)
	if found {
		st.cancel = st.owner.After(left, func() { st.Step(st.fire) })
	}
}

// fire ends one wait, so that threads whose timeouts are due together do not race.
func (st *Stepper) fire() error {
	next, left, found := st.machine.NextTimeout(st.owner.Until)
	if found && left <= 0 {
		st.machine.Watch.Fire(next)
	}
	return nil
}

// Disconnect has the process's connections fail under it, at its next step.
func (st *Stepper) Disconnect() {
	for _, c := range st.conns {
		c.endDial()
		c.ended = cmp.Or(c.ended, error(syscall.ECONNRESET))
	}
}

// Stop ends the stepper's timer, and closes both sides of each connection.
func (st *Stepper) Stop() {
	st.cancel()
	for _, c := range st.conns {
		c.close()
	}
	st.conns = nil
}
