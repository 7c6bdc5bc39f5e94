package cause

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/holds"
	"github.com/locksim/locksim/internal/trace"
)

// An analysis is the search for the cause of one break. Its ints are indices into
// the history's operations or the trace's messages, and none is -1.
type analysis struct {
	*holds.Lock
	trace   *trace.Trace
	hung    engine.Hangs
	finding checker.Finding
	// horizon is the time by which whatever broke the property had happened.
	horizon time.Duration

	// lives has the entries of the servers' own lanes, and queued those that only ever waited.
	lives, queued []trace.Life
	// requests has the requests and the commits of each operation, without those of its background work.
	requests map[int][]int
	// changed has the lives that each operation's requests changed.
	changed map[int][]trace.Life
	tiers   map[place]tier
}

const none = trace.None

// find returns the cause of a break, and the trial that would confirm it. The finding must have
// its story. The cause has no ID if the trace shows none, as it does not without the servers' state.
func find(c *engine.Outcome, f checker.Finding) (found Cause, _ Trial) {
	// The verdict stands without a cause, so a trace that no rule foresaw must not cost the finding.
	defer func() {
		if r := recover(); r != nil {
			found = Cause{Op: none, Index: none, Evidence: fmt.Sprintf("The search for the cause failed (%v). That is a bug in locksim.", r)}
		}
	}()
	if len(c.Trace.Lanes) == 0 {
		return Cause{Op: none, Index: none}, Trial{}
	}
	a := newAnalysis(c, f)
	if a.IsSemaphore() {
		return findInSemaphore(a, c)
	}
	return a.diagnose()
}

// diagnose is find, once the trace has been read.
func (a *analysis) diagnose() (Cause, Trial) {
	f := a.finding
	var d *diagnosis
	switch f.Property {
	case checker.Token:
		d = a.tokens()
	case checker.Data:
		d = a.lostUpdate()
	case checker.Handover, checker.Progress:
		d = a.liveness()
	case checker.Deadline:
		d = a.overdue(f.Op)
	default:
		d = a.safety(a.holdsOf(f.Acquires...))
	}
	if d == nil || a.restsOnAGuess(d) {
		return Cause{Op: none, Index: none}, Trial{}
	}
	return a.conclude(d)
}

// restsOnAGuess reports whether a diagnosis turns on which of a node's workers sent a request, where that is not known.
func (a *analysis) restsOnAGuess(d *diagnosis) bool {
	tellsWorkersApart := []Mechanism{FalseGrant, FalseAnswer, WrongDelete, Takeover, ReusedOwner, Orphan, IdleRelease, UnsentRelease, LocalRefusal}
	if d.op == none || !slices.Contains(tellsWorkersApart, d.mechanism) {
		return false
	}
	op := &a.Ops[d.op]
	return slices.ContainsFunc(a.trace.Messages, func(m trace.Message) bool {
		return m.Unsure && m.Kind == trace.Command && m.Node == holds.Node(op) && m.Sent <= d.at && m.Op != none && a.Ops[m.Op].Lock == op.Lock
	})
}

// Guess is the cause of a break whose trace shows none: the culprit that its history suggests,
// with that call's request. It is nil if the culprit is no call.
func Guess(c *engine.Outcome, f checker.Finding) *Cause {
	if f.Culprit == none {
		return nil
	}
	a := newAnalysis(c, f)
	op, i := &a.Ops[f.Culprit], a.mainRequest(f.Culprit)
	if op.Kind == history.Fault || op.Kind == history.Expire {
		return nil
	}
	guess := &Cause{Client: op.Client, Call: string(op.Kind), Op: f.Culprit, Index: i, At: op.Call}
	if i != none {
		guess.Message, guess.Source, guess.Messages = a.message(i).Text, a.message(i).Source, []int{i}
	}
	return guess
}

func newAnalysis(c *engine.Outcome, f checker.Finding) *analysis {
	locks := holds.New(c.History.Ops).Locks
	l := locks[slices.IndexFunc(locks, func(l *holds.Lock) bool { return l.Name == f.Lock })]
	a := &analysis{
		Lock: l, trace: &c.Trace, hung: c.Hung, finding: f, requests: map[int][]int{}, changed: map[int][]trace.Life{},
	}
	for i := range a.trace.Messages {
		m := a.message(i)
		substantial := m.Kind != trace.Handshake && m.Kind != trace.Close
		if !m.Reply && substantial && m.Op != none && m.Call != trace.Background {
			a.requests[m.Op] = append(a.requests[m.Op], i)
		}
	}
	for _, life := range a.trace.Lives() {
		if a.trace.Lanes[life[0].Lane].Member != "" {
			continue
		}
		held := slices.DeleteFunc(slices.Clone(life), func(c *trace.Change) bool { return c.Entry.Waiting })
		if life[0].Entry.Waiting {
			a.queued = append(a.queued, life)
		}
		if len(held) > 0 {
			a.addLife(held)
		}
	}
	a.rankEntries()
	a.horizon = horizon(l.Ops, f)
	return a
}

// horizon is the time by which a break was certain. A finding's span can run on to the end of a hold, long after that.
func horizon(ops []history.Op, f checker.Finding) time.Duration {
	switch {
	case f.Property == checker.Exclusion:
		return f.From + time.Millisecond
	case f.Property == checker.Retention:
		return f.From + time.Second // a holder's own deadline comes just before the server's
	case f.Property != checker.Lease || len(f.Acquires) < 2:
		return f.To
	}
	latest := f.From
	for _, i := range f.Witness {
		if ops[i].Kind != history.Fault && ops[i].Return != history.Never {
			latest = max(latest, ops[i].Return)
		}
	}
	return latest
}

func (a *analysis) addLife(life trace.Life) {
	a.lives = append(a.lives, life)
	for _, c := range life {
		m := a.author(c)
		if m == nil || m.Call == trace.Background || m.Op == none {
			continue
		}
		lives := a.changed[m.Op]
		if len(lives) == 0 || lives[len(lives)-1][0] != life[0] {
			a.changed[m.Op] = append(lives, life)
		}
	}
}

func (a *analysis) message(i int) *trace.Message { return &a.trace.Messages[i] }

// author returns the request that made a change, or nil.
func (a *analysis) author(c *trace.Change) *trace.Message {
	if c.Why != trace.ByRequest {
		return nil
	}
	return a.message(c.By)
}

// answer returns the first answer to request i, or nil.
func (a *analysis) answer(i int) *trace.Message {
	if a.message(i).Pair == none {
		return nil
	}
	return a.message(a.message(i).Pair)
}

// names reports whether request i or its answer names an entry.
func (a *analysis) names(i int, e *trace.Entry) bool {
	answer := a.answer(i)
	if answer == nil {
		return a.message(i).Names(e)
	}
	return a.message(i).Names(e) || answer.Names(e) || slices.Contains(words(answer.Text), e.Name)
}

// lastRequest returns the last request of an operation that wanted accepts, or none.
func (a *analysis) lastRequest(op int, wanted func(*trace.Message) bool) int {
	for _, i := range slices.Backward(a.requests[op]) {
		if wanted(a.message(i)) {
			return i
		}
	}
	return none
}

func isCommand(m *trace.Message) bool { return m.Kind == trace.Command }

func anyRequest(*trace.Message) bool { return true }

// mainRequest returns the last command of an operation or, if it has none, its last request, or none.
func (a *analysis) mainRequest(op int) int {
	return firstOf(a.lastRequest(op, isCommand), a.lastRequest(op, anyRequest))
}

// last returns the last of some indices, or none.
func last(indices []int) int {
	if len(indices) == 0 {
		return none
	}
	return indices[len(indices)-1]
}

// firstOf returns the first of some indices that is not none, or else none.
func firstOf(indices ...int) int {
	for _, i := range indices {
		if i != none {
			return i
		}
	}
	return none
}

// holdsOf returns the holds under which some operations were made. It leaves out any that has no acquire.
func (a *analysis) holdsOf(ops ...int) (found []*holds.Hold) {
	for _, i := range ops {
		h := a.HoldOf(i)
		if h != nil && h.Acquire != none && !slices.Contains(found, h) {
			found = append(found, h)
		}
	}
	return found
}

func (a *analysis) acquire(h *holds.Hold) *history.Op { return &a.Ops[h.Acquire] }

// isOf reports whether a message is of a client: from it, or from its node where the worker is not known.
func isOf(m *trace.Message, op *history.Op) bool {
	return m.Client == op.Client || m.Client == holds.Node(op)
}

// isUnder reports whether a request was sent by one of h's own calls.
func (a *analysis) isUnder(m *trace.Message, h *holds.Hold) bool {
	return m != nil && m.Op != none && a.Ops[m.Op].Grant == a.acquire(h).Grant
}

// fault returns the last fault of one of the kinds that was in force on a node, or with "" on a
// server, at some time in a span. A skew stays in force. It returns none if there is none.
func (a *analysis) fault(node string, from, to time.Duration, kinds ...string) int {
	for _, i := range slices.Backward(a.Faults) {
		f := &a.Ops[i]
		over := f.Return < from && f.Fault != history.FaultSkew
		if holds.Node(f) == node && slices.Contains(kinds, f.Fault) && f.Call <= to+time.Microsecond && !over {
			return i
		}
	}
	return none
}

// server names the server of a change.
func (a *analysis) server(c *trace.Change) string { return a.trace.Lanes[c.Lane].Server }
