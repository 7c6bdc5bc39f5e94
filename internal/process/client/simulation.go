package client

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/barrier"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// A process's monotonic clock shows whole ticks since its case began, and each case begins on a multiple of caseStride. So
// neither a time that is cut to milliseconds nor java.util.Random, whose seed has the clock's low 48 bits, depends on the case's number.
const (
	tick       = time.Millisecond
	caseStride = time.Duration(1 << 48)
	// timerSlack is Linux's: a timer ends this much after its time.
	timerSlack = 50 * time.Microsecond
)

// turnLimit is the real time for which a process may run in one step.
var turnLimit = 20 * time.Second

const wallAdvice = "Only a dynamically linked program that tells the time through libc can. Run any other on the wall clock (--clock wall)"

// A simulation is what keeps one process on simulated time, from case to case.
type simulation struct {
	clock    *process.Clock
	timeouts *barrier.Timeouts
	shared   *process.Shared[machine]
	machine  *machine // shared.Value
	listener *process.Listener

	base    time.Duration // the monotonic clock as the case began
	wall    time.Time
	elapsed time.Duration // since base
	// usualThreads is how many the process had after its first case.
	usualThreads int
}

// newSimulation is for the process of a slot. Each slot is a machine with a name, an uptime and random numbers of its own.
func newSimulation(dir *process.Dir, slot int) (*simulation, error) {
	s := &simulation{base: process.RealTime().Truncate(caseStride) + time.Duration(slot)*time.Hour}
	if err := s.open(dir); err != nil {
		s.close()
		return nil, err
	}
	copy(s.machine.hostname[:], fmt.Sprint("node-", slot+1))
	s.machine.random.Store(uint64(slot+1) << 56)
	s.newCase()
	s.setClock(driver.Epoch, 0)
	return s, nil
}

func (s *simulation) open(dir *process.Dir) (err error) {
	s.clock, err = dir.NewClock(noun, process.ShimSource("waits", "threads", "sleeps", "timerfd", "machine", "sockets"))
	if err != nil {
		return err
	}
	s.timeouts, err = barrier.NewTimeouts(dir)
	if err != nil {
		return err
	}
	s.shared, err = process.NewShared[machine](dir, "machine")
	if err != nil {
		return err
	}
	s.machine = s.shared.Value
	copy(s.machine.listener[:], dir.Path("network"))
	s.listener, err = process.ListenUnix(dir.Path("network"))
	return err
}

func (s *simulation) env() []string {
	return append(s.clock.Env(), s.timeouts.Env(), "LOCKSIM_MACHINE="+s.shared.Path)
}

// close frees as much as has been made, once the process has been killed.
func (s *simulation) close() {
	if s.listener != nil {
		_ = s.listener.Close()
	}
	if s.shared != nil {
		_ = s.shared.Close()
	}
	if s.timeouts != nil {
		_ = s.timeouts.Close()
	}
	if s.clock != nil {
		_ = s.clock.Close()
	}
}

func (s *simulation) newCase() {
	s.base += caseStride
	s.clock.NewCaseAt(s.base)
}

func (s *simulation) setClock(wall time.Time, elapsed time.Duration) {
	s.wall, s.elapsed = wall, elapsed
	s.clock.Set(wall, elapsed.Truncate(tick))
}

// nextTimeout returns the timeout that is due first, and the time until then, which may be negative.
// until gives the time until the wall clock has a reading.
func (s *simulation) nextTimeout(until func(time.Time) time.Duration) (next barrier.Timeout, left time.Duration, found bool) {
	for t := range s.timeouts.All() {
		// The nearest tick hides the rounding of a program that keeps time in floating point, and the next is never early.
		wait := (t.At - s.base).Round(tick) + tick - s.elapsed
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

func (s *simulation) untilSteady(t time.Time) time.Duration { return t.Sub(s.wall) }

// arrivals accepts the connections that the process has begun.
func (s *simulation) arrivals() (sockets []*process.Socket, err error) {
	for {
		ready, err := process.Readable([]*process.Socket{s.listener.Socket()}, 0)
		if len(ready) == 0 {
			return sockets, err
		}
		socket, err := s.listener.Accept()
		if err != nil {
			return sockets, err
		}
		sockets = append(sockets, socket)
	}
}

// refuseArrivals is for outside a case. It reports whether there were any.
func (s *simulation) refuseArrivals() bool {
	sockets, _ := s.arrivals() // the case's own first look reports a listener that has failed
	for _, socket := range sockets {
		refuse(socket, s.machine.entry(socket.PeerName()), errRefused)
	}
	return len(sockets) > 0
}

// goOnStarting lets time pass for a process that waits as it starts.
func (s *simulation) goOnStarting(watch *barrier.Watch) {
	const longestStart = time.Hour
	if s.refuseArrivals() {
		return
	}
	next, left, found := s.nextTimeout(s.untilSteady)
	if found && left < longestStart-s.elapsed {
		s.setClock(s.wall.Add(max(left, 0)), s.elapsed+max(left, 0))
		watch.Fire(next)
	}
}

// proveClock checks the time that the process told as it became ready.
func (s *simulation) proveClock(told time.Time) error {
	const rounding = time.Second
	if told.Before(driver.Epoch.Add(-rounding)) || told.After(s.wall.Add(rounding)) {
		return fmt.Errorf("it does not follow the simulated clock: it said that the time was %s, and not %s. %s",
			told.UTC().Format(time.DateTime), s.wall.UTC().Format(time.DateTime), wallAdvice)
	}
	return nil
}

// proveWaits checks that a quiet process has no timeout that we cannot see.
func (s *simulation) proveWaits(watch *barrier.Watch) error {
	if err := s.timeouts.OnRealTime(watch); err != nil {
		return fmt.Errorf("it does not follow the simulated clock: %w. %s", err, wallAdvice)
	}
	return nil
}

// catchUp brings the process to the start of a new case. The timers that the last one left run out on the way,
// with any that those set, and periodic ones then have the same phase in every case. dialled says that it tried to connect.
func (s *simulation) catchUp(watch *barrier.Watch, wall time.Time) (dialled bool, err error) {
	s.newCase()
	deadline := watchdog.After(turnLimit)
	for _, elapsed := range []time.Duration{-2 * time.Hour, -time.Hour, 0} {
		for moved := true; moved; {
			if err := cmp.Or(watch.Await(turnLimit), s.proveWaits(watch)); err != nil {
				return dialled, err
			}
			if deadline.Passed() {
				return dialled, errors.New("it is never idle between two cases")
			}
			s.setClock(wall, elapsed)
			next, left, found := s.nextTimeout(s.untilSteady)
			moved = s.refuseArrivals()
			dialled = dialled || moved
			if found && left <= 0 && !moved {
				watch.Fire(next)
				moved = true
			}
		}
	}
	return dialled, nil
}
