package client

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/machine"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// Each case begins on a multiple of caseStride on a process's monotonic clock. So neither a time that is cut to
// milliseconds nor java.util.Random, whose seed has the clock's low 48 bits, depends on the case's number.
const caseStride = time.Duration(1 << 48)

// A simulation is what keeps one process on simulated time, from case to case.
type simulation struct {
	*machine.Machine
	base time.Duration // the monotonic clock as the case began
	// usualThreads is how many the process had after its first case.
	usualThreads int
}

// newSimulation is for the process of a slot. Each slot is a machine with a name, an uptime and random numbers of its own.
func newSimulation(dir *process.Dir, slot int) (*simulation, error) {
	m, err := machine.New(dir, noun, false)
	if err != nil {
		return nil, err
	}
	s := &simulation{Machine: m, base: process.RealTime().Truncate(caseStride) + time.Duration(slot)*time.Hour}
	s.SetHostname(fmt.Sprint("node-", slot+1))
	s.Seed(uint64(slot+1) << 56)
	s.newCase()
	s.SetClock(driver.Epoch, 0)
	return s, nil
}

func (s *simulation) newCase() {
	s.base += caseStride
	s.NewCase(s.base)
}

// goOnStarting lets time pass for a process that waits as it starts.
func (s *simulation) goOnStarting() {
	const longestStart = time.Hour
	if s.RefuseArrivals() {
		return
	}
	wall, elapsed := s.Clock()
	next, left, found := s.NextTimeout(s.UntilSteady)
	if found && left < longestStart-elapsed {
		s.SetClock(wall.Add(max(left, 0)), elapsed+max(left, 0))
		s.Watch.Fire(next)
	}
}

// proveClock checks the time that the process told as it became ready.
func (s *simulation) proveClock(told time.Time) error {
	const rounding = time.Second
	wall, _ := s.Clock()
	if told.Before(driver.Epoch.Add(-rounding)) || told.After(wall.Add(rounding)) {
		return fmt.Errorf("it does not follow the simulated clock: it said that the time was %s, and not %s. %s",
			told.UTC().Format(time.DateTime), wall.UTC().Format(time.DateTime), machine.WallAdvice)
	}
	return nil
}

// catchUp brings the process to the start of a new case. The timers that the last one left run out on the way,
// with any that those set, and periodic ones then have the same phase in every case. dialled says that it tried to connect.
func (s *simulation) catchUp(wall time.Time) (dialled bool, err error) {
	s.newCase()
	deadline := watchdog.After(machine.TurnLimit)
	for _, elapsed := range []time.Duration{-2 * time.Hour, -time.Hour, 0} {
		for moved := true; moved; {
			if err := cmp.Or(s.Watch.Await(machine.TurnLimit), s.ProveWaits()); err != nil {
				return dialled, err
			}
			if deadline.Passed() {
				return dialled, errors.New("it is never idle between two cases")
			}
			s.SetClock(wall, elapsed)
			next, left, found := s.NextTimeout(s.UntilSteady)
			moved = s.RefuseArrivals()
			dialled = dialled || moved
			if found && left <= 0 && !moved {
				s.Watch.Fire(next)
				moved = true
			}
		}
	}
	return dialled, nil
}
