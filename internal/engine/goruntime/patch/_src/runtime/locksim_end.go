package runtime

// End ends every goroutine that is on a node, as the death of a process would: where it
// waits, and with no deferred call. It then unlocks what they held, for the next case.
func (simHooks) End() {
	s := simCaseOf(getg())
	var doomed guintptr
	forEachG(func(gp *g) {
		if gp.bubble == s.bubble && simCanEnd(gp) {
			gp.sim.doomed, gp.sim.nextDoomed = true, doomed
			doomed.set(gp)
		}
	})
	claims := s.takeNodesClaims()
	for gp := doomed.ptr(); gp != nil; gp = gp.sim.nextDoomed.ptr() {
		s.wakeDoomed(gp)
	}
	s.yield()
	for c := claims; c != nil; c = c.next {
		if c.state == simHeld && !c.stale() {
			c.unlock(c.mutex)
		}
	}
}

// takeNodesClaims takes the nodes' claims off the case's list, and returns them.
func (s *simCase) takeNodesClaims() (taken *simClaim) {
	for link := &s.claims; *link != nil; {
		c := *link
		if c.node == nil {
			link = &c.next
		} else {
			*link, c.next, taken = c.next, taken, c
		}
	}
	return taken
}

// simCanEnd reports whether gp is on a node, and waits in a way that wakeDoomed can undo.
func simCanEnd(gp *g) bool {
	waiting := readgstatus(gp)&^_Gscan == _Gwaiting && gp.waitreason.isIdleInSynctest()
	tied := gp.waitreason == waitReasonCoroutine || gp.lockedm != 0 || gp.sim.outside
	return gp.sim.node != nil && waiting && !tied
}

// wakeDoomed takes gp out of whatever it waits on, and queues it. Nothing may wake it afterwards, as its g will be used again.
func (s *simCase) wakeDoomed(gp *g) {
	onChannels := gp.waiting != nil && gp.waiting.c.get() != nil
	switch {
	case onChannels:
		if simLeaveChannels(gp) {
			s.enqueue(gp, true)
		}
	case gp.sim.queued:
	case gp.waitreason == waitReasonSyncCondWait:
		notifyListNotifyAll((*notifyList)(gp.waiting.elem.get()))
	case gp.waitreason == waitReasonSynctestWaitGroupWait:
		for !gp.sim.queued {
			semrelease(gp.sim.semaphore)
		}
	case gp.waitreason == waitReasonSleep:
		gp.timer.stop()
		fallthrough
	default:
		s.enqueue(gp, true)
	}
}

// simLeaveChannels takes gp out of its channels' queues. It reports false if another goroutine has woken gp, or is about to.
func simLeaveChannels(gp *g) bool {
	selectWon := gp.waiting.isSelect && !gp.selectDone.CompareAndSwap(0, 1)
	found := false
	for sg := gp.waiting; sg != nil; sg = sg.waitlink {
		c := sg.c.get()
		lock(&c.lock)
		found = c.recvq.simRemove(sg) || c.sendq.simRemove(sg) || found
		unlock(&c.lock)
	}
	if gp.waiting.isSelect {
		return !selectWon
	}
	return found
}

func (q *waitq) simRemove(sg *sudog) bool {
	for waiter := q.first; waiter != nil; waiter = waiter.next {
		if waiter == sg {
			q.dequeueSudoG(sg)
			return true
		}
	}
	return false
}

// simExit ends a doomed goroutine as it wakes.
//
//go:yeswritebarrierrec
func simExit() {
	gp := getg()
	for sg := gp.waiting; sg != nil; sg = sg.waitlink {
		sg.elem.set(nil)
	}
	gp.waiting, gp.activeStackChans = nil, false
	gp.selectDone.Store(0)
	goexit1()
}
