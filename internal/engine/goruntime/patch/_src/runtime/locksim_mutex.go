package runtime

import "unsafe"

// In a case a goroutine first waits, durably, for its claim on a mutex to be granted.
// The mutex itself is then contended only from outside the bubble, and that wait holds time.
type simMutexes struct {
	claims, spare *simClaim // claims is oldest first
	users         [1024]*simUser
	// sharedAt is where a node first waited, while time passed, for a mutex that another node held.
	sharedAt [4]uintptr
}

// A simClaim is a hold on a mutex, or a wait for one.
type simClaim struct {
	next      *simClaim
	mutex     unsafe.Pointer
	exclusive bool
	state     simClaimState
	unlock    func(unsafe.Pointer)
	grantedAt int64 // set if it has waited

	g    *g
	goid uint64 // g may end with the mutex locked, and be used again
	node *simNode
}

type simClaimState uint8

const (
	simWaiting simClaimState = iota
	simGranted               // its goroutine has yet to run
	simHeld
)

// A simUser is the first goroutine of a node to lock a mutex.
type simUser struct {
	next   *simUser
	mutex  unsafe.Pointer
	goid   uint64
	shared bool // another has locked it since
}

// SimLock claims a mutex, and reports whether the claim was granted. unlock is how to let go of it.
func SimLock(mutex unsafe.Pointer, exclusive, wait bool, unlock func(unsafe.Pointer)) bool {
	gp := getg()
	s := gp.bubble.sim
	if s.isShared(mutex) {
		simPoint()
	}
	c := s.spare
	if c == nil {
		c = new(simClaim)
	}
	s.spare = c.next
	*c = simClaim{mutex: mutex, exclusive: exclusive, unlock: unlock, g: gp, goid: gp.goid, node: gp.sim.node}
	s.add(c)
	blocker := s.blocker(c)
	if blocker != nil && !wait {
		s.remove(c)
		return false
	}
	if blocker != nil {
		s.await(c, blocker.node)
	}
	c.state = simHeld
	return true
}

func (s *simCase) await(c *simClaim, holder *simNode) {
	began := s.bubble.now
	gopark(nil, nil, waitReasonSimMutex, traceBlockSync, 4)
	acrossNodes := c.node != nil && holder != nil && holder != c.node
	if acrossNodes && c.grantedAt > began && s.sharedAt[0] == 0 {
		callers(2, s.sharedAt[:])
	}
}

// SimUnlock drops a claim on a mutex that has just been unlocked.
func SimUnlock(mutex unsafe.Pointer) {
	gp := getg()
	s := gp.bubble.sim
	var held *simClaim
	for c := s.claims; c != nil; c = c.next {
		better := held == nil || c.goid == gp.goid
		if c.mutex == mutex && c.state == simHeld && better {
			held = c
		}
	}
	if held != nil {
		s.remove(held)
	}
	simObeyPause()
	if s.isShared(mutex) {
		simPoint()
	}
}

// add puts c last. It drops any claim on c's mutex that was unlocked from outside the case, or overwritten.
func (s *simCase) add(c *simClaim) {
	link := &s.claims
	for *link != nil {
		if (*link).mutex == c.mutex && (*link).stale() {
			s.remove(*link)
		} else {
			link = &(*link).next
		}
	}
	*link = c
}

// stale reports whether c holds a mutex that is not locked. Both kinds begin with that bit.
func (c *simClaim) stale() bool {
	return c.exclusive && c.state == simHeld && *(*int32)(c.mutex)&1 == 0
}

// remove drops c, and grants the claims that waited only for it.
func (s *simCase) remove(c *simClaim) {
	link := &s.claims
	for *link != c {
		link = &(*link).next
	}
	*link = c.next
	for later := c.next; later != nil; later = later.next {
		if later.mutex == c.mutex && later.state == simWaiting && s.blocker(later) == nil {
			later.state, later.grantedAt = simGranted, s.bubble.now
			goready(later.g, 0)
		}
	}
	*c = simClaim{next: s.spare}
	s.spare = c
}

func (c *simClaim) conflicts(other *simClaim) bool {
	return c.mutex == other.mutex && (c.exclusive || other.exclusive)
}

// blocker returns the first claim that c must wait for, or nil. As in Go, a writer that waits blocks later readers.
func (s *simCase) blocker(c *simClaim) *simClaim {
	for earlier := s.claims; earlier != c; earlier = earlier.next {
		if earlier.conflicts(c) {
			return earlier
		}
	}
	return nil
}

// mayRun reports whether gp may have a turn. A paused goroutine may while one that is not paused
// needs a mutex that it holds. That mutex is a package's or the engine's, and a real process would have its own.
func (s *simCase) mayRun(gp *g, depth int) bool {
	const longestChain = 4
	if gp.sim.node == nil || !gp.sim.node.paused || gp.sim.doomed {
		return true
	}
	for held := s.claims; held != nil && depth < longestChain; held = held.next {
		if held.goid != gp.goid || held.state == simWaiting {
			continue
		}
		for later := held.next; later != nil; later = later.next {
			if later.mutex == held.mutex && later.state == simWaiting && s.mayRun(later.g, depth+1) {
				return true
			}
		}
	}
	return false
}

// isShared notes that the caller uses a mutex, and reports whether several of the nodes' goroutines do.
// Only such a mutex is a point. The rest include those of lazy set-up, which only a process's first case locks.
func (s *simCase) isShared(mutex unsafe.Pointer) bool {
	if s.preemptOneIn == 0 || simAtPoint() == nil || spanOfHeap(uintptr(mutex)) == nil {
		return false
	}
	goid := getg().goid
	bucket := &s.users[simScramble(uint64(uintptr(mutex)))%uint64(len(s.users))]
	for u := *bucket; u != nil; u = u.next {
		if u.mutex == mutex {
			u.shared = u.shared || u.goid != goid
			return u.shared
		}
	}
	*bucket = &simUser{next: *bucket, mutex: mutex, goid: goid}
	return false
}

func (simHooks) MutexWaits(report func(node int, waiter, holder uint64)) {
	s := simCaseOf(getg())
	for c := s.claims; c != nil; c = c.next {
		for earlier := s.claims; earlier != c; earlier = earlier.next {
			if c.state == simWaiting && c.node != nil && earlier.conflicts(c) {
				report(c.node.id, c.goid, earlier.goid)
			}
		}
	}
}

func (simHooks) SharedMutex() [4]uintptr { return simCaseOf(getg()).sharedAt }
