package runtime

// A goroutine of a case that could run stays durably blocked in a queue. When none is
// running, the one with the lowest priority number gets the turn. It keeps the turn through
// system calls, collections and Go's own preemption, so those change nothing.
//
// The queue's links are guintptrs, because ready may have no write barrier.
type simQueue struct {
	first   guintptr
	picked  guintptr // has the turn, and has yet to run
	yields  uint64
	outside int // how many goroutines wait for something outside the bubble
}

// These follow Go's own reasons for waiting. All are durable.
const (
	waitReasonSimTurn waitReason = 100 + iota
	waitReasonSimMutex
	waitReasonSimOutside
)

// simLast is the least priority of a goroutine that goes after all that were woken.
const simLast = 1 << 63

// enqueue has gp wait for a turn: at a place that the seed gives, or else last.
func (s *simCase) enqueue(gp *g, last bool) {
	b := s.bubble
	lock(&b.mu)
	if gp.sim.outside {
		gp.sim.outside = false
		s.outside--
	}
	if !gp.sim.queued {
		if last {
			s.yields++
			gp.sim.priority = simLast + s.yields
		} else {
			gp.sim.priority = s.streamsOf(gp).order.draw(b.now) % simLast
		}
		gp.sim.queued, gp.sim.next = true, s.first
		s.first.set(gp)
	}
	next := b.maybeWakeLocked() // nobody is running if the caller is from outside
	unlock(&b.mu)
	if next != nil {
		goready(next, 0)
	}
}

// yield gives up the caller's turn until all that can run now have done so.
//
//go:yeswritebarrierrec
func (s *simCase) yield() {
	s.enqueue(getg(), true)
	gopark(nil, nil, waitReasonSimTurn, traceBlockSynctest, 1)
}

// pick is called, with bubble.mu held, whenever the bubble may have become still. It returns
// the goroutine to wake, if any. If the bubble is idle, a timer or synctest.Wait comes next.
func (s *simCase) pick() (next *g, idle bool) {
	b := s.bubble
	if b.running > 0 {
		s.picked = 0
	}
	if b.running > 0 || b.active > 0 || s.picked != 0 {
		return nil, false
	}
	var best *guintptr
	for link := &s.first; *link != 0; link = &link.ptr().sim.next {
		sooner := best == nil || link.ptr().sim.priority < best.ptr().sim.priority
		if sooner && s.mayRun(link.ptr(), 0) {
			best = link
		}
	}
	if best == nil {
		return nil, s.outside == 0
	}
	s.picked = *best
	next = s.picked.ptr()
	*best, next.sim.queued = next.sim.next, false
	return next, false
}

// simReady queues a goroutine of a case that is being woken, and reports whether it did.
func simReady(gp *g) bool {
	s, reason := simCaseOf(gp), gp.waitreason
	if s == nil || s.picked.ptr() == gp {
		return false
	}
	if !reason.isIdleInSynctest() || reason == waitReasonSynctestRun || reason == waitReasonSynctestWait {
		return false
	}
	waker := getg()
	if waker.bubble == nil && waker.m.curg != nil {
		waker = waker.m.curg
	}
	s.enqueue(gp, waker.bubble != gp.bubble)
	return true
}

// simRunsNext reports whether gp is given its turn by a thread that is between goroutines. That thread
// is about to look for one to run, so waking another for gp would only cost a system call.
func simRunsNext(mp *m, gp *g) bool { return mp.curg == nil && simCaseOf(gp) != nil }

// simGo starts a goroutine in a case.
func simGo(fn *funcval, pc uintptr) {
	parent := getg()
	inCase := false
	systemstack(func() {
		child := newproc1(fn, parent, pc, true, waitReasonSimTurn)
		inCase = child.bubble != nil // the runtime's own goroutines are in no bubble
		ready(child, 0, true)
	})
	if inCase {
		simPoint()
	}
}

// simGosched is Gosched in a case.
//
//go:yeswritebarrierrec
func simGosched() {
	simPoint()
	simCaseOf(getg()).yield()
}

// simPark is called as a goroutine begins to wait, and returns the reason to give.
//
// Go counts a wait on something made outside the bubble as running, which would keep the
// turn from the goroutine that is to end it. On a node such a wait gives the turn up. It
// still holds time, for an answer from outside, unless it is only for signals, such as a
// context's Done or a semaphore.
func simPark(reason waitReason) waitReason {
	gp := getg()
	if simNodeOf(gp) == nil || reason == waitReasonSimTurn {
		return reason
	}
	if reason.isIdleInSynctest() {
		gp.sim.spins = 0
	}
	switch reason {
	case waitReasonChanReceive, waitReasonChanSend, waitReasonSelect:
		if simAwaitsOnlySignals(gp) {
			return waitReasonSynctestSelect
		}
	case waitReasonSyncWaitGroupWait:
	default:
		return reason
	}
	s := gp.bubble.sim
	gp.sim.outside = true
	lock(&s.bubble.mu)
	s.outside++
	unlock(&s.bubble.mu)
	return waitReasonSimOutside
}

// simAwaitsOnlySignals reports whether no channel from outside that gp waits on carries a value.
func simAwaitsOnlySignals(gp *g) bool {
	for sg := gp.waiting; sg != nil; sg = sg.waitlink {
		c := sg.c.get()
		if c.bubble == nil && c.elemsize != 0 {
			return false
		}
	}
	return true
}
