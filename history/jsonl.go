package history

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A jsonReader reads JSON Lines into a table.
type jsonReader struct {
	table *table
	ttl   time.Duration
	// origin is that of the last header, since 1970, or zero.
	origin time.Duration
	// declared is the unit that the last header gave. Where there is none, evident
	// is the unit of the file's dates, and where there is neither, survey judges.
	declared, inferred unit
	numbers            numberStats
	// record is the line being read.
	record
}

// readJSONLines reads a file that begins with head.
func readJSONLines(r io.Reader, head []byte, t *table, ttl time.Duration) error {
	j := &jsonReader{table: t, ttl: ttl, inferred: inferUnit(head)}
	err := eachLine(r, j.readLine)
	if err != nil {
		return err
	}
	t.header.Assumed = append(t.header.Assumed, j.numbers.assumed()...)
	return j.numbers.checkNanoseconds()
}

// unit is that of the plain numbers on this line.
func (j *jsonReader) unit() unit { return cmp.Or(j.declared, j.inferred) }

func (j *jsonReader) readLine(line int, text []byte) error {
	r := &j.record
	if err := r.parse(string(text)); err != nil {
		return err
	}
	if j.isHeader() {
		j.numbers.addRecord(line, r, j.ttl)
		return j.readHeader()
	}
	op := j.readOp()
	if j.err != nil {
		return j.err
	}
	switch {
	case j.unit() == unit{}:
		j.numbers.addRecord(line, r, j.ttl)
		j.numbers.addCall(op.Call)
	case j.declared == unit{} && j.table.header.Assumed == nil:
		j.table.header.Assumed = []string{"The times are plain numbers, and are read as " + j.inferred.name + " since 1970."}
	}
	if err := op.validate(); err != nil {
		return err
	}
	return j.table.add(line, &op)
}

// readHeader takes a header from any line, so that files can be joined.
func (j *jsonReader) readHeader() error {
	switch v := j.integer(fVersion); {
	case j.err != nil:
	case v > version:
		return fmt.Errorf("the file is version %d, and this locksim reads up to version %d: upgrade it", v, version)
	case v < 1:
		return fmt.Errorf("there is no version %d: the first is 1", v)
	}
	for f := range fVersion {
		if j.has(f) {
			return fmt.Errorf(`the field %q does not belong in a header; an operation needs "op"`, fieldNames[f])
		}
	}
	about := &j.table.header
	if about.Protocol == "" {
		about.Protocol = j.text(fProtocol)
	}
	if about.Damage == "" {
		about.Damage = j.text(fDamage)
	}
	j.declared = units[strings.ToLower(j.text(fUnit))]
	if j.has(fUnit) && j.declared == (unit{}) {
		j.failValue(fUnit, `"s", "ms", "us" or "ns"`)
	}
	j.origin = 0
	if j.has(fOrigin) {
		j.origin = j.date(fOrigin)
		if origin := time.Unix(0, int64(j.origin)).UTC(); about.Origin.IsZero() || origin.Before(about.Origin) {
			about.Origin = origin
		}
	}
	return j.err
}

func (j *jsonReader) readOp() Op {
	for f := fVersion; f < fieldCount; f++ {
		if j.has(f) {
			j.failf(`the field %q belongs in a header: a line of its own, with "version" and no "op"`, fieldNames[f])
		}
	}
	j.require(fOp)
	j.require(fCall)
	op := Op{
		Client: j.text(fClient), Node: j.text(fNode), Lock: j.text(fLock), Grant: j.text(fGrant), Session: j.text(fSession),
		Kind: word(&j.record, fOp, kinds), Outcome: word(&j.record, fOutcome, outcomes),
		Shared: word(&j.record, fMode, []string{"exclusive", "shared"}) == "shared",
		TTL:    j.lease(), Token: j.integer(fToken), Value: j.integer(fValue),
		Fault: j.text(fFault), Text: j.text(fText), Error: j.text(fError),
		Call: j.stamp(fCall), Return: Never, Until: j.bound(fUntil), Deadline: j.bound(fDeadline),
	}
	switch {
	case j.has(fReturn):
		op.Return = j.stamp(fReturn)
	case op.Kind == Stop || op.Kind == Expire && op.Outcome != Unknown:
		op.Return = op.Call
	case op.Outcome == "" && op.Kind != Fault:
		op.Outcome = Unknown
	}
	if op.Kind == Read && op.Outcome == OK || op.Kind == Write && op.Outcome != No {
		j.require(fValue)
	}
	if (op.Kind == Acquire || op.Kind == Renew) && op.TTL == 0 && op.Until == 0 {
		op.TTL = j.ttl
	}
	return op
}

// lease reads the ttl. Dates show their unit by their size, but a length does
// not: beside stamps in milliseconds, 30 is as likely to be seconds.
func (j *jsonReader) lease() time.Duration {
	const week = 7 * 24 * time.Hour
	n, plain := j.number(fTTL)
	guessing := j.declared == unit{} && j.inferred != unit{}
	if guessing && plain && n > 0 && n < float64(max(week/j.inferred.length, time.Second)) {
		j.failf(`"ttl" is %s, in a file whose times are %s since 1970: %s, or begin the file with the line %s`,
			decimal(n), j.inferred.name, giveUnit(n), j.inferred.header())
	}
	return j.duration(fTTL, j.declared)
}

// epoch tells the two kinds of number apart. As a time since 1970 it is in 1973,
// and as a time since a run began it is over three years.
const epoch = time.Duration(1e17)

// instant reads a time, and says whether it counts from 1970.
func (j *jsonReader) instant(f field) (time.Duration, bool) {
	if j.declared == (unit{}) && j.inferred != (unit{}) {
		j.requireInferredUnit(f)
	}
	if v := &j.values[f]; v.Type == gjson.String && strings.Contains(v.Str, ":") {
		return j.date(f), true
	}
	t := j.duration(f, j.unit())
	switch {
	case t >= epoch || j.origin == 0:
		return t, t >= epoch
	case t < -epoch:
		j.failf("%q is more than three years before the origin", fieldNames[f])
	}
	return j.origin + t, true
}

// requireInferredUnit refuses a time in another unit than the file began with. A
// coarse stamp beside a fine one can put two events in the wrong order.
func (j *jsonReader) requireInferredUnit(f field) {
	n, plain := j.number(f)
	u := dateUnit(n)
	if plain && (n >= float64(Never) || u >= 0 && dateUnits[u] == j.inferred) {
		return
	}
	j.failValue(f, fmt.Sprintf("%s since 1970, like the file's first times: %s", j.inferred.name, oneUnit))
}

// stamp reads a call or a return. The first one sets the kind of time for the file.
func (j *jsonReader) stamp(f field) time.Duration {
	t, dated := j.instant(f)
	if j.table.count == 0 && f == fCall {
		j.table.dated = dated
	}
	if dated != j.table.dated && t != Never {
		j.failMixed(f)
	}
	return t
}

// bound reads an until or a deadline, for which zero means none.
func (j *jsonReader) bound(f field) time.Duration {
	v := &j.values[f]
	if !j.has(f) || v.Raw == "0" {
		return 0
	}
	t, dated := j.instant(f)
	if farOff := dated && v.Type == gjson.Number; dated != j.table.dated && !farOff {
		j.failMixed(f)
	}
	return t
}

func (j *jsonReader) failMixed(f field) {
	n, _ := j.number(f)
	if j.table.dated && j.unit() == (unit{}) && looksLike(n) != "" {
		j.failf("%w", otherUnit(f, n))
	}
	kinds := [2]string{"a date", "a time since the start"}
	if j.table.dated {
		kinds[0], kinds[1] = kinds[1], kinds[0]
	}
	first := kinds[1]
	date := looksLike(j.numbers.all.first.n)
	if date != "" && !j.table.dated {
		first = "a plain number" + date
	}
	j.failf("%q is %s, but the file's first call is %s: use one kind of time throughout", fieldNames[f], kinds[0], first)
}
