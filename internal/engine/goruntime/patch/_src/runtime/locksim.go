package runtime

// A simCase is a bubble in which one goroutine runs at a time. Only that goroutine
// touches the case, so it needs no lock, except that bubble.mu guards the queue.
//
// None of this code may use a map, append or copy. They report to the race detector,
// which does not know of turns.
type simCase struct {
	bubble *synctestBubble
	seed   uint64
	// preemptOneIn is how seldom a node's goroutine loses its turn at a point. Zero means never.
	preemptOneIn uint64
	streams      simStreams // of the goroutines that are on no node

	simQueue
	simMutexes
}

// A simNode is a simulated process.
type simNode struct {
	id      int
	host    simHost
	streams simStreams
	paused  bool
	pauses  int  // how many times it has been paused
	watched bool // its host is told of its points

	// Its wall clock was offset ahead at clockSet, and has gained drift each nanosecond since.
	offset, clockSet int64
	drift            float64
}

// A simHost is the engine's side of a node. The standard library asks it for more methods.
type simHost = interface{ Point() }

// simG is the part of a goroutine that belongs to its case.
type simG struct {
	node   *simNode
	shield int32 // while it is above zero, the goroutine passes no point
	spins  int32 // the points that it has passed since it last waited

	next     guintptr // in the queue
	priority uint64
	queued   bool
	outside  bool // it waits for something outside the bubble, so time must not move

	doomed     bool
	nextDoomed guintptr
	semaphore  *uint32 // of the last WaitGroup that it waited for
}

// simTimer is the part of a timer that belongs to its case.
type simTimer struct {
	node *simNode // that set it
	key  uint32   // drawn as it was set
	// firedInPause is the number of the node's pause in which it last fired.
	firedInPause int
}

// simCaseOf returns gp's case, or nil. The collector takes a goroutine out of its bubble for a while.
func simCaseOf(gp *g) *simCase {
	if gp.bubble == nil {
		return nil
	}
	return gp.bubble.sim
}

// simNodeOf returns gp's node, or nil.
func simNodeOf(gp *g) *simNode {
	if gp.bubble == nil {
		return nil
	}
	return gp.sim.node
}

// SimInCase reports whether the caller is in a case.
func SimInCase() bool { return simCaseOf(getg()) != nil }

// SimHost returns the host of the caller's node, or nil.
func SimHost() any {
	n := simNodeOf(getg())
	if n == nil {
		return nil
	}
	return n.host
}

// SimNode returns the caller's node, for SimEnter.
func SimNode() any { return simNodeOf(getg()) }

// SimEnter puts a new goroutine on a node, and waits for as long as that is paused.
func SimEnter(node any) {
	if SimInCase() {
		getg().sim.node = node.(*simNode)
		simObeyPause()
	}
}

// simCPUs is how many processors a node has. Libraries size their pools by it.
const simCPUs = 2

// Locksim returns the hooks. A type assertion finds this method, and links where it is absent.
func (*Frames) Locksim() any { return simHooks{} }

// simHooks is what package goruntime calls, and documents.
type simHooks struct{}

func (simHooks) Start(seed, preemptOneIn uint64) {
	b := getg().bubble
	s := &simCase{bubble: b, seed: seed, preemptOneIn: preemptOneIn, streams: newSimStreams(seed, -1)}
	lock(&b.mu)
	b.sim = s
	unlock(&b.mu)
	s.yield() // until the goroutines that started the bubble have parked
}

func (simHooks) InCase() bool    { return SimInCase() }
func (simHooks) Random() uint64  { return simRandom() }
func (simHooks) Point()          { simPausePoint() }
func (simHooks) Shield(by int32) { SimShield(by) }
func (simHooks) ObeyPause()      { simObeyPause() }

func (simHooks) NewNode(id int, host simHost) any {
	return &simNode{id: id, host: host, streams: newSimStreams(simCaseOf(getg()).seed, id)}
}

func (simHooks) Move(to any) (from any) {
	gp := getg()
	from, gp.sim.node = gp.sim.node, to.(*simNode)
	return from
}

func (simHooks) SetPaused(node any, paused bool) {
	n := node.(*simNode)
	if paused && !n.paused {
		n.pauses++
	}
	n.paused = paused
}

func (simHooks) SetWatched(node any, watched bool) { node.(*simNode).watched = watched }

func (simHooks) SetClock(node any, offset int64, drift float64) {
	n := node.(*simNode)
	n.offset, n.drift, n.clockSet = offset, drift, getg().bubble.now
}
