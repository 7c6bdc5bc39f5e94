package oracle

import (
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
)

// Shifts makes a long history that keeps notice, retention and handover. Fifty clients take turns at
// a session lock that renews itself. Now and then one meets a fault, and a call never returns.
func Shifts(ops int) history.History {
	const (
		s      = time.Second
		length = 4 * s
	)
	var h history.History
	now := time.Duration(0)
	for n := 0; len(h.Ops) < ops; n++ {
		hold := history.Op{Client: "c" + strconv.Itoa(n%50), Grant: strconv.Itoa(n), Outcome: history.OK}
		acquire := stamped(hold, history.Acquire, now, now+Tick)
		acquire.Renewed, acquire.SessionTTL, acquire.Session = true, 2*s, hold.Grant
		expire := stamped(history.Op{Client: hold.Client, Session: hold.Grant, Outcome: history.OK}, history.Expire, now+length, now+length)
		h.Ops = append(h.Ops, acquire, stamped(hold, history.Check, now+s, now+s), stamped(hold, history.Check, now+3*s, now+3*s),
			stamped(hold, history.Release, now+3*s, now+3*s+Tick))
		if n%50 == n/50%50 {
			kind := pick(Seeded(uint64(n), 0, false), history.FaultPause, history.FaultDelay, history.FaultReset, history.FaultCancel)
			fault := stamped(history.Op{Client: hold.Client, Fault: kind}, history.Fault, now+s, now+2*s)
			hung := history.Op{Client: "hung", Grant: "hung" + hold.Grant, Outcome: history.Unknown}
			h.Ops = append(h.Ops, fault, expire, stamped(hung, history.Acquire, now, history.Never))
		}
		now += length
	}
	h.Ops = append(h.Ops, history.Op{Kind: history.Probe, Call: now, Return: now, Until: now + time.Minute, Outcome: history.OK})
	return h
}

// SpoilShifts breaks all three properties at the end of a history from Shifts. A healthy holder
// loses the lock to an intruder and is not told, and then nobody gets the lock for a week.
func SpoilShifts(h history.History) history.History {
	const s = time.Second
	now := lastStamp(h)
	victim := history.Op{Client: "victim", Grant: "v", Outcome: history.OK}
	intruder := history.Op{Client: "intruder", Grant: "x", Outcome: history.OK}
	acquire := stamped(victim, history.Acquire, now, now)
	acquire.Renewed, acquire.SessionTTL = true, 2*s
	week := now + 7*24*time.Hour
	h.Ops = append(h.Ops, acquire, stamped(intruder, history.Acquire, now+s, now+s), stamped(intruder, history.Release, now+2*s, now+2*s),
		stamped(victim, history.Check, now+9*s, now+9*s), stamped(victim, history.Release, now+9*s, week))
	return h
}

func stamped(op history.Op, kind history.Kind, call, ret time.Duration) history.Op {
	op.Kind, op.Call, op.Return = kind, call, ret
	return op
}
