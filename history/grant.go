package history

import (
	"strconv"
	"time"
)

// A granter makes up the grants that Jepsen does not record, from what each
// thread was told. It takes the calls in the order of their completion.
type granter struct {
	*jepsen
	// nests says that the file shows a lock that counts its holder's entries.
	nests bool
	seats map[threadLock]*seat
	// latest is the last hold that is known to have had each lock.
	latest map[int32]*jepsenHold
	// origin gives, for a row that uses an earlier row's grant, that row.
	origin map[int]int
}

type threadLock struct {
	thread *process
	lock   int32
}

// A seat is what one thread has, or may have, of one lock.
type seat struct {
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
	least, most, believed int
	// spare counts the entries of the thread's earlier hold whose releases went
	// unanswered. If those did nothing, this hold is that much deeper.
	spare int
	// uneven says that a release did nothing, so the history does not show it.
	uneven bool
	// until is when its lease runs out, and overtaken when another was first known
	// to have the lock. Either may be zero.
	until, overtaken time.Duration
}

func (j *jepsen) assignGrants() error {
	g := granter{jepsen: j, seats: map[threadLock]*seat{}, latest: map[int32]*jepsenHold{}, origin: map[int]int{}}
	g.nests = g.showsNesting()
	for _, c := range j.calls {
		key := g.key(c)
		if g.seats[key] == nil {
			g.seats[key] = &seat{}
		}
		take := g.use
		if c.kind == Acquire {
			take = g.acquire
		}
		if err := take(c, g.seats[key]); err != nil {
			return atLine(int(j.table.row(c.row).line), err)
		}
	}
	g.number()
	return nil
}

func (g *granter) key(c *jepsenCall) threadLock {
	return threadLock{c.process.thread, g.table.row(c.row).lock}
}

// showsNesting reports whether a thread ever acquires twice and then releases
// twice, all with success. Knossos's mutex forbids that, and the re-entrant
// models of Jepsen's own tests are for workloads that do it all the time.
func (g *granter) showsNesting() bool {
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

// openTo reports whether c can be about h. A thread's new process may have a new
// client, so only a call that can have worked is about an old one's hold.
func (h *jepsenHold) openTo(c *jepsenCall) bool {
	if h == nil || h.user == c.process {
		return h != nil
	}
	stranger := c.owner != "" && h.owner != "" && c.owner != h.owner
	return !stranger && h.most+h.spare > 0 && c.outcome != No && c.outcome != noEffect
}

// undisturbed reports whether, when c was called, nobody was known to have had the lock since h.
func (g *granter) undisturbed(h *jepsenHold, c *jepsenCall) bool {
	return h.overtaken == 0 || h.overtaken > g.table.row(c.row).call
}

// pass records that h had the lock, as the answer to c shows.
func (g *granter) pass(h *jepsenHold, c *jepsenCall) {
	r := g.table.row(c.row)
	last := g.latest[r.lock]
	if last != nil && last != h {
		last.overtaken = r.ret
	}
	g.latest[r.lock] = h
}

// join makes c a call of h's grant, and so of its client.
func (g *granter) join(c *jepsenCall, h *jepsenHold) {
	r := g.table.row(c.row)
	if h.user != c.process {
		g.guesses.add(guessThread, r.call)
	}
	g.origin[c.row], r.client, h.user = h.row, g.table.row(h.row).client, c.process
	if c.outcome == OK {
		h.until = max(h.until, r.until)
	}
}

func (g *granter) acquire(c *jepsenCall, s *seat) error {
	r, old := g.table.row(c.row), s.granted
	held := old.openTo(c) && old.most+old.spare > 0 && old.overtaken == 0
	switch {
	case c.outcome == No:
		return nil
	case c.outcome == Unknown:
		s.unknown = append(s.unknown, &jepsenHold{jepsenCall: c, user: c.process, most: 1})
		return nil
	case held && g.goesOn(c, old):
		return nil
	}
	g.grant(c, s)
	if held && g.nests && old.least == 0 && c.token == 0 {
		s.granted.spare = old.most + old.spare
	}
	if old == nil || old.least == 0 {
		return nil
	}
	lapsed := old.until != 0 && old.until <= r.ret
	if held && !lapsed && old.user == c.process {
		g.guesses.add(guessMutex, r.call)
		return nil
	}
	return g.stop(old, c, "it asked for the lock anew")
}

// goesOn makes c, a successful acquire by h's holder, a part of h, if the file
// gives reason to.
func (g *granter) goesOn(c *jepsenCall, h *jepsenHold) bool {
	r := g.table.row(c.row)
	fenced := c.token != 0 && h.token != 0
	if fenced && c.token != h.token || !fenced && (!g.nests || h.least == 0) || h.most == 0 {
		return false
	}
	g.join(c, h)
	if !g.nests && h.believed == 0 && h.least > 0 {
		g.guesses.add(guessRenewal, r.call)
		r.kind = g.table.id(string(Renew))
		return true
	}
	g.guesses.add(guessReentry, r.call)
	h.least, h.most, h.believed = h.least+1, h.most+1, h.believed+1
	return true
}

// grant makes c, which succeeded, the acquire of a new hold.
func (g *granter) grant(c *jepsenCall, s *seat) {
	r := g.table.row(c.row)
	last := g.latest[r.lock]
	// An unanswered re-entry may have kept the last hold alive, and its token with it.
	kept := g.nests && len(s.unknown) > 0 && s.granted != nil && s.granted.token == c.token && last.process.thread == c.process.thread
	if !kept {
		r.token = c.token
	}
	if r.token != 0 && c.tokenGuessed {
		g.guesses.add(guessToken, r.call)
	}
	s.granted = &jepsenHold{jepsenCall: c, user: c.process, least: 1, most: 1, believed: 1, until: r.until}
	g.pass(s.granted, c)
}

// holdFor returns the hold that c, a release or a renewal, is about, or nil. A
// success that the last grant cannot explain goes to an unanswered acquire.
func (g *granter) holdFor(c *jepsenCall, s *seat) *jepsenHold {
	h := s.granted
	live := h.openTo(c) && h.most+h.spare > 0 && (g.undisturbed(h, c) || c.outcome != OK)
	n := len(s.unknown)
	if !live && n > 0 && s.unknown[n-1].openTo(c) {
		return s.unknown[n-1]
	}
	if h.openTo(c) {
		return h
	}
	return nil
}

// use takes a release or a renewal.
func (g *granter) use(c *jepsenCall, s *seat) error {
	r, h := g.table.row(c.row), g.holdFor(c, s)
	r.dropped = c.outcome == noEffect
	if h != nil {
		g.join(c, h)
		g.count(c, h, s)
	}
	last := s.granted
	if c.kind != Release || last == nil {
		return nil
	}
	// A belief ends at the call of the outermost release, whatever comes of it.
	last.uneven = last.uneven || r.dropped || h != last
	if last.believed == 1 && last.uneven {
		return g.stop(last, c, "it had tried to release the lock")
	}
	last.believed = max(last.believed-1, 0)
	return nil
}

// count applies the outcome of c, a release or a renewal, to h.
func (g *granter) count(c *jepsenCall, h *jepsenHold, s *seat) {
	freed := c.kind == Release && (c.outcome == OK || c.outcome == Done)
	switch {
	case h != s.granted:
		r := g.table.row(c.row)
		// An answer can come after the next holder's.
		last := g.latest[r.lock]
		if c.outcome == OK && last != nil && last.least == 0 && g.table.row(last.row).ret < r.call {
			g.pass(h, c)
		}
		if freed {
			s.unknown = s.unknown[:len(s.unknown)-1]
		}
	case c.outcome == No:
		h.least, h.most, h.spare = 0, 0, 0
	case freed && h.most == 0 && h.spare > 0:
		h.spare--
		g.table.row(c.row).outcome = g.table.id(string(Done))
	case freed:
		h.least, h.most = max(h.least-1, 0), max(h.most-1, 0)
	case c.kind == Release && c.outcome == Unknown:
		h.least = max(h.least-1, 0)
	}
}

// stop ends the belief in h, if there is one, at the call of c.
func (g *granter) stop(h *jepsenHold, c *jepsenCall, reason string) error {
	if h.believed == 0 {
		return nil
	}
	h.believed = 0
	t, r := g.table, g.table.row(c.row)
	g.origin[t.count] = h.row
	op := Op{Client: t.names[t.row(h.row).client], Kind: Stop, Lock: t.names[r.lock], Call: r.call, Return: r.call, Text: reason}
	if r.dropped {
		op.Text, op.Error = "its release had failed", t.names[r.errMsg]
	}
	return t.add(int(r.line), &op)
}

// number names the grants 1, 2, 3 in the order of their first calls.
func (g *granter) number() {
	t, grants := g.table, 0
	fault := t.id(string(Fault))
	for i := range t.count {
		r := t.row(i)
		first, joined := g.origin[i]
		switch {
		case joined:
			r.grant = t.row(first).grant
		case r.kind != fault:
			grants++
			r.grant = t.fresh(strconv.Itoa(grants))
		}
	}
}
