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
	*record
}

func readJSONLines(r io.Reader, t *table, ttl time.Duration) error {
	j := &jsonReader{table: t, ttl: ttl}
	lines := splitter{use: j.readLine}
	err := eachLine(r, lines.add)
	return cmp.Or(lines.finish(), err)
}

func (j *jsonReader) readLine(line int, r *record) error {
	if j.record = r; j.has(fVersion) && !j.has(fOp) {
		return j.readHeader()
	}
	op := j.readOp()
	if j.err != nil {
		return j.err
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
	about := &j.table.about
	if about.Protocol == "" {
		about.Protocol = j.text(fProtocol)
	}
	if about.Damage == "" {
		about.Damage = j.text(fDamage)
	}
	if j.origin = 0; j.has(fOrigin) {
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
		Kind: word(j.record, fOp, kinds), Outcome: word(j.record, fOutcome, outcomes),
		Shared: word(j.record, fMode, []string{"exclusive", "shared"}) == "shared",
		TTL:    j.duration(fTTL), Token: j.integer(fToken), Value: j.integer(fValue),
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

// epoch tells the two kinds of number apart. As a time since 1970 it is in 1973,
// and as a time since a run began it is over three years.
const epoch = time.Duration(1e17)

// moment reads a time, and says whether it counts from 1970.
func (j *jsonReader) moment(f field) (time.Duration, bool) {
	if v := &j.values[f]; v.Type == gjson.String && strings.Contains(v.Str, ":") {
		return j.date(f), true
	}
	t := j.duration(f)
	switch {
	case t >= epoch || j.origin == 0:
		return t, t >= epoch
	case t < -epoch:
		j.failf("%q is more than three years before the origin", fieldNames[f])
	}
	return j.origin + t, true
}

// stamp reads a call or a return. The first one sets the kind of time for the file.
func (j *jsonReader) stamp(f field) time.Duration {
	t, dated := j.moment(f)
	if j.table.count == 0 && f == fCall {
		j.table.dated = dated
	}
	if dated != j.table.dated && t != Never {
		j.mixed(f)
	}
	return t
}

// bound reads an until or a deadline, for which zero means none.
func (j *jsonReader) bound(f field) time.Duration {
	v := &j.values[f]
	if !j.has(f) || v.Raw == "0" {
		return 0
	}
	t, dated := j.moment(f)
	if farOff := dated && v.Type == gjson.Number; dated != j.table.dated && !farOff {
		j.mixed(f)
	}
	return t
}

func (j *jsonReader) mixed(f field) {
	kinds := [2]string{"a date", "a time since the start"}
	if j.table.dated {
		kinds[0], kinds[1] = kinds[1], kinds[0]
	}
	j.failf("%q is %s, but the file's first call is %s: use one kind of time throughout", fieldNames[f], kinds[0], kinds[1])
}
