package barrier

import "time"

// A client's threads take turns by themselves (../shim/threads.c). This is what a Watch adds to that.

// longestTurn is the processor time after which a thread is taken to be spinning until another has had the turn.
const longestTurn = 250 * time.Millisecond

// Follow has w use the table of the process that it watches.
func (t *Timeouts) Follow(w *Watch) {
	w.turns = t.shared.Value
	w.turns.stirred.Store(1)
}

// isStillParked reports whether a task is in the same wait in which it was once seen asleep, and is one that cannot have ended unseen.
// It also returns the wait's ticket, or zero. A process with children gets signals from them.
func (w *Watch) isStillParked(m *member, t *task) (still bool, ticket int32) {
	if w.turns == nil || m.isParent {
		return false, 0
	}
	if t.slot == nil || int(t.slot.tid.Load()) != t.tid {
		t.slot = w.turns.slotOf(t.tid)
	}
	if t.slot == nil {
		return false, 0
	}
	ticket = t.slot.ticket.Load()
	state := t.slot.state.Load()
	if state != parked && state != idle {
		return false, 0
	}
	return w.cannotBeWoken(t.slot) && ticket != 0 && ticket == t.parkedWith, ticket
}

// cannotBeWoken reports whether a slot's task waits for something that cannot come without the table's showing it.
func (w *Watch) cannotBeWoken(s *slot) bool {
	state := s.state.Load()
	return state == parked || state == idle && w.sealed()
}

// Fire ends a timeout of a process that is quiet, and whose clock has reached it. The caller
// must do nothing else to the process until it is quiet again, since that wait is a quicker one.
func (w *Watch) Fire(t Timeout) {
	w.turns.stirred.Store(0)
	t.fire()
}

// sealed reports whether only a timeout has been fired since the last quiet, and the shim has seen no descriptor become ready.
func (w *Watch) sealed() bool {
	return w.turns != nil && len(w.members) == 1 && w.turns.stirred.Load() == 0
}

// seemsBusy is a guess. Where threads take turns it costs no system call, unless one has the turn.
func (w *Watch) seemsBusy() bool {
	if w.turns == nil {
		return w.busiestIsAwake()
	}
	slots := w.turns.claimed()
	for i := range slots {
		s := &slots[i]
		fired := s.waiting() && s.ticket.Load() == 0
		if fired || s.state.Load() == running && w.stateOf(int(s.tid.Load())) == awake {
			return true
		}
	}
	return false
}

// endSeal is called when the tasks that were looked at are asleep. It reports whether that is not enough: the shim
// looks at the descriptors as a thread gives up the turn, and one has blocked without doing so.
func (w *Watch) endSeal() (lookAgain bool) {
	if w.turns == nil || w.turns.stirred.Swap(1) != 0 {
		return false
	}
	slots := w.turns.claimed()
	for i := range slots {
		if slots[i].state.Load() == running {
			return true
		}
	}
	return false
}

// forceTurn gives the turn to the thread that has wanted it longest, and reports whether there is one.
func (w *Watch) forceTurn() bool {
	if w.turns == nil {
		return false
	}
	var oldest *slot
	slots := w.turns.claimed()
	for i := range slots {
		s := &slots[i]
		older := oldest == nil || s.ticket.Load() < oldest.ticket.Load()
		if s.state.Load() == ready && older {
			oldest = s
		}
	}
	if oldest != nil && oldest.state.CompareAndSwap(ready, running) {
		wakeWaiter(&oldest.state)
	}
	return oldest != nil
}

// endLongTurn is for processes that are not quiet.
func (w *Watch) endLongTurn() {
	if w.turns == nil {
		return
	}
	now := w.cpuTime()
	if now-max(w.quietCPU, w.forcedAt) > longestTurn {
		w.forcedAt = now
		w.forceTurn()
	}
}

// slotOf returns the background slot that a task has, or nil.
func (t *table) slotOf(tid int) *slot {
	slots := t.claimed()
	for i := range slots {
		if int(slots[i].tid.Load()) == tid && slots[i].state.Load() != free {
			return &slots[i]
		}
	}
	return nil
}
