package history

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// An event is one entry of a Jepsen history: an invocation, or its completion.
type event struct {
	line int
	// These are its :process, :type, :f and :error, without a keyword's colon.
	process, typ, f, errorText string
	value                      form
	// time is its :time, if it is timed.
	time  time.Duration
	timed bool
}

// The types of event.
const (
	typeInvoke = "invoke"
	typeOK     = "ok"
	typeFail   = "fail"
	typeInfo   = "info" // the outcome is unknown, and the process ends
)

// jepsenKinds has the operation that each :f of a client stands for.
var jepsenKinds = map[string]Kind{"acquire": Acquire, "lock": Acquire, "release": Release, "unlock": Release, "renew": Renew}

// A jepsenReader pairs events into operations.
type jepsenReader struct {
	table *table
	// ttl is the lease of every acquire and renewal, or zero.
	ttl time.Duration
	// now is the last stamp. The order of the events in the file is true, and that
	// of their times need not be, so each stamp is raised above the one before.
	now time.Duration
	// untimed says that some event had no time.
	untimed   bool
	numbers   numberStats
	processes map[string]*process
	// calls is in the order of completion.
	calls       []*jepsenCall
	nemesis     nemesis
	assumptions assumptions
}

// A jepsenCall is a client's operation, and what else its events said.
type jepsenCall struct {
	// row is its row of the table, and index is that row's number.
	row     *row
	index   int
	process *process
	kind    Kind
	// outcome may be noEffect.
	outcome Outcome
	holder
}

// readJepsen fills t with the events that read finds in r.
func readJepsen(r *bufio.Reader, t *table, ttl time.Duration, read func(*bufio.Reader, *jepsenReader) error) error {
	j := &jepsenReader{
		table:     t,
		ttl:       ttl,
		now:       -1,
		processes: map[string]*process{},
		nemesis:   nemesis{table: t, killed: map[string]bool{}},
	}
	if err := read(r, j); err != nil {
		return err
	}
	return j.finish()
}

// finish does what needs the whole file: it finds the threads, and gives each call its grant.
func (j *jepsenReader) finish() error {
	if err := j.checkTimes(); err != nil {
		return err
	}
	byFirstCall := func(a, b *process) int { return cmp.Compare(a.firstCall, b.firstCall) }
	processes := slices.SortedFunc(maps.Values(j.processes), byFirstCall)
	for _, p := range processes {
		if p.pending != nil {
			j.calls = append(j.calls, p.pending)
		}
	}
	findThreads(processes)
	if err := j.assignGrants(); err != nil {
		return err
	}
	header := &j.table.header
	if j.untimed {
		header.Assumed = []string{
			"The file gives no times, so each of its events counts as one second, and only their order means anything.",
		}
	}
	header.Assumed = append(header.Assumed, j.assumptions.sentences()...)
	return nil
}

// checkTimes refuses a ttl where the times look like dates in a unit coarser than nanoseconds.
func (j *jepsenReader) checkTimes() error {
	if j.ttl == 0 || len(j.numbers.dateUnitsOfAll()) == 0 || !j.numbers.all.mostlyUnder(quickestCall) {
		return nil
	}
	first := j.numbers.all.first
	return atLine(first.line, fmt.Errorf(":time is %s%s, and a ttl needs it in nanoseconds", decimal(first.n), dateClause(first.n)))
}

// add takes the file's next event.
func (j *jepsenReader) add(e event) error {
	e.typ, e.f = strings.ToLower(e.typ), strings.ToLower(e.f)
	switch {
	case e.process == "":
		return errors.New("missing field :process")
	case e.typ == "":
		return errors.New("missing field :type")
	case e.f == "":
		return errors.New("missing field :f")
	case e.time < 0 || e.time > maxTime:
		return fmt.Errorf(":time is %d, and must be from 0 to 146 years, in nanoseconds", e.time)
	case j.ttl != 0 && !e.timed:
		return errors.New("the event has no time, so a ttl cannot apply: use history.edn, or give no ttl")
	}
	j.advance(e)
	if strings.EqualFold(e.process, "nemesis") {
		return j.nemesis.add(e, j.now)
	}
	switch e.typ {
	case typeInvoke:
		return j.invoke(e)
	case typeOK, typeFail, typeInfo:
		return j.complete(e)
	}
	return fmt.Errorf("unknown :type %.60q: it must be :invoke, :ok, :fail or :info", e.typ)
}

// advance sets now to the stamp of e. An event with no time is at the next whole second.
func (j *jepsenReader) advance(e event) {
	if !e.timed {
		j.now = j.now.Truncate(time.Second) + time.Second
		j.untimed = true
		return
	}
	j.now = max(j.now+1, e.time)
	j.numbers.addStamp(plainNumber{line: e.line, n: float64(e.time)})
}

// invoke adds the operation as one that never returns, until complete says otherwise.
func (j *jepsenReader) invoke(e event) error {
	kind, ok := jepsenKinds[e.f]
	if !ok {
		return fmt.Errorf("unknown :f %.60q: a lock history has :acquire, :release and :renew", e.f)
	}
	p := j.processes[e.process]
	if p == nil {
		p = &process{name: strings.Clone(e.process), firstCall: j.now}
		j.processes[p.name] = p
	}
	if p.pending != nil {
		return fmt.Errorf("process %.60q is invoked again while its call on line %d is still out", e.process, p.pending.row.line)
	}
	lock, _, err := splitKey(e.value)
	if err != nil {
		return err
	}
	op := Op{Client: "Process " + e.process, Kind: kind, Lock: lock, Call: j.now, Return: Never, Outcome: Unknown}
	// The lease counts from the call's own time, which may be earlier than its stamp.
	if j.ttl != 0 && kind != Release {
		op.Until = e.time + min(j.ttl, maxTime)
	}
	index := j.table.count
	if err := j.table.add(e.line, &op); err != nil {
		return err
	}
	p.pending = &jepsenCall{row: j.table.row(index), index: index, process: p, kind: kind, outcome: Unknown}
	p.crashed = false
	return nil
}

// complete gives the pending call of e's process its return and its outcome.
func (j *jepsenReader) complete(e event) error {
	p := j.processes[e.process]
	if p == nil || p.pending == nil || p.pending.kind != jepsenKinds[e.f] {
		return fmt.Errorf("process %.60q completes %.60q, which it did not invoke", e.process, e.f)
	}
	holder, err := readHolder(e.value)
	if err != nil {
		return err
	}
	c := p.pending
	p.pending = nil
	p.lastReturn = j.now
	p.crashed = e.typ == typeInfo

	outcome, assumed := outcomeOf(c.kind, e)
	c.holder, c.outcome = holder, outcome
	c.row.ret = j.now
	c.row.outcome = j.table.intern(string(outcome))
	c.row.errorText = j.table.intern(e.errorText)

	j.assumptions.add(assumed, c.row.call)
	j.numbers.all.addLatency(float64(c.row.ret - c.row.call))
	j.calls = append(j.calls, c)
	return nil
}
