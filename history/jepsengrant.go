package history

import "strconv"

// A grantAssigner works out the grants, which Jepsen does not record, from what each
// thread was told. It takes the calls in the order of their completion, and follows
// the rules of docs/jepsen-histories.md.
type grantAssigner struct {
	table       *table
	assumptions *assumptions
	// reentrant says that the file shows a lock that counts its holder's entries.
	reentrant bool
	threads   map[threadLock]*threadHolds
	// latest has, for each lock, the last hold that is known to have had it.
	latest map[stringID]*jepsenHold
	// acquireOf has, by the index of each row that is part of an earlier acquire's hold, that acquire.
	acquireOf map[int]*jepsenCall
}

// assignGrants gives every call its grant. It adds a Stop where a client's belief
// ends with no release to show it, and drops the calls that did nothing.
func (j *jepsenReader) assignGrants() error {
	g := grantAssigner{
		table:       j.table,
		assumptions: &j.assumptions,
		reentrant:   showsNesting(j.calls),
		threads:     map[threadLock]*threadHolds{},
		latest:      map[stringID]*jepsenHold{},
		acquireOf:   map[int]*jepsenCall{},
	}
	for _, c := range j.calls {
		if err := g.add(c); err != nil {
			return atLine(int(c.row.line), err)
		}
	}
	g.numberGrants()
	return nil
}

func (g *grantAssigner) add(c *jepsenCall) error {
	holds := g.threads[c.threadLock()]
	if holds == nil {
		holds = &threadHolds{}
		g.threads[c.threadLock()] = holds
	}
	switch {
	case c.kind != Acquire:
		return g.addReleaseOrRenewal(c, holds)
	case c.outcome == OK:
		return g.addGrant(c, holds)
	case c.outcome == Unknown:
		holds.unknown = append(holds.unknown, &jepsenHold{acquire: c, user: c.process, maxDepth: 1})
	}
	return nil
}

// addGrant takes c, a successful acquire. It goes on with the thread's hold, or starts a new one.
func (g *grantAssigner) addGrant(c *jepsenCall, holds *threadHolds) error {
	old := holds.granted
	held := old.usableBy(c) && old.mayBeHeld() && old.supersededAt == 0
	if held && g.continues(c, old) {
		g.continueHold(c, old)
		return nil
	}
	g.startHold(c, holds)
	if held && g.reentrant && old.minDepth == 0 && c.token == 0 {
		holds.granted.carriedDepth = old.maxDepth + old.carriedDepth
	}
	if old == nil || old.minDepth == 0 {
		return nil
	}
	lapsed := old.until != 0 && old.until <= c.row.ret
	if held && !lapsed && old.user == c.process {
		g.assumptions.add(assumeMutex, c.row.call)
		return nil
	}
	return g.stop(old, c, "it asked for the lock anew")
}

// continues reports whether c, a successful acquire by h's holder, is a part of h.
// Tokens decide that. Without them, the lock must be re-entrant and certainly held.
func (g *grantAssigner) continues(c *jepsenCall, h *jepsenHold) bool {
	if h.maxDepth == 0 {
		return false
	}
	if c.token != 0 && h.acquire.token != 0 {
		return c.token == h.acquire.token
	}
	return g.reentrant && h.minDepth > 0
}

// continueHold makes c, a successful acquire, a re-entry of h. It is a renewal
// instead if the lock is not re-entrant, and the client's release of h did nothing:
//
//	0 acquire ok {:fence 3}   0 release fail :quorum   0 acquire ok {:fence 3}
func (g *grantAssigner) continueHold(c *jepsenCall, h *jepsenHold) {
	g.join(c, h)
	if !g.reentrant && h.believedDepth == 0 && h.minDepth > 0 {
		g.assumptions.add(assumeRenewal, c.row.call)
		c.row.kind = g.table.intern(string(Renew))
		return
	}
	g.assumptions.add(assumeReentry, c.row.call)
	h.minDepth.enter()
	h.maxDepth.enter()
	h.believedDepth.enter()
}

// startHold makes c, a successful acquire, the start of a new hold.
func (g *grantAssigner) startHold(c *jepsenCall, holds *threadHolds) {
	if !g.mayKeepToken(c, holds) {
		c.row.token = c.token
	}
	if c.row.token != 0 && c.tokenAssumed {
		g.assumptions.add(assumeToken, c.row.call)
	}
	holds.granted = &jepsenHold{acquire: c, user: c.process, minDepth: 1, maxDepth: 1, believedDepth: 1, until: c.row.until}
	g.observeHolder(holds.granted, c)
}

// mayKeepToken reports whether c, a successful acquire, may rightly have the token of
// its thread's last hold, because an unanswered re-entry kept that hold alive. The
// token is then left out of the history, where it would look like one that did not rise.
func (g *grantAssigner) mayKeepToken(c *jepsenCall, holds *threadHolds) bool {
	if !g.reentrant || len(holds.unknown) == 0 || holds.granted == nil {
		return false
	}
	lastHolder := g.latest[c.row.lock].acquire.process.thread
	return holds.granted.acquire.token == c.token && lastHolder == c.process.thread
}

// addReleaseOrRenewal takes c, a release or a renewal with any outcome.
func (g *grantAssigner) addReleaseOrRenewal(c *jepsenCall, holds *threadHolds) error {
	c.row.dropped = c.outcome == noEffect
	granted := holds.granted
	h := holds.holdFor(c)
	if h != nil {
		g.join(c, h)
		if h == granted {
			g.applyToGranted(c, h)
		} else {
			g.applyToUnknown(c, h, holds)
		}
	}
	if c.kind != Release || granted == nil {
		return nil
	}
	// A belief ends at the call of the outermost release, whatever comes of it.
	if c.row.dropped || h != granted {
		granted.releaseMissing = true
	}
	if granted.believedDepth == 1 && granted.releaseMissing {
		return g.stop(granted, c, "it had tried to release the lock")
	}
	granted.believedDepth.leave()
	return nil
}

// released reports whether c is a release that the lock accepted.
func (c *jepsenCall) released() bool {
	accepted := c.outcome == OK || c.outcome == Done
	return c.kind == Release && accepted
}

// applyToGranted applies the outcome of c, a release or a renewal, to h, whose acquire succeeded.
func (g *grantAssigner) applyToGranted(c *jepsenCall, h *jepsenHold) {
	switch {
	case c.outcome == No:
		h.minDepth, h.maxDepth, h.carriedDepth = 0, 0, 0
	case c.released() && h.maxDepth == 0 && h.carriedDepth > 0:
		// It released an entry of the earlier hold, so it does not show that h was held.
		h.carriedDepth.leave()
		c.row.outcome = g.table.intern(string(Done))
	case c.released():
		h.minDepth.leave()
		h.maxDepth.leave()
	case c.kind == Release && c.outcome == Unknown:
		h.minDepth.leave()
	}
}

// applyToUnknown applies the outcome of c, a release or a renewal, to h, the last of holds.unknown.
func (g *grantAssigner) applyToUnknown(c *jepsenCall, h *jepsenHold, holds *threadHolds) {
	// A success shows that h had the lock, but its answer can come after the next
	// holder's. So h follows the latest hold only if that began before c, and may be over.
	latest := g.latest[c.row.lock]
	followsLatest := latest != nil && latest.minDepth == 0 && latest.acquire.row.ret < c.row.call
	if c.outcome == OK && followsLatest {
		g.observeHolder(h, c)
	}
	if c.released() {
		holds.unknown = holds.unknown[:len(holds.unknown)-1]
	}
}

// observeHolder records that h had the lock, as the answer to c shows.
func (g *grantAssigner) observeHolder(h *jepsenHold, c *jepsenCall) {
	latest := g.latest[c.row.lock]
	if latest != nil && latest != h {
		latest.supersededAt = c.row.ret
	}
	g.latest[c.row.lock] = h
}

// join makes c a call of h's grant, and so of h's client.
func (g *grantAssigner) join(c *jepsenCall, h *jepsenHold) {
	if h.user != c.process {
		g.assumptions.add(assumeThread, c.row.call)
	}
	h.user = c.process
	g.acquireOf[c.index] = h.acquire
	c.row.client = h.acquire.row.client
	if c.outcome == OK {
		h.until = max(h.until, c.row.until)
	}
}

// stop adds a Stop that ends the belief in h, if there is one, at the call of c.
func (g *grantAssigner) stop(h *jepsenHold, c *jepsenCall, reason string) error {
	if h.believedDepth == 0 {
		return nil
	}
	h.believedDepth = 0
	t := g.table
	op := Op{
		Client: t.strings[h.acquire.row.client], Kind: Stop, Lock: t.strings[c.row.lock],
		Call: c.row.call, Return: c.row.call, Text: reason,
	}
	if c.row.dropped {
		op.Text, op.Error = "its release had failed", t.strings[c.row.errorText]
	}
	g.acquireOf[t.count] = h.acquire
	return t.add(int(c.row.line), &op)
}

// numberGrants names the grants 1, 2, 3 in the order of their first calls.
func (g *grantAssigner) numberGrants() {
	t := g.table
	fault := t.intern(string(Fault))
	grants := 0
	for i := range t.count {
		r := t.row(i)
		acquire, joined := g.acquireOf[i]
		switch {
		case joined:
			r.grant = acquire.row.grant
		case r.kind != fault:
			grants++
			r.grant = t.store(strconv.Itoa(grants))
		}
	}
}
