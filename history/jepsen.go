package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"olympos.io/encoding/edn"
)

// An event is one entry of a Jepsen history: an invocation, or its completion.
type event struct {
	line                  int
	process, kind, f, err string
	value                 []byte
	time                  time.Duration
	timed                 bool
}

// A jepsen pairs events into operations. Jepsen has no grants, so it makes them
// up from what each process was last told.
type jepsen struct {
	table *table
	ttl   time.Duration
	// now is the last stamp. Jepsen's own times are not in order and its positions
	// are, so each stamp is raised above the one before.
	now     time.Duration
	pending map[string]invocation
	holds   map[holderKey]jepsenHold
	grants  int
	// fault is the row of the nemesis's open fault, or -1.
	fault int
}

type invocation struct {
	row, line int
	f         string
	key       holderKey
}

type holderKey struct{ process, lock string }

// A jepsenHold is the last grant that a process got, or may have.
type jepsenHold struct {
	grant string
	depth int
	token int64
}

func newJepsen(t *table, ttl time.Duration) *jepsen {
	return &jepsen{table: t, ttl: ttl, now: -1, pending: map[string]invocation{}, holds: map[holderKey]jepsenHold{}, fault: -1}
}

var (
	jepsenKinds = map[string]Kind{
		"acquire": Acquire, "lock": Acquire, "release": Release, "unlock": Release, "renew": Renew,
	}
	jepsenOutcomes = map[string]Outcome{"ok": OK, "fail": No, "info": Unknown}
	// unreached matches the error of a call that failed without the lock's answer.
	unreached = regexp.MustCompile(`(?i)time-?d?.?out|connect|refused|unavailable|unreachable|leader|quorum|network|socket`)
)

func (j *jepsen) add(e event) error {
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
	} else {
		j.now = j.now.Truncate(time.Second) + time.Second
	}
	switch outcome, completes := jepsenOutcomes[e.kind]; {
	case strings.EqualFold(e.process, "nemesis"):
		return j.nemesis(e)
	case e.kind == "invoke":
		return j.invoke(e)
	case completes:
		return j.complete(e, outcome)
	}
	return fmt.Errorf("unknown :type %.60q: it must be :invoke, :ok, :fail or :info", e.kind)
}

// nemesis records a fault from a start to the next stop.
func (j *jepsen) nemesis(e event) error {
	switch {
	case strings.HasPrefix(e.f, "start") && j.fault < 0:
		j.fault = j.table.count
		return j.table.add(e.line, &Op{Kind: Fault, Fault: "nemesis", Call: j.now, Return: Never, Text: "Jepsen's nemesis was at work"})
	case strings.HasPrefix(e.f, "stop") && j.fault >= 0:
		j.table.row(j.fault).ret, j.fault = j.now, -1
	}
	return nil
}

func (j *jepsen) newGrant() string {
	j.grants++
	return strconv.Itoa(j.grants)
}

// invoke adds the operation as one that never returns, until complete says otherwise.
func (j *jepsen) invoke(e event) error {
	kind, ok := jepsenKinds[e.f]
	if !ok {
		return fmt.Errorf("unknown :f %.60q: a lock history has :acquire, :release and :renew", e.f)
	}
	if earlier, busy := j.pending[e.process]; busy {
		return fmt.Errorf("process %.60q is invoked again while its call on line %d is still out", e.process, earlier.line)
	}
	lock, _, err := splitKey(e.value)
	if err != nil {
		return err
	}
	key := holderKey{e.process, lock}
	op := Op{Client: "Process " + e.process, Kind: kind, Lock: lock, Call: j.now, Return: Never, Outcome: Unknown}
	if hold := j.holds[key]; hold.grant != "" && (kind != Acquire || hold.depth > 0) {
		op.Grant = hold.grant
	} else {
		op.Grant = j.newGrant()
	}
	// The lease counts from the call's own time, which the stamp may be past.
	if j.ttl != 0 && kind != Release {
		op.Until = e.time + min(j.ttl, maxTime)
	}
	j.pending[e.process] = invocation{j.table.count, e.line, e.f, key}
	return j.table.add(e.line, &op)
}

func (j *jepsen) complete(e event, outcome Outcome) error {
	call, ok := j.pending[e.process]
	if !ok || call.f != e.f {
		return fmt.Errorf("process %.60q completes %.60q, which it did not invoke", e.process, e.f)
	}
	delete(j.pending, e.process)
	t, kind := j.table, jepsenKinds[e.f]
	r, hold := t.row(call.row), j.holds[call.key]
	switch {
	case kind == Acquire:
		token, err := fence(e.value)
		if err != nil {
			return err
		}
		hold = j.acquired(r, hold, outcome, token)
	case outcome == No && unreached.MatchString(e.err):
		// Our "no" would say that the lock was not held.
		if outcome = Unknown; kind == Release && hold.depth == 1 {
			hold.depth = 0
		}
	case outcome == No:
		hold.depth = 0
	case kind == Release:
		hold.depth = max(hold.depth-1, 0)
	}
	j.holds[call.key] = hold
	r.ret, r.outcome, r.errMsg = j.now, t.id(string(outcome)), t.id(e.err)
	return nil
}

// acquired takes an acquire by a holder for a re-entry, unless its token is new.
func (j *jepsen) acquired(r *row, hold jepsenHold, outcome Outcome, token int64) jepsenHold {
	if outcome == OK && hold.depth > 0 && token != 0 && token != hold.token {
		r.grant, hold.depth = j.table.id(j.newGrant()), 0
	}
	switch {
	case outcome == No:
	case hold.depth == 0 && outcome == OK:
		r.token = token
		return jepsenHold{j.table.names[r.grant], 1, token}
	case hold.depth == 0:
		return jepsenHold{grant: j.table.names[r.grant]}
	case outcome == OK:
		hold.depth++
	}
	return hold
}

// splitKey opens the pair [key value] in which Jepsen puts independent locks.
func splitKey(value []byte) (string, []byte, error) {
	if value = bytes.TrimSpace(value); !bytes.HasPrefix(value, []byte("[")) {
		return "", value, nil
	}
	var pair []edn.RawMessage
	if err := unmarshalEDN(value, &pair); err != nil {
		return "", nil, fmt.Errorf("the value is not EDN: %w", err)
	}
	if len(pair) != 2 {
		return "", nil, nil
	}
	return strings.Trim(cmp.Or(bare(pair[0]), "nil"), `"`), bytes.TrimSpace(pair[1]), nil
}

// fence finds the token in a value such as {:fence 7}.
func fence(value []byte) (int64, error) {
	_, value, err := splitKey(value)
	if err != nil || !bytes.HasPrefix(value, []byte("{")) {
		return 0, err
	}
	var v struct {
		Fence int64 `edn:"fence"`
	}
	if err := unmarshalEDN(value, &v); err != nil {
		return 0, fmt.Errorf("cannot read the value's :fence: %w", err)
	}
	return v.Fence, nil
}
