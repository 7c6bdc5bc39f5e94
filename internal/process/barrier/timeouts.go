package barrier

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/process"
)

// Timeouts are those of a process all of whose waits are simulated, and whose tasks take no turns.
type Timeouts struct {
	shared *process.Shared[table]
}

// NewTimeouts is for a process that will run with the shim's waits.c.
func NewTimeouts(dir *process.Dir) (*Timeouts, error) {
	shared, err := process.NewShared[table](dir, "waits")
	if err != nil {
		return nil, err
	}
	shared.Value.everyTask.Store(1)
	return &Timeouts{shared}, nil
}

// Env returns what the process's environment needs.
func (t *Timeouts) Env() string { return "LOCKSIM_WAITS=" + t.shared.Path }

// Clear readies the table for another process, once the last has been killed.
func (t *Timeouts) Clear() {
	clear(t.shared.Value.claimed())
	t.shared.Value.used.Store(0)
}

// Close frees the table, once the process has been killed.
func (t *Timeouts) Close() error { return t.shared.Close() }

// A Timeout is one that a task has published.
type Timeout struct {
	// At is a reading of the process's wall clock if Wall is set, and otherwise of its monotonic one.
	At   time.Duration
	Wall bool
	// Thread is the task's id, which orders threads by when they were started.
	Thread int

	slot   *slot
	due    *atomic.Int64
	signal syscall.Signal
}

// All yields the timeouts of a process that is quiet.
func (t *Timeouts) All() iter.Seq[Timeout] {
	return func(yield func(Timeout) bool) {
		slots := t.shared.Value.claimed()
		for i := range slots {
			if !slots[i].timeouts(yield) {
				return
			}
		}
	}
}

// timeouts yields the slot's own, and reports whether yield wants more.
func (s *slot) timeouts(yield func(Timeout) bool) bool {
	for _, due := range [...]*atomic.Int64{&s.alarm, &s.monotonicTimeout, &s.wallTimeout} {
		timeout := Timeout{time.Duration(due.Load()), due == &s.wallTimeout, int(s.tid.Load()), s, due, timeoutSignal}
		if due == &s.alarm {
			timeout.signal = alarmSignal
		}
		if timeout.At != 0 && !yield(timeout) {
			return false
		}
	}
	return true
}

// fire ends the wait. The process's clock must have reached At.
func (t Timeout) fire() {
	t.due.Store(0)
	t.slot.ticket.Store(0) // if it is parked, it may no longer be asleep
	err := signalTask(int(t.slot.pid.Load()), int(t.slot.tid.Load()), t.signal)
	if errors.Is(err, syscall.ESRCH) { // its process was killed
		t.slot.clear()
	}
}

// OnRealTime returns an error if a task of a quiet process has a timeout that it has not published.
func (t *Timeouts) OnRealTime(w *Watch) error {
	var published []int
	slots := t.shared.Value.claimed()
	for i := range slots {
		if slots[i].waiting() {
			published = append(published, int(slots[i].tid.Load()))
		}
	}
	for _, m := range w.members {
		for _, task := range m.tasks {
			if task.timed != "" && !slices.Contains(published, task.tid) {
				return fmt.Errorf("its thread %q waits in %s with a timeout on real time", task.name(), task.timed)
			}
		}
	}
	return nil
}
