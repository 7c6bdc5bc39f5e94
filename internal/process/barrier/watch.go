package barrier

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

var (
	// ErrEnded says that the process that a Watch was made for has ended.
	ErrEnded = errors.New("the process has ended")
	// ErrBusy ends the error of a process that was not quiet within its limit.
	ErrBusy = errors.New("without waiting")
)

const (
	// Most turns are over within spinFor. In a longer one the core is better left to others.
	spinFor, nap = 2 * time.Millisecond, 200 * time.Microsecond
	maxBusiest   = 3
)

// A Watch is the barrier: it knows when a process and its descendants are quiet.
// It is not safe for concurrent use.
//
// They are quiet if every task was seen asleep, and none ran meanwhile. The kernel marks
// a task as awake within the call that wakes it, and adds to its process's CPU clock as it goes back to sleep.
type Watch struct {
	root    int
	members []*member
	// leavesOut, if set, says which descendants are not to be members.
	leavesOut func(pid int) bool
	// newest tells when a task has been made anywhere on the machine, and so when to look for children.
	newest newestTask
	stale  bool // a task has ended
	// busiest has the tasks that were last seen awake, the latest first. spinning says that the last look found one so.
	busiest  []*task
	spinning bool
	// quietCPU is the CPU time of all the members when they were last quiet.
	quietCPU time.Duration
	// turns is set if the threads take turns. forcedAt is the CPU time at which a long one was last ended.
	turns    *table
	forcedAt time.Duration
	core     int // the one that was last shared, or -1
	// loop is set if the process has an EventLoop.
	loop *loopState
}

// A member is one of the processes of a Watch.
type member struct {
	pid   int
	count threadCount
	tasks []*task
	// isParent says that it has children.
	isParent bool
}

type taskState int

const (
	awake taskState = iota // or waiting for a disk, or stopped
	asleep
	ended
)

// NewWatch watches a child.
func NewWatch(pid int) *Watch {
	return &Watch{root: pid, stale: true, core: -1, newest: openNewestTask()}
}

// Close frees the Watch.
func (w *Watch) Close() {
	for _, m := range w.members {
		m.close()
	}
	w.members, w.busiest = nil, nil
	w.newest.close()
}

func (m *member) close() {
	for _, t := range m.tasks {
		t.close()
	}
	m.count.close()
}

// Await returns when the processes are quiet, or with an error after limit of real time.
func (w *Watch) Await(limit time.Duration) error {
	if w.loopIsIdle() {
		return nil
	}
	deadline, spin := watchdog.After(limit), process.After(spinFor)
	for {
		quiet, err := w.Quiet()
		switch {
		case quiet || err != nil:
			return err
		case !spin.Passed():
			yield()
		case deadline.Passed():
			return fmt.Errorf("it has run for %v of real time %w", limit, ErrBusy)
		default:
			process.Sleep(nap)
		}
	}
}

// Drain calls collect, which reads the processes' output and reports whether there was any, until they are quiet and
// have no more. It reports whether there was any. To read a socket may wake its writer, so each read that finds something needs a barrier after it.
func (w *Watch) Drain(limit time.Duration, collect func() (bool, error)) (moved bool, err error) {
	if w.loopIsIdle() {
		return collect()
	}
	w.awaitLull()
	// What is read before the first barrier does not call for a second. Few timeouts lead to any output.
	if !w.sealed() {
		moved, err = collect()
	}
	deadline := watchdog.After(limit)
	for more := true; more && err == nil; moved = moved || more {
		if deadline.Passed() {
			return moved, fmt.Errorf("it has been writing for %v of real time %w", limit, ErrBusy)
		}
		if err := w.Await(limit); err != nil {
			return moved, err
		}
		more, err = collect()
	}
	w.trustLoop()
	return moved, err
}

// awaitLull returns when the processes are likely to be quiet, or a little later. It costs far less than Await.
func (w *Watch) awaitLull() {
	if !w.sealed() {
		yield() // to a task that a write has woken, and that shares our processor
	}
	YieldUntil(func() bool { return !w.seemsBusy() })
}

func (w *Watch) busiestIsAwake() bool {
	for i, t := range w.busiest {
		if t.stateByStat() == awake {
			w.busiest[0], w.busiest[i] = t, w.busiest[0]
			return true
		}
	}
	return false
}

// Quiet takes one look.
func (w *Watch) Quiet() (bool, error) {
	asleep, err := w.look()
	if !asleep {
		w.endLongTurn()
	}
	return asleep && !w.forceTurn(), err
}

func (w *Watch) look() (asleep bool, err error) {
	if w.spinning && w.busiestIsAwake() {
		return false, nil
	}
	w.spinning = false
	before := w.cpuTime()
	changed := w.refresh()
	if len(w.members) == 0 {
		return false, ErrEnded
	}
	if changed {
		w.endSeal()
		return false, nil
	}
	if !w.allAsleep() || w.cpuTime() != before || w.endSeal() {
		return false, nil
	}
	// Only now is it certain that none of what was seen was half done, such as a fork.
	w.quietCPU = before
	w.newest.accept()
	for _, m := range w.members {
		for _, t := range m.tasks {
			t.parkedWith = t.seenWith
		}
	}
	return true, nil
}

func (w *Watch) allAsleep() bool {
	for _, m := range w.members {
		for _, t := range m.tasks {
			still, ticket := w.isStillParked(m, t)
			if still {
				continue
			}
			switch t.state(ticket != 0 && w.cannotBeWoken(t.slot)) {
			case asleep:
				t.seenWith = ticket
			case awake:
				others := slices.DeleteFunc(w.busiest, func(other *task) bool { return other == t })
				w.busiest, w.spinning = slices.Insert(others[:min(len(others), maxBusiest-1)], 0, t), true
				return false
			case ended:
				w.stale = true
				return false
			}
		}
	}
	return true
}

// Disturbed reports whether a process has run since they were last quiet.
func (w *Watch) Disturbed() bool { return w.cpuTime() != w.quietCPU }

// Threads counts the tasks, as of the last look.
func (w *Watch) Threads() (count int) {
	for _, m := range w.members {
		count += len(m.tasks)
	}
	return count
}

func (w *Watch) cpuTime() (sum time.Duration) {
	for _, m := range w.members {
		sum += cpuTime(m.pid)
	}
	return sum
}

func (w *Watch) membersChanged() bool {
	if slices.ContainsFunc(w.members, func(m *member) bool { return m.count.changed() }) {
		return true
	}
	if !w.newest.changed() {
		return false
	}
	// On a busy machine most new tasks are not ours.
	isNew := func(pid int) bool {
		return !slices.ContainsFunc(w.members, func(m *member) bool { return m.pid == pid })
	}
	for _, m := range w.members {
		for _, t := range m.tasks {
			still, _ := w.isStillParked(m, t)
			if !still && slices.ContainsFunc(w.childrenOf(t), isNew) {
				return true
			}
		}
	}
	return false
}

// refresh lists the processes and their tasks again if they may have changed, and reports whether they have.
func (w *Watch) refresh() (changed bool) {
	if !w.membersChanged() && !w.stale {
		return false
	}
	old := w.members
	w.members, w.stale = nil, false
	for pids := []int{w.root}; len(pids) > 0; pids = pids[1:] {
		m := takeMember(&old, pids[0])
		changed = m.refresh() || changed
		if len(m.tasks) == 0 {
			m.close()
			continue
		}
		w.members = append(w.members, m)
		listed := len(pids)
		for _, t := range m.tasks {
			pids = append(pids, w.childrenOf(t)...)
		}
		m.isParent = len(pids) > listed
	}
	for _, m := range old {
		m.close()
	}
	if changed || len(old) > 0 {
		w.busiest = nil
		return true
	}
	return false
}

// takeMember removes a process from members and returns it, or else returns a new member.
func takeMember(members *[]*member, pid int) *member {
	i := slices.IndexFunc(*members, func(m *member) bool { return m.pid == pid })
	if i < 0 {
		return &member{pid: pid, count: openThreadCount(pid)}
	}
	m := (*members)[i]
	*members = slices.Delete(*members, i, i+1)
	return m
}

// refresh lists m's live tasks again, and reports whether they have changed.
func (m *member) refresh() (changed bool) {
	m.count.changed()
	m.tasks = slices.DeleteFunc(m.tasks, func(t *task) bool {
		if t.stateByStat() != ended {
			return false
		}
		t.close()
		changed = true
		return true
	})
	for _, tid := range threads(m.pid) {
		if slices.ContainsFunc(m.tasks, func(t *task) bool { return t.tid == tid }) {
			continue
		}
		t, err := openTask(m.pid, tid)
		switch {
		case err != nil: // it has just ended
		case t.stateByStat() == ended:
			t.close()
		default:
			m.tasks, changed = append(m.tasks, t), true
		}
	}
	return changed
}
