package history

import (
	"strconv"
	"time"
)

// A grantAssigner makes up the grants that Jepsen does not record, from what each
// thread was told. It takes the calls in the order of their completion.
type grantAssigner struct {
	*jepsenReader
	// reentrant says that the file shows a lock that counts its holder's entries.
	reentrant bool
	threads map[threadLock]*threadHolds
	// latest is the last hold that is known to have had each lock.
	latest map[int32]*jepsenHold
	// grantRow gives, for a row that uses an earlier row's grant, that row.
	grantRow map[int]int
}

type threadLock struct {
	thread *process
	lock   int32
}

// A threadHolds is what one thread has, or may have, of one lock.
type threadHolds struct {
	// granted is its last successful grant, or nil.
	granted *jepsenHold
	// unknown has its unanswered acquires that no release has accounted for. Each
	// is a grant of its own, even a holder's, since it may take effect at any time.
	unknown []*jepsenHold
}

// A jepsenHold is a grant that a thread got, or may have.
type jepsenHold struct {
	*jepsenCall
	// user is the last process to have used it.
	user *process
	// The lock has been entered from least to most times, and believed times by
	// the count of a client that takes each of its releases to have worked.
	minDepth, maxDepth, believedDepth int
	// carriedDepth counts the entries of the thread's earlier hold whose releases went
	// unanswered. If those did nothing, this hold is that much deeper.
	carriedDepth int
	// releaseMissing says that a release did nothing, so the history does not show it.
	releaseMissing bool
	// until is when its lease runs out, and overtaken when another was first known
	// to have the lock. Either may be zero.
	until, supersededAt time.Duration
}

func (j *jepsenReader) assignGrants() error {
	g := grantAssigner{jepsenReader: j, threads: map[threadLock]*threadHolds{}, latest: map[int32]*jepsenHold{}, grantRow: map[int]int{}}
	g.reentrant = g.showsNesting()
	for _, c := range j.calls {
		key := g.key(c)
		if g.threads[key] == nil {
			g.threads[key] = &threadHolds{}
		}
		take := g.releaseOrRenew
		if c.kind == Acquire {
			take = g.acquire
		}
		if err := take(c, g.threads[key]); err != nil {
			return atLine(int(j.table.row(c.row).line), err)
		}
	}
	g.numberGrants()
	return nil
}

func (g *grantAssigner) key(c *jepsenCall) threadLock {
	return threadLock{c.process.thread, g.table.row(c.row).lock}
}

// showsNesting reports whether a thread ever acquires twice and then releases
// twice, all with success. Knossos's mutex forbids that, and the re-entrant
// models of Jepsen's own tests are for workloads that do it all the time.
func (g *grantAssigner) showsNesting() bool {
	type run struct{ acquires, releases int }
	runs := map[threadLock]run{}
	for _, c := range g.calls {
		key := g.key(c)
		r := runs[key]
		switch {
		case c.outcome == Unknown || c.outcome == No && c.kind == Release:
			r = run{}
		case c.outcome != OK || c.kind == Renew:
		case c.kind == Acquire && r.releases > 0:
			r = run{acquires: 1}
		case c.kind == Acquire:
			r.acquires++
		default:
			r.releases++
		}
		if r.acquires > 1 && r.releases > 1 {
			return true
		}
		runs[key] = r
	}
	return false
}

// usableBy reports whether c can be about h. A thread's new process may have a new
// client, so only a call that can have worked is about an old one's hold.
func (h *jepsenHold) usableBy(c *jepsenCall) bool {
	if h == nil || h.user == c.process {
		return h != nil
	}
	stranger := c.owner != "" && h.owner != "" && c.owner != h.owner
	return !stranger && h.maxDepth+h.carriedDepth > 0 && c.outcome != No && c.outcome != noEffect
}

// stillLatest reports whether, when c was called, nobody was known to have had the lock since h.
func (g *grantAssigner) stillLatest(h *jepsenHold, c *jepsenCall) bool {
	return h.supersededAt == 0 || h.supersededAt > g.table.row(c.row).call
}

// observeHolder records that h had the lock, as the answer to c shows.
func (g *grantAssigner) observeHolder(h *jepsenHold, c *jepsenCall) {
	r := g.table.row(c.row)
	last := g.latest[r.lock]
	if last != nil && last != h {
		last.supersededAt = r.ret
	}
	g.latest[r.lock] = h
}

// join makes c a call of h's grant, and so of its client.
func (g *grantAssigner) join(c *jepsenCall, h *jepsenHold) {
	r := g.table.row(c.row)
	if h.user != c.process {
		g.assumptions.add(assumeThread, r.call)
	}
	g.grantRow[c.row], r.client, h.user = h.row, g.table.row(h.row).client, c.process
	if c.outcome == OK {
		h.until = max(h.until, r.until)
	}
}

func (g *grantAssigner) acquire(c *jepsenCall, s *threadHolds) error {
	r, old := g.table.row(c.row), s.granted
	held := old.usableBy(c) && old.maxDepth+old.carriedDepth > 0 && old.supersededAt == 0
	switch {
	case c.outcome == No:
		return nil
	case c.outcome == Unknown:
		s.unknown = append(s.unknown, &jepsenHold{jepsenCall: c, user: c.process, maxDepth: 1})
		return nil
	case held && g.continueHold(c, old):
		return nil
	}
	g.startHold(c, s)
	if held && g.reentrant && old.minDepth == 0 && c.token == 0 {
		s.granted.carriedDepth = old.maxDepth + old.carriedDepth
	}
	if old == nil || old.minDepth == 0 {
		return nil
	}
	lapsed := old.until != 0 && old.until <= r.ret
	if held && !lapsed && old.user == c.process {
		g.assumptions.add(assumeMutex, r.call)
		return nil
	}
	return g.stop(old, c, "it asked for the lock anew")
}

// continueHold makes c, a successful acquire by h's holder, a part of h, if the file
// gives reason to.
func (g *grantAssigner) continueHold(c *jepsenCall, h *jepsenHold) bool {
	r := g.table.row(c.row)
	fenced := c.token != 0 && h.token != 0
	if fenced && c.token != h.token || !fenced && (!g.reentrant || h.minDepth == 0) || h.maxDepth == 0 {
		return false
	}
	g.join(c, h)
	if !g.reentrant && h.believedDepth == 0 && h.minDepth > 0 {
		g.assumptions.add(assumeRenewal, r.call)
		r.kind = g.table.intern(string(Renew))
		return true
	}
	g.assumptions.add(assumeReentry, r.call)
	h.minDepth, h.maxDepth, h.believedDepth = h.minDepth+1, h.maxDepth+1, h.believedDepth+1
	return true
}

// startHold makes c, which succeeded, the acquire of a new hold.
func (g *grantAssigner) startHold(c *jepsenCall, s *threadHolds) {
	r := g.table.row(c.row)
	last := g.latest[r.lock]
	// An unanswered re-entry may have kept the last hold alive, and its token with it.
	kept := g.reentrant && len(s.unknown) > 0 && s.granted != nil && s.granted.token == c.token && last.process.thread == c.process.thread
	if !kept {
		r.token = c.token
	}
	if r.token != 0 && c.tokenAssumed {
		g.assumptions.add(assumeToken, r.call)
	}
	s.granted = &jepsenHold{jepsenCall: c, user: c.process, minDepth: 1, maxDepth: 1, believedDepth: 1, until: r.until}
	g.observeHolder(s.granted, c)
}

// holdFor returns the hold that c, a release or a renewal, is about, or nil. A
// success that the last grant cannot explain goes to an unanswered acquire.
func (g *grantAssigner) holdFor(c *jepsenCall, s *threadHolds) *jepsenHold {
	h := s.granted
	live := h.usableBy(c) && h.maxDepth+h.carriedDepth > 0 && (g.stillLatest(h, c) || c.outcome != OK)
	n := len(s.unknown)
	if !live && n > 0 && s.unknown[n-1].usableBy(c) {
		return s.unknown[n-1]
	}
	if h.usableBy(c) {
		return h
	}
	return nil
}

// releaseOrRenew takes a release or a renewal.
func (g *grantAssigner) releaseOrRenew(c *jepsenCall, s *threadHolds) error {
	r, h := g.table.row(c.row), g.holdFor(c, s)
	r.dropped = c.outcome == noEffect
	if h != nil {
		g.join(c, h)
		g.applyOutcome(c, h, s)
	}
	last := s.granted
	if c.kind != Release || last == nil {
		return nil
	}
	// A belief ends at the call of the outermost release, whatever comes of it.
	last.releaseMissing = last.releaseMissing || r.dropped || h != last
	if last.believedDepth == 1 && last.releaseMissing {
		return g.stop(last, c, "it had tried to release the lock")
	}
	last.believedDepth = max(last.believedDepth-1, 0)
	return nil
}

// applyOutcome applies the outcome of c, a release or a renewal, to h.
func (g *grantAssigner) applyOutcome(c *jepsenCall, h *jepsenHold, s *threadHolds) {
	freed := c.kind == Release && (c.outcome == OK || c.outcome == Done)
	switch {
	case h != s.granted:
		r := g.table.row(c.row)
		// An answer can come after the next holder's.
		last := g.latest[r.lock]
		if c.outcome == OK && last != nil && last.minDepth == 0 && g.table.row(last.row).ret < r.call {
			g.observeHolder(h, c)
		}
		if freed {
			s.unknown = s.unknown[:len(s.unknown)-1]
		}
	case c.outcome == No:
		h.minDepth, h.maxDepth, h.carriedDepth = 0, 0, 0
	case freed && h.maxDepth == 0 && h.carriedDepth > 0:
		h.carriedDepth--
		g.table.row(c.row).outcome = g.table.intern(string(Done))
	case freed:
		h.minDepth, h.maxDepth = max(h.minDepth-1, 0), max(h.maxDepth-1, 0)
	case c.kind == Release && c.outcome == Unknown:
		h.minDepth = max(h.minDepth-1, 0)
	}
}

// stop ends the belief in h, if there is one, at the call of c.
func (g *grantAssigner) stop(h *jepsenHold, c *jepsenCall, reason string) error {
	if h.believedDepth == 0 {
		return nil
	}
	h.believedDepth = 0
	t, r := g.table, g.table.row(c.row)
	g.grantRow[t.count] = h.row
	op := Op{Client: t.strings[t.row(h.row).client], Kind: Stop, Lock: t.strings[r.lock], Call: r.call, Return: r.call, Text: reason}
	if r.dropped {
		op.Text, op.Error = "its release had failed", t.strings[r.errMsg]
	}
	return t.add(int(r.line), &op)
}

// numberGrants names the grants 1, 2, 3 in the order of their first calls.
func (g *grantAssigner) numberGrants() {
	t, grants := g.table, 0
	fault := t.intern(string(Fault))
	for i := range t.count {
		r := t.row(i)
		first, joined := g.grantRow[i]
		switch {
		case joined:
			r.grant = t.row(first).grant
		case r.kind != fault:
			grants++
			r.grant = t.store(strconv.Itoa(grants))
		}
	}
}
