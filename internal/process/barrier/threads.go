package barrier

import "time"

// A client's threads take turns by themselves (../shim/threads.c). This is what a Watch adds to that.

// longestTurn is the processor time after which a thread is taken to be spinning until another has had the turn.
const longestTurn = 250 * time.Millisecond

// Follow has w use the table of the process that it watches.
func (t *Timeouts) Follow(w *Watch) { w.turns = t.shared.Value }

// isStillParked reports whether a task is in the same wait in which it was once seen asleep, and is one that only the shim can end.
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
	if t.slot.state.Load() != parked {
		return false, 0
	}
	return ticket != 0 && ticket == t.parkedWith, ticket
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
	if oldest != nil {
		oldest.giveTurn()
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
