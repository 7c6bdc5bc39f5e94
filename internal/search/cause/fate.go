package cause

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// A fate is what became of one of a hold's marks, other than its own release.
type fate struct {
	hold *holds.Hold
	mark mark
	// end is the change after which the entry no longer stood for the hold, and at is when that was so.
	end *trace.Change
	at  time.Duration
	how ending
	// renewal is the holder's own last change before it.
	renewal *trace.Change
}

// An ending is a way in which a mark ends.
type ending int

const (
	ranOut      ending = iota // its time was up, or its session over
	forgot                    // the server lost it in a restart or a failover, or evicted it
	jumpedOver                // the server's clock jumped past its expiry
	deleted                   // a request removed it, or marked it free
	replaced                  // an acquire made it another's
	renewedAway               // another's renewal changed it
)

// isForgetting reports whether a change came of the server's losing what it had.
func isForgetting(c *trace.Change) bool { return forgettings[c.Why] != "" }

// isWrong reports whether a request ended the hold that had no right to.
func (f *fate) isWrong() bool { return f.how >= deleted }

// fates returns the fate of each of h's marks that has one, the earliest first.
func (a *analysis) fates(h *holds.Hold) (fates []*fate) {
	for _, m := range a.marks(h) {
		f := a.fateOf(h, m)
		if f != nil {
			fates = append(fates, f)
		}
	}
	slices.SortStableFunc(fates, func(x, y *fate) int { return cmp.Compare(x.at, y.at) })
	return fates
}

// fateOf returns nil if the mark lasted until its hold's release removed it, or for ever.
func (a *analysis) fateOf(h *holds.Hold, m mark) *fate {
	f := &fate{hold: h, mark: m, renewal: m.change()}
	for n := m.since + 1; n < len(m.life); n++ {
		before, c := m.life[n-1], m.life[n]
		f.end, f.at = c, c.At
		request := a.author(c)
		removed := c.Step == trace.Removed
		switch {
		case isForgetting(c):
			if removed || c.Entry.Value != before.Entry.Value {
				f.how = forgot
				return f
			}
		case request == nil && removed:
			f.how = a.lapseOrJump(f)
			return f
		case request == nil:
		case a.isOwn(request, h, m):
			frees := removed || request.Call == trace.Release
			if frees && request.Sent+time.Microsecond >= a.ReleasedAt(h) {
				return nil
			}
			if removed {
				f.how = deleted
				return f
			}
			f.renewal = c
		case a.harms(h, request, before, c):
			a.classify(f, request)
			return f
		}
	}
	return nil
}

// isOwn reports whether a request is the holder's own, and no leftover of an earlier try or hold.
func (a *analysis) isOwn(request *trace.Message, h *holds.Hold, m mark) bool {
	return isOf(request, a.acquire(h)) && request.Sent >= a.message(m.request).Sent
}

// harms reports whether another's change to an entry took it from h.
func (a *analysis) harms(h *holds.Hold, request *trace.Message, before, c *trace.Change) bool {
	if c.Step == trace.Removed {
		return true
	}
	rival := request.Op != none && request.Call != trace.Background
	if rival && a.Shared(h) && a.Ops[request.Op].Kind != history.Acquire {
		return false // readers may keep their counts in one entry
	}
	if rival && request.Call == trace.Acquire {
		op := &a.Ops[request.Op]
		sharing := a.Shared(h) && op.Shared
		queuing := op.Outcome != history.OK && keepsWords(before.Entry.Value, c.Entry.Value)
		if sharing || queuing {
			return false // a reader or a waiter may add itself to the entry
		}
	}
	shortened := c.Entry.Expires != 0 && c.Entry.Expires < before.Entry.Expires
	return shortened || c.Entry.Value != before.Entry.Value || c.Entry.Session != before.Entry.Session
}

// classify sets how another's request ended a mark. An entry that the server does not expire, such as
// a row, is taken by whoever finds its time up, and that is no wrong.
func (a *analysis) classify(f *fate, request *trace.Message) {
	e, ttl := &f.renewal.Entry, holds.TTL(a.acquire(f.hold))
	timedByClients := e.Expires == 0 && e.Session == "" && request.Call == trace.Acquire && !isOf(request, a.acquire(f.hold))
	due := a.renewedAt(f) + ttl
	switch {
	case timedByClients && f.at >= due-time.Millisecond:
		f.how, f.at = ranOut, min(due, f.at)
	case timedByClients && a.fault("", f.renewal.At, f.at, history.FaultJump) != none:
		f.how = jumpedOver
	case f.end.Step == trace.Removed || request.Call == trace.Release:
		f.how = deleted
	case request.Call == trace.Acquire:
		f.how = replaced
	default:
		f.how = renewedAway
	}
}

// renewedAt is the earliest time from which the holder's last change to its mark can count.
func (a *analysis) renewedAt(f *fate) time.Duration {
	request := a.author(f.renewal)
	if request == nil {
		return f.renewal.At
	}
	return request.Sent
}

// lapseOrJump tells an expiry that came when it was due from one that a jump of the server's clock brought on.
func (a *analysis) lapseOrJump(f *fate) ending {
	since := slices.Index(f.mark.life, f.renewal)
	jumped := slices.ContainsFunc(f.mark.life[since:], func(c *trace.Change) bool { return c.Why == trace.ByJump })
	if jumped && f.at < f.renewal.Entry.Expires {
		return jumpedOver
	}
	return ranOut
}
