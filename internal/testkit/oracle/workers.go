package oracle

import (
	"strconv"
	"time"

	"github.com/locksim/locksim/history"
)

var (
	nodeFaults = []string{
		history.FaultPause, history.FaultOverrun, history.FaultCrash, history.FaultSkew,
		history.FaultDelay, history.FaultReset, history.FaultPartition, history.FaultCancel, history.FaultReject,
	}
	serverFaults = []string{history.FaultJump, history.FaultCompact, history.FaultEvict, history.FaultStall, history.FaultRestart, history.FaultFailover}
)

// A crew is the workers of a history on the grid of [Tick], and the lock that they use.
type crew struct {
	*Dice
	ttl time.Duration
	// slow has calls that wait long, and few holds that overlap.
	slow                                         bool
	sessions, checked, renewed, shared, twoLocks bool
	// tries makes acquires answer at once, and often refuse.
	tries bool
	// favourite is the kind of most faults.
	favourite string
	workers   []history.Op
	// free is when each worker can make its next call.
	free map[string]time.Duration
}

// Tenures makes a valid history of holds that check, renew, and often overlap.
func (d *Dice) Tenures() history.History { return d.crew(false) }

// Handovers makes a valid history of calls that wait, fail and meet faults.
func (d *Dice) Handovers() history.History { return d.crew(true) }

func (d *Dice) crew(slow bool) history.History {
	for {
		d.ops = nil
		c := crew{
			Dice: d, ttl: pick[time.Duration](d, 1, 2, 2, 3, 6, 6) * time.Second, slow: slow, free: map[string]time.Duration{},
			sessions: d.oneIn(2), checked: !d.oneIn(3), renewed: !d.oneIn(4), shared: d.oneIn(4), twoLocks: d.oneIn(10),
			workers: []history.Op{{Client: "A"}, {Client: "B"}, {Client: "C"}},
		}
		c.favourite = pick(d, history.FaultPause, history.FaultDelay, history.FaultReset, history.FaultReset, history.FaultPartition, history.FaultPartition,
			history.FaultStall)
		if slow {
			c.favourite = pick(d, history.FaultCrash, history.FaultCrash, history.FaultCancel, history.FaultSkew, history.FaultPause, c.favourite)
			c.tries = d.oneIn(2)
			c.shared = c.shared || d.oneIn(3)
		}
		if slow && d.oneIn(6) {
			c.ttl = pick[time.Duration](d, 12, 28) * time.Second
		}
		if d.oneIn(4) {
			c.workers = []history.Op{{Client: "A1", Node: "A"}, {Client: "A2", Node: "A"}, {Client: "B"}}
		}
		c.work()
		h := history.History{Ops: d.ops}
		if h.Validate() == nil {
			return h
		}
	}
}

func (c *crew) work() {
	now := Tick + c.ticks(8)
	attempts := 2 + c.Intn(c.Grants-1)
	if c.tries {
		attempts++
	}
	for g := range attempts {
		start := len(c.ops)
		c.attempt(g, now)
		if c.oneIn(2 + 4*g) {
			calls := c.ops[start:]
			for range pick(c.Dice, 1, 1, 1, 2, 4) {
				c.fault(calls, calls[0])
			}
		}
		now = c.near(c.ops[start:]) + c.ticks(3)
		if !c.slow && c.oneIn(2) {
			now = c.ops[start].Call + c.ticks(12)
		}
		queues := c.tries && g == 0 && !c.oneIn(3)
		if queues {
			now = c.ops[start].Return
		} else if c.slow && !c.oneIn(4) {
			now = lastStamp(history.History{Ops: c.ops}) + pick(c.Dice, c.ticks(3), c.ticks(12), c.wait())
		}
	}
	for range pick(c.Dice, 0, 0, 0, 0, 1, 1, 2) {
		c.fault(c.ops, pick(c.Dice, c.workers...))
	}
	if c.sessions && c.oneIn(3) {
		c.expire(pick(c.Dice, c.workers...), c.near(c.ops))
	}
	for _, lock := range []string{"", "other"} {
		used := lock == "" || c.twoLocks
		if used && !c.oneIn(20) {
			at := lastStamp(history.History{Ops: c.ops}) + pick(c.Dice, 0, c.wait())
			c.ops = append(c.ops, history.Op{Kind: history.Probe, Lock: lock, Call: at, Return: at, Until: at + time.Minute, Outcome: history.OK})
		}
	}
}

func (c *crew) ticks(n int) time.Duration { return c.span(n) * Tick }

// wait is a time close to one of the bounds of handover.
func (c *crew) wait() time.Duration {
	patience := max(10*time.Second, c.ttl/2)
	return pick(c.Dice, 2*time.Second, 10*time.Second, patience, patience, patience+c.ttl, patience+c.ttl) + c.ticks(pick(c.Dice, 3, 8))
}

// near is a time at, or soon before or after, a stamp of one of ops.
func (c *crew) near(ops []history.Op) time.Duration {
	op := pick(c.Dice, ops...)
	at := op.Call
	if op.Return != history.Never && c.oneIn(2) {
		at = op.Return
	}
	return max(0, at+pick(c.Dice, 0, 0, c.ticks(4), -c.ticks(4), -c.ticks(12)))
}

// call adds op as its worker's next call. A check or a stop may share a stamp with the call before it.
func (c *crew) call(op history.Op, kind history.Kind, gap, length time.Duration, outcomes ...history.Outcome) history.Op {
	op.Kind, op.Outcome = kind, pick(c.Dice, outcomes...)
	op.Call = c.free[op.Client] + gap
	op.Return = op.Call + length
	c.free[op.Client] = op.Return + Tick
	if kind == history.Check || kind == history.Stop {
		op.Call, op.Return = op.Call-Tick, op.Return-Tick
	}
	if op.Outcome == history.Unknown && c.oneIn(4) {
		op.Return = history.Never
	}
	c.ops = append(c.ops, op)
	return op
}

// claim gives an acquire or a renewal its lease.
func (c *crew) claim(op history.Op) history.Op {
	if !c.sessions {
		op.TTL = c.ttl
	}
	if !c.sessions && c.oneIn(4) {
		op.Until = c.free[op.Client] + c.ttl
		if c.oneIn(2) {
			op.TTL = 0
		} else {
			op.Until += c.ticks(8)
		}
	}
	return op
}

func (c *crew) attempt(g int, now time.Duration) {
	const ok, no, unknown = history.OK, history.No, history.Unknown
	base := pick(c.Dice, c.workers...)
	for c.free[base.Client] > now && !c.oneIn(4) {
		base = pick(c.Dice, c.workers...)
	}
	base.Grant = strconv.Itoa(g)
	if c.twoLocks && c.oneIn(2) {
		base.Lock = "other"
	}
	c.free[base.Client] = max(c.free[base.Client], now)
	first := c.claim(base)
	first.Shared, first.Renewed = c.shared && !c.oneIn(3), c.renewed && !c.oneIn(8)
	if c.sessions {
		first.SessionTTL, first.Session = c.ttl, pick(c.Dice, "s", "s", "s", "t", "")
	}
	if c.oneIn(10) {
		first.TTL, first.SessionTTL = 2*first.TTL, 2*first.SessionTTL
	}
	length, outcomes := c.ticks(pick(c.Dice, 1, 3, 3, 10)), []history.Outcome{ok, ok, ok, ok, ok, ok, ok, ok, no, unknown}
	switch {
	case c.tries && g == 0:
		outcomes = []history.Outcome{ok, ok, ok, no, unknown, unknown}
	case c.tries:
		outcomes = []history.Outcome{ok, ok, no, no}
	case c.slow && g > 0:
		length, outcomes = pick(c.Dice, length, c.wait(), c.wait()), outcomes[4:]
	case c.slow:
		outcomes = outcomes[4:]
	case c.oneIn(5):
		length = c.ttl + c.ticks(8)
	}
	if c.oneIn(3) {
		first.Deadline = c.free[base.Client] + length + c.ticks(2)
	}
	switch {
	case c.call(first, history.Acquire, 0, length, outcomes...).Outcome == ok:
		c.hold(base)
	case c.oneIn(8):
		c.call(base, history.Release, 0, c.ticks(3), history.Done, no)
	}
}

func (c *crew) hold(base history.Op) {
	const ok, no, unknown, done = history.OK, history.No, history.Unknown, history.Done
	releases := 1
	steps := 1 + c.Intn(3)
	if c.slow {
		steps = pick(c.Dice, 0, 0, steps)
	}
	for range steps {
		gap := c.ticks(pick(c.Dice, 2, 6, 16))
		switch {
		case c.oneIn(8):
			if c.call(c.claim(base), history.Acquire, gap, c.ticks(2), ok, ok, ok, unknown, no).Outcome == ok {
				releases++
			}
		case c.checked && !c.oneIn(4):
			c.call(base, history.Check, gap, c.ticks(pick(c.Dice, 1, 1, 4)), ok, ok, ok, ok, ok, ok, no)
		default:
			c.call(c.claim(base), history.Renew, gap, c.ticks(pick(c.Dice, 2, 2, 12)), ok, ok, ok, ok, ok, no, unknown)
		}
	}
	if c.oneIn(4) {
		c.call(base, history.Stop, c.ticks(4), 0, ok)
	}
	releases += pick(c.Dice, 0, 0, 0, 0, 0, 0, -1, -1, -1, 1)
	for range releases {
		length := c.ticks(3)
		if c.slow && c.oneIn(8) {
			length = c.wait()
		}
		c.call(base, history.Release, c.ticks(4), length, ok, ok, done, done, done, unknown, no)
	}
	if c.checked && c.oneIn(6) {
		c.call(base, history.Check, c.ticks(16), 0, ok, no)
	}
}

// fault adds one near some of ops, on the node of worker or on a server.
func (c *crew) fault(ops []history.Op, worker history.Op) {
	f := history.Op{Kind: history.Fault, Outcome: history.OK, Fault: pick(c.Dice, serverFaults...), Call: c.near(ops)}
	if !c.oneIn(5) {
		f.Client, f.Fault = node(worker), pick(c.Dice, nodeFaults...)
		if !c.oneIn(3) {
			f.Fault = c.favourite
		}
	}
	if c.oneIn(12) {
		f.Fault = pick(c.Dice, "flood", history.FaultStall, history.FaultPartition)
	}
	f.Return = f.Call + c.ticks(pick(c.Dice, 1, 4, 12))
	if is(f, history.FaultCrash) {
		f.Return = pick(c.Dice, f.Call, f.Call, f.Return, history.Never)
	} else if c.oneIn(12) {
		f.Return = history.Never
	}
	if c.oneIn(6) && f.Return != history.Never {
		f.Return = max(0, ops[0].Call-c.ticks(3))
		f.Call = min(f.Call, f.Return)
	}
	c.ops = append(c.ops, f)
	if c.sessions && is(f, history.FaultCrash, history.FaultPartition) && !c.oneIn(3) {
		c.expire(worker, f.Call+c.ticks(8))
	}
}

func (c *crew) expire(worker history.Op, at time.Duration) {
	op := history.Op{Client: worker.Client, Node: worker.Node}
	op.Kind, op.Session, op.Outcome = history.Expire, pick(c.Dice, "s", "s", "s", "t", ""), history.OK
	op.Call, op.Return = at, at+c.ticks(4)
	if c.oneIn(6) {
		op.Outcome, op.Return = history.Unknown, pick(c.Dice, op.Return, history.Never)
	}
	c.ops = append(c.ops, op)
}
