package barrier

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/process"
)

// nextTurn returns the oldest connection whose wait is over, or nil if the server is
// quiet. last is the connection that had the last turn, if any has.
//
// A background thread may yet wake a task that is blocked, so the whole server must then be quiet.
// Otherwise the connections' tasks are all that matter, and a look at them alone costs far less.
//
// A task that only waited for a background thread, as for a latch, goes on before any other.
// Whether it had to wait is a matter of real time, which must not decide the order of turns.
func (s *Stepper) nextTurn(last *Conn) (*Conn, error) {
	next, err := s.firstReady(last)
	interrupted := last != nil && !last.ended && last.slot.state.Load() != idle
	mayBeWoken := next == nil && s.anyBlocked()
	isSettled := !interrupted && !mayBeWoken
	if err != nil || isSettled {
		return next, err
	}
	err = s.watch.Await(stepLimit)
	if errors.Is(err, ErrEnded) {
		return nil, ErrTaskDied
	}
	if err != nil {
		return nil, err
	}
	if interrupted && last.wantsTurn() {
		return last, nil
	}
	return s.firstReady(nil)
}

// firstReady returns the oldest connection that wants a turn, once all that the last turn woke have said so.
// Tasks that wake together may queue for a mutex, and look asleep meanwhile, so it looks until no more are ready.
func (s *Stepper) firstReady(last *Conn) (*Conn, error) {
	stirred := false
	for deadline := process.After(stepLimit); !deadline.Passed(); {
		stirred = s.table.stirred.Swap(0) != 0 || stirred
		before := s.countReady()
		waking, err := s.anyWaking(last, stirred)
		switch {
		case err != nil:
			return nil, err
		case waking:
			yield()
		case s.countReady() != before:
		case before == 0:
			return nil, nil
		default:
			return s.conns[slices.IndexFunc(s.conns, (*Conn).wantsTurn)], nil
		}
	}
	return nil, fmt.Errorf("not quiet after %v of real time", stepLimit)
}

// anyWaking reports whether a task is awake that has yet to ask for a turn. One that waits for
// its client can be so only if stirred: a signal has been sent, or a socket shut down.
func (s *Stepper) anyWaking(last *Conn, stirred bool) (bool, error) {
	for _, c := range s.conns {
		// No other task has run since the last went idle, so nothing can have woken it.
		undisturbed := c == last || !stirred
		staysIdle := undisturbed && c.slot.state.Load() == idle
		if staysIdle || c.wantsTurn() {
			continue
		}
		switch s.watch.stateOf(c.tid()) {
		case awake:
			return true, nil
		case ended:
			return false, ErrTaskDied
		}
	}
	return false, nil
}

func (s *Stepper) countReady() (count int) {
	for _, c := range s.conns {
		if c.wantsTurn() {
			count++
		}
	}
	return count
}

func (s *Stepper) anyBlocked() bool {
	return slices.ContainsFunc(s.conns, func(c *Conn) bool { return c.slot.state.Load() == blocked })
}

// awaitTurnEnd waits until c's task waits again or ends, and collects its output.
func (s *Stepper) awaitTurnEnd(c *Conn) error {
	YieldUntil(func() bool { return c.slot.state.Load() != running })
	for deadline := process.After(stepLimit); ; {
		s.table.awaitTurnEnd(c.slot, pollInterval)
		if c.slot.state.Load() != running {
			break
		}
		open := c.collect()
		// While its socket is open, a new connection may yet be given a task.
		if !open && s.watch.stateOf(c.tid()) == ended && c.slot.state.Load() != gone {
			return ErrTaskDied
		}
		if deadline.Passed() {
			return fmt.Errorf("a statement has run for %v of real time, or waits in a way that cannot follow simulated time", stepLimit)
		}
	}
	c.collect()
	switch c.slot.state.Load() {
	case gone:
		s.drop(c)
	case free: // a timeout found no task to wake
		return ErrTaskDied
	}
	return nil
}
