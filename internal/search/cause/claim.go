package cause

import (
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// claimSlack allows for a server that rounds an expiry down to a whole millisecond.
const claimSlack = 2 * time.Millisecond

// falseClaim returns how the lock told h's client more than the server had done for it, if it did.
func (a *analysis) falseClaim(h *holds.Hold) *diagnosis {
	if len(a.strayWrites(h)) > 0 {
		return nil // the member that it spoke to had done all that the lock claimed
	}
	marks := a.marks(h)
	if len(marks) == 0 && a.Granted(h) {
		return a.grantWithoutMark(h)
	}
	fates := a.fates(h)
	if len(fates) == 0 || len(fates)*2 < len(marks) {
		return nil
	}
	// A hold on several servers lasts for as long as most of them have it.
	f := fates[min(len(marks)/2, len(fates)-1)]
	if f.at > a.horizon || f.isWrong() {
		return nil
	}
	for _, claim := range []func(*fate) *diagnosis{a.grantAfterEnd, a.renewalAfterEnd, a.bornExpired, a.shortExpiry} {
		d := claim(f)
		if d != nil {
			return d
		}
	}
	return nil
}

// grantWithoutMark tells of an acquire that succeeded, and left nothing on any server.
func (a *analysis) grantWithoutMark(h *holds.Hold) *diagnosis {
	op := a.acquire(h)
	i := a.mainRequest(h.Acquire)
	skew := a.wrongClock(i)
	if skew != none && len(a.changed[h.Acquire]) == 0 && isCommand(a.message(i)) && a.placeIsEmpty(i) {
		d := a.blameCall(WrongExpiry, h.Acquire, i)
		d.say("%s, and left nothing on the server: the expiry that it asked for was past already", a.landing(i))
		a.blameClock(d, skew)
		return d
	}
	d := a.blameCall(FalseGrant, h.Acquire, i)
	d.at = op.Return
	if i == none {
		d.say("%s's acquire reported success at %s, and had sent the server nothing", op.Client, seconds(op.Return))
		return d
	}
	d.say("%s's acquire reported success at %s, when the server had nothing of %s's. Its last word to the server was %s",
		op.Client, seconds(op.Return), op.Client, a.exchange(i))
	if a.rejectOf(i) != none {
		d.say("The server had rejected that request, and the lock took the error for a success")
	}
	d.trial.Without = a.faultsOn(holds.Node(op), op.Call, op.Return)
	return d
}

// placeIsEmpty reports whether nothing that a request names was on its server just after it.
func (a *analysis) placeIsEmpty(i int) bool {
	m := a.message(i)
	return !slices.ContainsFunc(a.lives, func(life trace.Life) bool {
		c := life.At(m.Arrived)
		return c != nil && a.server(c) == m.Server && m.Names(&c.Entry)
	})
}

// grantAfterEnd tells of a waiter that went on to be granted the lock after its place had gone.
func (a *analysis) grantAfterEnd(f *fate) *diagnosis {
	op := a.acquire(f.hold)
	last := a.lastRequest(f.hold.Acquire, func(m *trace.Message) bool { return m.Kind != trace.Heartbeat && !m.Lost() })
	if !a.Granted(f.hold) || last == none || holds.Claim(op) <= op.Return || f.how != ranOut || f.at >= op.Return {
		return nil
	}
	heard := a.message(last).Arrived > f.at || slices.ContainsFunc(a.trace.Messages, func(m trace.Message) bool {
		return m.Kind == trace.Notification && m.Node == holds.Node(op) && m.Sent > f.at && m.Arrived <= op.Return
	})
	if !heard || f.mark.entry().Session == "" {
		return nil
	}
	d := a.blameCall(FalseGrant, f.hold.Acquire, last)
	d.at = op.Return
	d.say("%s's %s, while it was still waiting", op.Client, a.ended(f))
	d.say("Its acquire never looked for it again, and reported success at %s, after %s", seconds(op.Return), a.exchange(last))
	d.show(f.mark.request)
	d.showChanges(f.mark.change(), f.end)
	d.trial = a.inTime(op, f)
	return d
}

// renewalAfterEnd tells of a renewal that was sent for an entry that had gone, and passed for a success.
func (a *analysis) renewalAfterEnd(f *fate) *diagnosis {
	i := firstOf(a.acceptedRenewal(f), a.effectiveRenewal(f))
	if i == none {
		return nil
	}
	d := a.blame(BlindRenewal, i)
	d.say("%s's %s", a.acquire(f.hold).Client, a.ended(f))
	d.show(f.mark.request)
	d.showChanges(f.end)
	changed := a.changeBy(i)
	switch {
	case changed == nil:
		d.say("%s and changed nothing, yet the lock took its answer for a success: %s", a.landing(i), a.exchange(i))
	case changed.Step == trace.Created:
		d.say("%s and made the %s afresh, so the lock reported a renewal of a hold that had ended", a.landing(i), a.entryOn(changed))
	default:
		d.say("%s and renewed the %s, which was another's by then", a.landing(i), a.entryOn(changed))
		word := a.sharedWord(i, &changed.Entry)
		if word != "" && a.previous(changed).Entry.Value == changed.Entry.Value {
			d.blameOwner()
			d.say("Both go by the owner's value %s, so the server cannot tell them apart", word)
		}
	}
	d.showChanges(changed)
	d.trial.Withhold = []trace.Ref{a.message(i).Ref()}
	return d
}

// acceptedRenewal returns the request of the first renewal or re-entry that succeeded, although it came after f, or none.
func (a *analysis) acceptedRenewal(f *fate) int {
	for _, op := range f.hold.Later {
		renews := a.Ops[op].Kind == history.Renew || a.Ops[op].Kind == history.Acquire
		i := a.mainRequest(op)
		if renews && a.Ops[op].Outcome == history.OK && i != none && a.message(i).Arrived > f.at && a.Ops[op].Call <= a.horizon {
			return i
		}
	}
	return none
}

// effectiveRenewal returns the first background request of f's holder that wrote to its mark's place after f, or none.
func (a *analysis) effectiveRenewal(f *fate) int {
	for n := range a.trace.Changes {
		c := &a.trace.Changes[n]
		m := a.author(c)
		during := c.At > f.at && c.At <= min(a.horizon, a.ReleasedAt(f.hold))
		if during && m != nil && c.Step != trace.Removed && placeOf(c) == placeOf(f.end) && m.Call == trace.Background && isOf(m, a.acquire(f.hold)) {
			return c.By
		}
	}
	return none
}

// changeBy returns the first change that request i made to an entry that looks like a lock, or nil.
func (a *analysis) changeBy(i int) *trace.Change {
	for n := range a.trace.Changes {
		c := &a.trace.Changes[n]
		if c.By == i && !c.Entry.Transaction && a.tiers[placeOf(c)] > counter {
			return c
		}
	}
	return nil
}

// previous returns the change before c in its entry's life, or c if it has none.
func (a *analysis) previous(c *trace.Change) *trace.Change {
	for _, life := range a.lives {
		n := slices.Index(life, c)
		if n > 0 {
			return life[n-1]
		}
	}
	return c
}

// bornExpired tells of a request that waited on the server for longer than the lease that it then wrote.
func (a *analysis) bornExpired(f *fate) *diagnosis {
	request := a.message(f.mark.request)
	if f.how != ranOut || f.renewal != f.mark.change() || f.at >= f.renewal.At || request.Delayed() {
		return nil
	}
	d := a.blameCall(WrongExpiry, f.hold.Acquire, f.mark.request)
	d.say("%s, and waited there until %s", a.landing(f.mark.request), seconds(f.renewal.At))
	d.say("The lease that it wrote counted from its start, so it was over already, and the %s was taken at %s", a.entryOn(f.end), seconds(f.end.At))
	d.remedy = remedyLeaseStart
	d.show(f.end.By)
	d.showChanges(f.renewal, f.end)
	for _, i := range a.Faults {
		if a.Ops[i].Call <= f.at && f.at <= a.Ops[i].Return {
			d.trial.Shorten, d.trial.Before = append(d.trial.Shorten, i), f.at
		}
	}
	return d
}

// shortExpiry tells of an entry that expired before the lease that its holder had been promised.
func (a *analysis) shortExpiry(f *fate) *diagnosis {
	promisedAt, renewal := max(f.at, a.HeldBy(f.hold)), a.author(f.renewal)
	// The answer to the last renewal that the server took may have come only after the entry had expired.
	if renewal != nil && renewal.Call == trace.Renew && a.Ops[renewal.Op].Return <= a.horizon {
		promisedAt = max(promisedAt, a.Ops[renewal.Op].Return)
	}
	lease := a.LeaseAt(f.hold, promisedAt)
	if f.how != ranOut || lease.Until == history.Never || lease.Until <= f.at+claimSlack {
		return nil
	}
	i := a.mainRequest(lease.ClaimedBy)
	if renewal != nil && renewal.Sent+time.Microsecond >= a.Ops[lease.ClaimedBy].Call {
		i = f.renewal.By
	}
	op := a.acquire(f.hold)
	d := a.blameCall(WrongExpiry, lease.ClaimedBy, i)
	d.at = f.at
	d.say("%s was promised a lease until %s, but its %s", op.Client, seconds(lease.Until), a.ended(f))
	if i != none {
		d.say("The request that should have kept it was %s, which arrived at %s", a.exchange(i), seconds(a.message(i).Arrived))
	}
	d.showChanges(f.renewal, f.end)
	a.showSuccessors(d, f)
	skew, step := a.wrongClock(i), a.skewDuring(lease.ClaimedBy)
	switch {
	case skew != none:
		a.blameClock(d, skew)
	case step != none:
		a.blameClock(d, step)
		d.remedy = remedyMonotonic
	default:
		d.trial.Without = a.faultsOn(holds.Node(op), a.Ops[lease.ClaimedBy].Call, a.Ops[lease.ClaimedBy].Return)
	}
	return d
}
