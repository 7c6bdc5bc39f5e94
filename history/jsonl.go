package history

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
)

// A jsonReader reads JSON Lines into a table.
type jsonReader struct {
	table *table
	// ttl is the lease of an acquire or a renewal that states none.
	ttl time.Duration
	// origin is the last header's origin, in nanoseconds since 1970, or zero.
	origin time.Duration
	// declared is the unit that the last header gave, and inferred is the unit of the
	// dates that the file begins with. With neither, plain numbers are read as
	// nanoseconds, and numbers collects them to check that reading at the end.
	declared, inferred unit
	numbers            numberStats
	// record is the line being read.
	*record
}

// readJSONLines fills t from r. head is a copy of the start of r.
func readJSONLines(r io.Reader, head []byte, t *table, ttl time.Duration) error {
	j := &jsonReader{table: t, ttl: ttl, inferred: inferUnit(head)}
	parser := parallelParser{use: j.readLine}
	readErr := eachLine(r, parser.add)
	if err := cmp.Or(parser.finish(), readErr); err != nil {
		return err
	}
	t.header.Assumed = append(t.header.Assumed, j.numbers.assumed()...)
	return j.numbers.checkNanoseconds()
}

func (j *jsonReader) readLine(line int, r *record) error {
	j.record = r
	if j.isHeader() {
		j.numbers.addRecord(line, j.record, j.ttl)
		return j.readHeader()
	}
	op := j.readOp()
	if j.err != nil {
		return j.err
	}
	if j.unit() == noUnit {
		j.numbers.addRecord(line, j.record, j.ttl)
		j.numbers.addCall(op.Call)
	}
	if j.unitIsInferred() && j.table.header.Assumed == nil {
		j.table.header.Assumed = []string{"The times are plain numbers, and are read as " + j.inferred.name + " since 1970."}
	}
	if err := op.validate(); err != nil {
		return err
	}
	return j.table.add(line, &op)
}

// readHeader reads a header. Any line may be one, so that files can be joined.
func (j *jsonReader) readHeader() error {
	if err := j.checkVersion(); err != nil {
		return err
	}
	for f := range fVersion {
		if j.has(f) {
			return fmt.Errorf(`the field %q does not belong in a header; an operation needs "op"`, fieldNames[f])
		}
	}
	header := &j.table.header
	if header.Protocol == "" {
		header.Protocol = j.text(fProtocol)
	}
	if header.Damage == "" {
		header.Damage = j.text(fDamage)
	}
	j.declared = units[strings.ToLower(j.text(fUnit))]
	if j.has(fUnit) && j.declared == noUnit {
		j.failValue(fUnit, `"s", "ms", "us" or "ns"`)
	}
	j.readOrigin()
	return j.err
}

func (j *jsonReader) checkVersion() error {
	v := j.integer(fVersion)
	switch {
	case j.err != nil:
		return j.err
	case v > version:
		return fmt.Errorf("the file is version %d, and this locksim reads up to version %d: upgrade it", v, version)
	case v < 1:
		return fmt.Errorf("there is no version %d: the first is 1", v)
	}
	return nil
}

// readOrigin reads the origin of the lines that follow a header. The history's
// Origin is the earliest that any header gives.
func (j *jsonReader) readOrigin() {
	j.origin = 0
	if !j.has(fOrigin) {
		return
	}
	j.origin = j.date(fOrigin)
	origin := time.Unix(0, int64(j.origin)).UTC()
	header := &j.table.header
	if header.Origin.IsZero() || origin.Before(header.Origin) {
		header.Origin = origin
	}
}

// readOp reads an operation, with the defaults of the fields that it leaves out.
func (j *jsonReader) readOp() Op {
	for f := fVersion; f < fieldCount; f++ {
		if j.has(f) {
			j.failf(`the field %q belongs in a header: a line of its own, with "version" and no "op"`, fieldNames[f])
		}
	}
	j.require(fOp)
	j.require(fCall)
	op := Op{
		Client:     j.text(fClient),
		Node:       j.text(fNode),
		Lock:       j.text(fLock),
		Grant:      j.text(fGrant),
		Session:    j.text(fSession),
		Kind:       oneOf(j.record, fOp, kinds),
		Outcome:    oneOf(j.record, fOutcome, outcomes),
		Shared:     oneOf(j.record, fMode, []string{"exclusive", "shared"}) == "shared",
		Permits:    j.readPermits(),
		Renewed:    j.boolean(fRenewed),
		TTL:        j.readLength(fTTL),
		SessionTTL: j.readLength(fSessionTTL),
		Token:      j.integer(fToken),
		Value:      j.integer(fValue),
		Fault:      j.text(fFault),
		Text:       j.text(fText),
		Error:      j.text(fError),
		Call:       j.readStamp(fCall),
		Until:      j.readBound(fUntil),
		Deadline:   j.readBound(fDeadline),
	}
	if j.has(fReturn) {
		op.Return = j.readStamp(fReturn)
	} else {
		op.defaultReturn()
	}
	sawValue := op.Kind == Read && op.Outcome == OK
	maySetValue := op.Kind == Write && op.Outcome != No
	if sawValue || maySetValue {
		j.require(fValue)
	}
	claimsLease := op.Kind == Acquire || op.Kind == Renew
	if claimsLease && op.TTL == 0 && op.Until == 0 && op.SessionTTL == 0 {
		op.TTL = j.ttl
	}
	return op
}

// readPermits reads a number of permits. A line that gives none has zero, which stands for one.
func (j *jsonReader) readPermits() int {
	n := j.integer(fPermits)
	if j.has(fPermits) && (n < 1 || n > maxPermits) {
		j.failValue(fPermits, fmt.Sprint("from 1 to ", maxPermits))
	}
	return int(n)
}

// defaultReturn completes an operation whose line has no return. A check, a stop or a
// certain expire takes no time, a fault never ends, and a call has an unknown outcome.
func (op *Op) defaultReturn() {
	certainExpire := op.Kind == Expire && op.Outcome != Unknown
	if op.Kind == Check || op.Kind == Stop || certainExpire {
		op.Return = op.Call
		return
	}
	op.Return = Never
	if op.Outcome == "" && op.Kind != Fault {
		op.Outcome = Unknown
	}
}
