package barrier

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/process"
)

// firstReady returns the oldest connection whose wait is over, or nil if the server is
// quiet. last is the connection that had the last turn, if any has.
//
// Tasks that wake together may queue for a mutex, and look asleep meanwhile, so
// firstReady scans until it finds nothing new. A statement may also wait for a
// background thread. So while a task is blocked, the server is quiet only if the
// background threads are asleep, and a further scan of the connections finds nothing.
func (s *Stepper) firstReady(last *Conn, deadline process.Deadline) (*Conn, error) {
	seen, backgroundAsleep := 0, false
	for !deadline.Passed() {
		woken, anyAwake, err := s.scan(last)
		switch {
		case err != nil:
			return nil, err
		case anyAwake:
			backgroundAsleep = false
			yield()
		case len(woken) != seen:
			seen = len(woken)
		case len(woken) > 0:
			return woken[0], nil
		case backgroundAsleep || !s.anyBlocked():
			return nil, nil
		default:
			backgroundAsleep = s.backgroundAsleep()
			if !backgroundAsleep {
				yield()
			}
		}
	}
	return nil, fmt.Errorf("not quiet after %v of real time", stepLimit)
}

// scan returns the connections that want a turn, and whether any other is awake.
func (s *Stepper) scan(last *Conn) (woken []*Conn, anyAwake bool, err error) {
	for _, c := range s.conns {
		// No other task has run since this one went idle, so nothing can have woken it.
		if c == last && c.slot.state.Load() == idle {
			continue
		}
		state := c.task.state()
		switch {
		case !c.slot.waiting():
			woken = append(woken, c)
		case state == ended:
			return nil, false, ErrTaskDied
		case state == awake:
			anyAwake = true
		}
	}
	return woken, anyAwake, nil
}

func (s *Stepper) anyBlocked() bool {
	return slices.ContainsFunc(s.conns, func(c *Conn) bool { return c.slot.state.Load() == blocked })
}

// awaitBackground returns when the background threads have been seen asleep twice in a row,
// since one thread may wake another that has just been looked at. A server that
// stays busy is left for the next step to report.
func (s *Stepper) awaitBackground() {
	deadline := process.After(stepLimit)
	for timesAsleep := 0; timesAsleep < 2 && !deadline.Passed(); {
		if s.backgroundAsleep() {
			timesAsleep++
		} else {
			timesAsleep = 0
			yield()
		}
	}
}

// backgroundAsleep reports whether every thread that serves no connection is asleep.
func (s *Stepper) backgroundAsleep() bool {
	if s.table.backgroundWaking() {
		return false
	}
	ids := slices.DeleteFunc(threads(s.pid), func(tid int) bool {
		return slices.ContainsFunc(s.conns, func(c *Conn) bool { return int(c.slot.tid.Load()) == tid })
	})
	s.keepBackground(ids)
	for _, tid := range ids {
		t, known := s.background[tid]
		if !known {
			var err error
			t, err = openTask(s.pid, tid)
			if err != nil {
				continue // it has just ended
			}
			s.background[tid] = t
		}
		if t.state() == awake {
			return false
		}
	}
	return true
}

// keepBackground forgets the background threads that are not listed.
func (s *Stepper) keepBackground(ids []int) {
	for tid, t := range s.background {
		if !slices.Contains(ids, tid) {
			t.close()
			delete(s.background, tid)
		}
	}
}
