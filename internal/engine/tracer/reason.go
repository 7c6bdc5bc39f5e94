package tracer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/trace"
)

// A ledger is one server's requests, from which it works out what made each change.
type ledger struct {
	messages []trace.Message
	packets  []*packet // one for each message
	faults   []history.Op
	members  []string // of its topology
	// upcoming has the requests and the closes that reached the server, by arrival, and
	// arrived those that had by the step in hand.
	upcoming, arrived []int
	// seenAt has the time of each entry's latest step.
	seenAt map[trace.Identity]time.Duration
}

// addState adds the servers' lanes to a trace, and their changes with the reason for each.
func (t *Tracer) addState(out *trace.Trace, packets []*packet, ops []history.Op) {
	for _, s := range t.servers {
		for _, l := range s.lanes {
			book := newLedger(s, out.Messages, packets, ops)
			for _, st := range l.steps {
				st.Lane = len(out.Lanes)
				out.Changes = append(out.Changes, book.explain(st))
			}
			out.Lanes = append(out.Lanes, l.Lane)
		}
	}
	slices.SortStableFunc(out.Changes, func(a, b trace.Change) int { return cmp.Compare(a.At, b.At) })
}

func newLedger(s *server, messages []trace.Message, packets []*packet, ops []history.Op) *ledger {
	book := &ledger{messages: messages, packets: packets, members: s.Members, seenAt: map[trace.Identity]time.Duration{}}
	for i, m := range messages {
		if packets[i].server == s && !m.Reply && !m.Lost() {
			book.upcoming = append(book.upcoming, i)
		}
	}
	slices.SortStableFunc(book.upcoming, func(i, j int) int { return cmp.Compare(messages[i].Arrived, messages[j].Arrived) })
	for _, op := range ops {
		if Strikes(&op, s.name) {
			book.faults = append(book.faults, op)
		}
	}
	return book
}

// Strikes reports whether an operation is a fault of the named server. Only its text says which.
func Strikes(op *history.Op, server string) bool {
	names := strings.HasPrefix(op.Text, server+" ") || strings.HasPrefix(op.Text, server+"'")
	return op.Kind == history.Fault && op.Client == "" && names
}

// explain returns a step's change with its reason. It must be given the steps in order.
func (book *ledger) explain(st step) trace.Change {
	for len(book.upcoming) > 0 && book.messages[book.upcoming[0]].Arrived <= st.seenAt {
		book.arrived, book.upcoming = append(book.arrived, book.upcoming[0]), book.upcoming[1:]
	}
	c := st.Change
	lastSeen := book.seenAt[c.Entry.Identity()]
	book.seenAt[c.Entry.Identity()] = st.seenAt
	if c.Why != "" {
		return c
	}
	removed := c.Step == trace.Removed
	expired := removed && c.Entry.Expires != 0 && c.Entry.Expires <= st.seenAt
	by := book.author(st)
	// An entry that is overdue is looked for before the requests of that instant are delivered.
	justAsked := by != trace.None && st.arrived != nil && book.messages[by].Arrived == st.seenAt
	askedDirectly := st.named != "" && (justAsked || by != trace.None && st.isPrimary)
	fault := book.faultAt(st.seenAt)
	inTopology := len(book.members) > 0
	if st.tookOver && (fault == "" || inTopology) {
		fault = trace.ByFailover // as when a leader stalls
	}
	switch {
	case fault == trace.ByJump && by == trace.None:
		c.Why = fault
	case expired && !justAsked:
		c.Why = trace.ByExpiry
		// A server that sweeps now and then takes writes to an entry that is overdue. Its end cannot be dated before them.
		if lastSeen <= c.Entry.Expires {
			c.At = c.Entry.Expires
		}
	case removed && book.isEviction(st.seenAt) && st.decides:
		c.Why = trace.ByEviction
	case inTopology && st.tookOver:
		c.Why = trace.ByFailover
	case !st.decides && !askedDirectly:
		c.Why = cmp.Or(book.restartAt(st.seenAt), trace.ByReplication)
	case by != trace.None:
		c.Why, c.By = trace.ByRequest, by
	case removed && c.Entry.Session != "" && fault != trace.ByRestart:
		c.Why, c.By = trace.BySessionEnd, book.closeOf(st)
	default:
		c.Why = cmp.Or(fault, trace.ByServer)
	}
	return c
}

// faultAt returns the server's own fault that was in force at a given time, if it can change its state.
func (book *ledger) faultAt(at time.Duration) trace.Why {
	whys := map[string]trace.Why{
		history.FaultRestart: trace.ByRestart, history.FaultFailover: trace.ByFailover, history.FaultJump: trace.ByJump,
	}
	for _, op := range book.faults {
		if inForce(op, at) && whys[op.Fault] != "" {
			return whys[op.Fault]
		}
	}
	return ""
}

// isEviction reports whether the server's memory was filled at a given time.
func (book *ledger) isEviction(at time.Duration) bool {
	return slices.ContainsFunc(book.faults, func(op history.Op) bool { return op.Fault == history.FaultEvict && inForce(op, at) })
}

func inForce(fault history.Op, at time.Duration) bool {
	return fault.Call-time.Microsecond <= at && at <= fault.Return
}

func (book *ledger) restartAt(at time.Duration) trace.Why {
	if book.faultAt(at) == trace.ByRestart {
		return trace.ByRestart
	}
	return ""
}

// lookBack bounds the requests that may have made a change. One can wait for a long
// time, on a row or a lock, and meanwhile the others go on.
const lookBack = 5000

// author returns the request that made a step's change, or trace.None. It is one that the server
// was working on: for choice one that names the entry, then the one that had just arrived, then the latest.
func (book *ledger) author(st step) int {
	e := &st.Entry
	best, bestScore := trace.None, 0
	for _, i := range slices.Backward(book.arrived[max(0, len(book.arrived)-lookBack):]) {
		m := &book.messages[i]
		onItsConn := m.Node == e.Node && m.Conn == e.Conn
		toAnotherMember := st.named != "" && m.Member != st.named
		elsewhere := e.Conn != 0 && !onItsConn || toAnotherMember
		if m.Kind == trace.Close && onItsConn && st.Step == trace.Removed {
			return trace.None
		}
		answered := m.Pair != trace.None && book.messages[m.Pair].Sent < st.seenAt && !book.messages[m.Pair].TimedOut
		if elsewhere || answered || !mayChange(m, st) || book.disowns(m, st) {
			continue
		}
		statement := book.statementOf(i, e)
		score := 0
		if book.messages[statement].Names(e) {
			score += 4
		}
		if book.packets[i].Message == st.arrived {
			score += 2
		}
		if e.Conn != 0 || m.Kind == trace.Commit {
			score++
		}
		// A request that is never answered may have been dropped, so it counts only while it is fresh.
		forgotten := m.Pair == trace.None && !m.Waits && st.seenAt-m.Arrived > time.Second && e.Conn == 0
		if score > bestScore && !forgotten {
			best, bestScore = statement, score
		}
	}
	return best
}

// mayChange reports whether a request is of a kind that can make a step's change.
func mayChange(m *trace.Message, st step) bool {
	if m.Verb == "ROLLBACK" && st.Entry.Conn == 0 {
		return false
	}
	switch m.Kind {
	case trace.Command, trace.Commit, trace.Unreadable:
		impossible := m.OnlyPuts && st.Step == trace.Removed
		return !st.retimed && !impossible
	case trace.Heartbeat:
		return st.Step == trace.Updated
	}
	return m.Kind != trace.Close && st.Entry.Conn != 0 // even a prepare can take a lock
}

// disowns reports whether a request's answer shows that it wrote nothing, or at another time than a step's change.
func (book *ledger) disowns(m *trace.Message, st step) bool {
	if m.Pair == trace.None {
		return false
	}
	revision := book.messages[m.Pair].Revision
	within := st.after < revision && revision <= st.by
	return revision != 0 && !within
}

// statementOf returns request i or, if that commits a transaction, the command in it that changed e.
func (book *ledger) statementOf(i int, e *trace.Entry) int {
	commit := &book.messages[i]
	if commit.Kind != trace.Commit || e.Transaction {
		return i
	}
	last := i
	for j := i - 1; j >= max(0, i-lookBack); j-- {
		m := &book.messages[j]
		switch {
		case !m.SameConn(commit):
		case m.Kind == trace.Commit:
			return last
		case m.Kind == trace.Command && m.Names(e) && m.Verb != "SELECT": // which only locks a row
			return j
		case m.Kind == trace.Command && last == i:
			last = j
		}
	}
	return last
}

// closeOf returns the end of a connection that a step came of, or trace.None.
func (book *ledger) closeOf(st step) int {
	for _, i := range slices.Backward(book.arrived[max(0, len(book.arrived)-lookBack):]) {
		if book.packets[i].Message == st.arrived && book.messages[i].Kind == trace.Close {
			return i
		}
	}
	return trace.None
}
