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
	line                  int
	process, kind, f, err string
	value                 form
	time                  time.Duration
	timed                 bool
}

// A jepsenReader pairs events into operations.
type jepsenReader struct {
	table *table
	ttl   time.Duration
	// now is the last stamp. Jepsen's own times are not in order and its positions
	// are, so each stamp is raised above the one before.
	now       time.Duration
	untimed   bool
	numbers    numberStats
	processes map[string]*process
	// calls is in the order of completion.
	calls   []*jepsenCall
	nemesis nemesis
	assumptions assumptions
}

// A jepsenCall is a row of the table, with what else its events said.
type jepsenCall struct {
	row     int
	process *process
	kind    Kind
	// outcome may be noEffect.
	outcome Outcome
	holder
}

// readJepsen fills t with the events that read finds in r.
func readJepsen(r *bufio.Reader, t *table, ttl time.Duration, read func(*bufio.Reader, *jepsenReader) error) error {
	j := &jepsenReader{table: t, ttl: ttl, now: -1, processes: map[string]*process{}, nemesis: nemesis{table: t, killed: map[string]bool{}}}
	if err := read(r, j); err != nil {
		return err
	}
	if err := j.checkTimes(); err != nil {
		return err
	}
	processes := slices.SortedFunc(maps.Values(j.processes), func(a, b *process) int { return cmp.Compare(a.first, b.first) })
	for _, p := range processes {
		if p.pending != nil {
			j.calls = append(j.calls, p.pending)
		}
	}
	findThreads(processes)
	if err := j.assignGrants(); err != nil {
		return err
	}
	if j.untimed {
		t.header.Assumed = []string{"The file gives no times, so each of its events counts as one second, and only their order means anything."}
	}
	t.header.Assumed = append(t.header.Assumed, j.assumptions.sentences()...)
	return nil
}

// checkTimes refuses to hold a ttl against times that are dates in a coarser unit.
func (j *jepsenReader) checkTimes() error {
	if j.ttl == 0 || len(j.numbers.dateUnitsOfAll()) == 0 || !j.numbers.all.mostlyUnder(quickestCall) {
		return nil
	}
	first := j.numbers.all.first
	return atLine(first.line, fmt.Errorf(":time is %s%s, and a ttl needs it in nanoseconds", decimal(first.n), looksLike(first.n)))
}

var jepsenKinds = map[string]Kind{"acquire": Acquire, "lock": Acquire, "release": Release, "unlock": Release, "renew": Renew}

func (j *jepsenReader) add(e event) error {
	e.kind, e.f = strings.ToLower(e.kind), strings.ToLower(e.f)
	switch {
	case e.process == "":
		return errors.New("missing field :process")
	case e.kind == "":
		return errors.New("missing field :type")
	case e.f == "":
		return errors.New("missing field :f")
	case e.time < 0 || e.time > maxTime:
		return fmt.Errorf(":time is %d, and must be from 0 to 146 years, in nanoseconds", e.time)
	case j.ttl != 0 && !e.timed:
		return errors.New("the event has no time, so a ttl cannot apply: use history.edn, or give no ttl")
	}
	if e.timed {
		j.now = max(j.now+1, e.time)
		j.numbers.addStamp(plainNumber{line: e.line, n: float64(e.time)})
	} else {
		j.now, j.untimed = j.now.Truncate(time.Second)+time.Second, true
	}
	switch {
	case strings.EqualFold(e.process, "nemesis"):
		return j.nemesis.add(e, j.now)
	case e.kind == "invoke":
		return j.invoke(e)
	case e.kind == "ok" || e.kind == "fail" || e.kind == "info":
		return j.complete(e)
	}
	return fmt.Errorf("unknown :type %.60q: it must be :invoke, :ok, :fail or :info", e.kind)
}

// invoke adds the operation as one that never returns, until complete says otherwise.
func (j *jepsenReader) invoke(e event) error {
	kind, ok := jepsenKinds[e.f]
	if !ok {
		return fmt.Errorf("unknown :f %.60q: a lock history has :acquire, :release and :renew", e.f)
	}
	p := j.processes[e.process]
	if p == nil {
		p = &process{name: strings.Clone(e.process), first: j.now}
		j.processes[p.name] = p
	}
	if p.pending != nil {
		return fmt.Errorf("process %.60q is invoked again while its call on line %d is still out", e.process, j.table.row(p.pending.row).line)
	}
	lock, _, err := splitKey(e.value)
	if err != nil {
		return err
	}
	op := Op{Client: "Process " + e.process, Kind: kind, Lock: lock, Call: j.now, Return: Never, Outcome: Unknown}
	// The lease counts from the call's own time, which the stamp may be past.
	if j.ttl != 0 && kind != Release {
		op.Until = e.time + min(j.ttl, maxTime)
	}
	p.pending, p.crashed = &jepsenCall{row: j.table.count, process: p, kind: kind, outcome: Unknown}, false
	return j.table.add(e.line, &op)
}

func (j *jepsenReader) complete(e event) error {
	p := j.processes[e.process]
	if p == nil || p.pending == nil || p.pending.kind != jepsenKinds[e.f] {
		return fmt.Errorf("process %.60q completes %.60q, which it did not invoke", e.process, e.f)
	}
	c, r := p.pending, j.table.row(p.pending.row)
	p.pending, p.last, p.crashed = nil, j.now, e.kind == "info"
	var err error
	c.holder, err = readHolder(e.value)
	if err != nil {
		return err
	}
	var why assumption
	c.outcome, why = outcomeOf(c.kind, e)
	j.assumptions.add(why, r.call)
	j.numbers.all.addLatency(float64(j.now - r.call))
	r.ret, r.outcome, r.errMsg = j.now, j.table.intern(string(c.outcome)), j.table.intern(e.err)
	j.calls = append(j.calls, c)
	return nil
}
