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
	for link := &s.claims; *link != nil; {
		c := *link
		if c.node != nil && c.state != simHeld {
			*link = c.next
		} else {
			link = &c.next
		}
	}
	for gp := doomed.ptr(); gp != nil; gp = gp.sim.nextDoomed.ptr() {
		s.wakeDoomed(gp)
	}
	s.yield()
	for c := s.heldByNode(); c != nil; c = s.heldByNode() {
		mutex, unlock, stale := c.mutex, c.unlock, c.stale()
		s.remove(c)
		if !stale {
			unlock(mutex)
		}
	}
}

func (s *simCase) heldByNode() *simClaim {
	c := s.claims
	for c != nil && c.node == nil {
		c = c.next
	}
	return c
}

// simCanEnd reports whether gp is on a node, and waits in a way that wakeDoomed can undo.
func simCanEnd(gp *g) bool {
	waiting := readgstatus(gp)&^_Gscan == _Gwaiting && gp.waitreason.isIdleInSynctest()
	return gp.sim.node != nil && waiting && gp.waitreason != waitReasonCoroutine && gp.lockedm == 0
}

// wakeDoomed takes gp out of whatever it waits on, and queues it.
func (s *simCase) wakeDoomed(gp *g) {
	for sg := gp.waiting; sg != nil; sg = sg.waitlink {
		c := sg.c.get()
		if c != nil {
			lock(&c.lock)
			c.recvq.simRemove(sg)
			c.sendq.simRemove(sg)
			unlock(&c.lock)
		}
	}
	switch {
	case gp.sim.queued:
	case gp.waitreason == waitReasonSleep:
		gp.timer.stop()
	case gp.waitreason == waitReasonSyncCondWait:
		notifyListNotifyAll((*notifyList)(gp.waiting.elem.get()))
	case gp.waitreason == waitReasonSynctestWaitGroupWait:
		semrelease(gp.sim.semaphore)
	}
	s.enqueue(gp, true)
}

func (q *waitq) simRemove(sg *sudog) {
	for waiter := q.first; waiter != nil; waiter = waiter.next {
		if waiter == sg {
			q.dequeueSudoG(sg)
			return
		}
	}
}

// simUnpark is called as a goroutine's wait ends. It does not return to a doomed one.
//
//go:yeswritebarrierrec
func simUnpark() {
	gp := getg()
	if !gp.sim.doomed {
		return
	}
	for sg := gp.waiting; sg != nil; sg = sg.waitlink {
		sg.elem.set(nil)
	}
	gp.waiting, gp.activeStackChans = nil, false
	gp.selectDone.Store(0)
	goexit1()
}
