package barrier

import "slices"

// childrenOf returns the processes that t has started, less those that the Watch leaves out.
func (w *Watch) childrenOf(t *task) []int {
	if w.leavesOut == nil {
		return t.children()
	}
	return slices.DeleteFunc(t.children(), w.leavesOut)
}

// stateOf looks at one task alone. One that is no member's has ended.
func (w *Watch) stateOf(tid int) taskState {
	t := w.find(tid)
	if t == nil {
		w.stale = true
		w.refresh()
		t = w.find(tid)
	}
	if t == nil {
		return ended
	}
	return t.state(false)
}

func (w *Watch) find(tid int) *task {
	for _, m := range w.members {
		for _, t := range m.tasks {
			if t.tid == tid {
				return t
			}
		}
	}
	return nil
}
