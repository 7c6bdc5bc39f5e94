package runtime

import _ "unsafe" // for go:linkname

// A simStream is a source of random numbers that starts afresh at each instant. So a
// draw that only the first case of a process makes, as for lazy set-up, shifts no later one.
type simStream struct {
	key   uint64
	at    int64
	draws uint64
}

// simStreams keeps a program's own draws apart from those that order its goroutines.
type simStreams struct{ order, values simStream }

func newSimStreams(seed uint64, node int) simStreams {
	key := simScramble(simScramble(seed) + uint64(node))
	return simStreams{order: simStream{key: key}, values: simStream{key: simScramble(key)}}
}

// simScramble is the finaliser of SplitMix64.
func simScramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x ^= x >> 30
	x *= 0xbf58476d1ce4e5b9
	x ^= x >> 27
	x *= 0x94d049bb133111eb
	return x ^ x>>31
}

// peek returns the number of a given draw at an instant.
func (r *simStream) peek(now int64, draw uint64) uint64 {
	return simScramble(simScramble(r.key^uint64(now)) + draw)
}

func (r *simStream) draw(now int64) uint64 {
	if r.at != now {
		r.at, r.draws = now, 0
	}
	r.draws++
	return r.peek(now, r.draws)
}

func (s *simCase) streamsOf(gp *g) *simStreams {
	if gp.sim.node == nil {
		return &s.streams
	}
	return &gp.sim.node.streams
}

// simRandom is the source of math/rand, math/rand/v2 and hash/maphash.
//
//go:linkname simRandom
func simRandom() uint64 {
	gp := getg()
	s := simCaseOf(gp)
	if s == nil {
		return rand()
	}
	return s.streamsOf(gp).values.draw(s.bubble.now)
}

// simOrder draws a number for a choice that Go leaves open.
func simOrder() uint32 {
	gp := getg()
	s := simCaseOf(gp)
	if s == nil {
		return cheaprand()
	}
	return uint32(s.streamsOf(gp).order.draw(s.bubble.now))
}

// simTieBreak orders timers that fall due together. It draws nothing, because a
// select puts its timers on the heap in the order of their channels' addresses.
func simTieBreak(t *timer) uint32 { return uint32(simScramble(uint64(t.sim.key) + uint64(t.when))) }

// simChoose returns a number below n, for the order in which a select looks at its cases.
func simChoose(n uint32) uint32 { return uint32(uint64(simOrder()) * uint64(n) >> 32) }

// simMapStart is where a range over a map starts. It draws nothing, since caches are full of maps.
func simMapStart() uint64 {
	gp := getg()
	s := gp.bubble.sim
	return s.streamsOf(gp).order.peek(s.bubble.now, 0)
}
