// Package machine runs a child process wholly on simulated time: its clocks, its timers, its random numbers and its TCP.
//
// The process has the whole shim, and runs only within a step: its clock is set, one thing is
// done to it, and the barrier waits until it is quiet. It may be a lock's client, or a member of a server.
package machine

import (
	"fmt"
	"os"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
)

const (
	// tick is the unit of a process's monotonic clock.
	tick = time.Millisecond
	// timerSlack is Linux's: a timer ends this much after its time.
	timerSlack = 50 * time.Microsecond
)

// TurnLimit is the real time for which a process may run in one step.
var TurnLimit = 20 * time.Second

// A Machine is what one process at a time runs on. It is not safe for concurrent use.
type Machine struct {
	// Watch is the barrier of the process. It is nil while there is none.
	Watch *barrier.Watch

	clock    *process.Clock
	timeouts *barrier.Timeouts
	shared   *process.Shared[memory]
	memory   *memory // shared.Value
	listener *process.Listener
	path     string // of the listener

	base    time.Duration // the monotonic clock as the case began
	wall    time.Time
	elapsed time.Duration // since base
}

// New returns a machine for processes in dir. name is what errors call them. A server's may listen, and has the shim's member.c.
func New(dir *process.Dir, name string, server bool) (*Machine, error) {
	m := &Machine{path: dir.Path("network")}
	if err := m.open(dir, name, server); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Machine) open(dir *process.Dir, name string, server bool) (err error) {
	source := process.ShimSource("waits", "threads", "sleeps", "timerfd", "machine", "sockets")
	if server {
		source = process.ShimSource("streams", "member") + source
	}
	m.clock, err = dir.NewClock(name, source)
	if err != nil {
		return err
	}
	m.timeouts, err = barrier.NewTimeouts(dir)
	if err != nil {
		return err
	}
	m.shared, err = process.NewShared[memory](dir, "machine")
	if err != nil {
		return err
	}
	m.memory = m.shared.Value
	if server {
		m.memory.mayListen = 1
	}
	copy(m.memory.listener[:], m.path)
	m.listener, err = process.ListenUnix(m.path)
	return err
}

// Env returns what a process's environment needs for it to run on the machine.
func (m *Machine) Env() []string {
	return append(m.clock.Env(), m.timeouts.Env(), "LOCKSIM_MACHINE="+m.shared.Path)
}

// Attach says that a process has been started with Env.
func (m *Machine) Attach(pid int) {
	m.Watch = barrier.NewWatch(pid)
	m.timeouts.Follow(m.Watch)
}

// Detach readies the machine for another process, once the last has been killed.
func (m *Machine) Detach() {
	if m.Watch == nil {
		return
	}
	m.Watch.Close()
	m.Watch = nil
	m.RefuseArrivals()
	m.timeouts.Clear()
	used := m.memory.sockets[:min(int(m.memory.made)+1, len(m.memory.sockets))]
	for number := range used {
		if used[number].state.Load() == listening {
			_ = os.Remove(m.pathOf(number)) // if it stays, the next process says that it cannot listen
		}
	}
	clear(used)
	m.memory.made = 0
}

// pathOf is where the socket of a number listens.
func (m *Machine) pathOf(number int) string { return fmt.Sprint(m.path, ":", number) }

// Close frees as much as has been made, once the process has been killed.
func (m *Machine) Close() {
	m.Detach()
	if m.listener != nil {
		_ = m.listener.Close()
	}
	if m.shared != nil {
		_ = m.shared.Close()
	}
	if m.timeouts != nil {
		_ = m.timeouts.Close()
	}
	if m.clock != nil {
		_ = m.clock.Close()
	}
}

// SetHostname names the machine.
func (m *Machine) SetHostname(name string) {
	clear(m.memory.hostname[:])
	copy(m.memory.hostname[:len(m.memory.hostname)-1], name)
}

// Seed seeds the random bytes that the process gets.
func (m *Machine) Seed(seed uint64) { m.memory.random.Store(seed) }

// TakeLookUp returns the latest name that the process has tried to look up since the last call, if any.
func (m *Machine) TakeLookUp() string { return m.memory.takeLookUp() }

// NewCase has elapsed time count from a reading of the monotonic clock.
func (m *Machine) NewCase(monotonic time.Duration) {
	m.base = monotonic
	m.clock.NewCaseAt(monotonic)
}

// SetClock sets the wall clock, and the monotonic one to the whole milliseconds of elapsed.
func (m *Machine) SetClock(wall time.Time, elapsed time.Duration) {
	m.wall, m.elapsed = wall, elapsed
	m.clock.Set(wall, elapsed.Truncate(tick))
}

// Clock returns what SetClock was last given.
func (m *Machine) Clock() (wall time.Time, elapsed time.Duration) { return m.wall, m.elapsed }

// NextTimeout returns the timeout that is due first, and the time until then, which may be negative.
// until gives the time until the wall clock has a reading.
func (m *Machine) NextTimeout(until func(time.Time) time.Duration) (next barrier.Timeout, left time.Duration, found bool) {
	for t := range m.timeouts.All() {
		// The nearest tick hides the rounding of a program that keeps time in floating point, and the next is never early.
		wait := (t.At - m.base).Round(tick) + tick - m.elapsed
		if t.Wall {
			wait = until(time.Unix(0, int64(t.At)).Add(timerSlack))
		}
		tied := wait == left && t.Thread < next.Thread
		if !found || wait < left || tied {
			next, left, found = t, wait, true
		}
	}
	return next, left, found
}

// UntilSteady is the time until the wall clock has a reading, if it runs true.
func (m *Machine) UntilSteady(t time.Time) time.Duration { return t.Sub(m.wall) }

// WallAdvice ends the error for a process that does not follow the simulated clock.
const WallAdvice = "Only a dynamically linked program that tells the time through libc can. Run any other on the wall clock (--clock wall)"

// ProveWaits checks that a quiet process has no timeout that we cannot see.
func (m *Machine) ProveWaits() error {
	if err := m.timeouts.OnRealTime(m.Watch); err != nil {
		return fmt.Errorf("it does not follow the simulated clock: %w. %s", err, WallAdvice)
	}
	return nil
}

// arrivals accepts the connections that the process has begun.
func (m *Machine) arrivals() (sockets []*process.Socket, err error) {
	for {
		ready, err := process.Readable([]*process.Socket{m.listener.Socket()}, 0)
		if len(ready) == 0 {
			return sockets, err
		}
		socket, err := m.listener.Accept()
		if err != nil {
			return sockets, err
		}
		sockets = append(sockets, socket)
	}
}

// RefuseArrivals refuses the connections that the process has begun outside a case. It reports whether there were any.
func (m *Machine) RefuseArrivals() bool {
	sockets, _ := m.arrivals() // the case's own first look reports a listener that has failed
	for _, socket := range sockets {
		refuse(socket, m.memory.entry(socket.PeerName()), errRefused)
	}
	return len(sockets) > 0
}

// AwaitListener returns when a process that is starting is quiet, and listens on a port. Its sleeps until then take none of the case's time.
func (m *Machine) AwaitListener(port int) error {
	const mostSleeps = 100
	for range mostSleeps {
		if err := m.Watch.Await(TurnLimit); err != nil || m.memory.listenerOn(port) >= 0 {
			return err
		}
		next, left, found := m.NextTimeout(m.UntilSteady)
		if !found {
			break
		}
		m.NewCase(m.base + left.Truncate(tick))
		m.SetClock(m.wall, m.elapsed)
		m.Watch.Fire(next)
	}
	return fmt.Errorf("it does not listen on port %d", port)
}

// DialPort connects to a port on which the process listens, past the simulated network. That wakes it, so it belongs in a step.
func (m *Machine) DialPort(port int) (*process.Socket, error) {
	number := m.memory.listenerOn(port)
	if number < 0 {
		return nil, fmt.Errorf("nothing listens on port %d: %w", port, errRefused)
	}
	return process.DialUnix(m.pathOf(number))
}
