package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// minDate is the least number of nanoseconds that is read as a date. As a time
// since 1970 it is in 1973, and as a time since a run began it is over three years.
const minDate = time.Duration(1e17)

// unit returns the unit of the plain numbers on the current line.
func (j *jsonReader) unit() unit { return cmp.Or(j.declared, j.inferred) }

// unitIsInferred reports whether that unit comes from the file's dates, and not from a header.
func (j *jsonReader) unitIsInferred() bool { return j.declared == noUnit && j.inferred != noUnit }

// readLength reads a ttl or a session_ttl. A date shows its unit by its size, but a ttl does not:
// beside stamps in milliseconds, 30 is as likely to be seconds. So where the unit
// is inferred, a plain ttl is refused unless it is too large for any unit but nanoseconds.
func (j *jsonReader) readLength(f field) time.Duration {
	const week = 7 * 24 * time.Hour
	n, plain := j.tryNumber(f)
	if j.unitIsInferred() && plain && n > 0 {
		leastNanoseconds := max(week/j.inferred.length, time.Second)
		if n < float64(leastNanoseconds) {
			j.failf(`%q is %s, in a file whose times are %s since 1970: %s, or begin the file with the line %s`,
				fieldNames[f], decimal(n), j.inferred.name, adviseUnit(n), j.inferred.header())
		}
	}
	return j.duration(f, j.declared)
}

// readStamp reads a call or a return. The file's first call decides whether all
// its times are dates, or all are times since the start.
func (j *jsonReader) readStamp(f field) time.Duration {
	t, dated := j.readTime(f)
	if j.table.count == 0 && f == fCall {
		j.table.dated = dated
	}
	if dated != j.table.dated && t != Never {
		j.failMixedTimes(f)
	}
	return t
}

// readBound reads an until or a deadline, for which zero means none.
func (j *jsonReader) readBound(f field) time.Duration {
	value := &j.values[f]
	if !j.has(f) || value.Raw == "0" {
		return 0
	}
	t, dated := j.readTime(f)
	// Among times since the start, a number as large as a date is a bound that is years away.
	farOff := dated && value.Type == gjson.Number
	if dated != j.table.dated && !farOff {
		j.failMixedTimes(f)
	}
	return t
}

// readTime reads a time in any form, and reports whether it counts from 1970.
func (j *jsonReader) readTime(f field) (t time.Duration, dated bool) {
	if j.unitIsInferred() {
		j.requireInferredUnit(f)
	}
	value := &j.values[f]
	if value.Type == gjson.String && strings.Contains(value.Str, ":") {
		return j.date(f), true
	}
	t = j.duration(f, j.unit())
	switch {
	case t >= minDate:
		return t, true
	case j.origin == 0:
		return t, false
	case t < -minDate:
		j.failf("%q is more than three years before the origin", fieldNames[f])
	}
	return j.origin + t, true
}

// requireInferredUnit refuses a time in another unit than the file began with. A
// coarse stamp beside a fine one can put two events in the wrong order.
func (j *jsonReader) requireInferredUnit(f field) {
	n, plain := j.tryNumber(f)
	allowed := n >= float64(Never) || j.inferred.isDate(n)
	if !plain || !allowed {
		j.failValue(f, fmt.Sprintf("%s since 1970, like the file's first times: %s", j.inferred.name, adviseOneUnit))
	}
}

// failMixedTimes fails because f is a date and the file's first call is not, or the reverse.
func (j *jsonReader) failMixedTimes(f field) {
	n, _ := j.tryNumber(f)
	if j.table.dated && j.unit() == noUnit && looksLikeDate(n) {
		j.failf("%w", mixedUnitsError(f, n))
		return
	}
	this, first := "a date", "a time since the start"
	firstNumber := j.numbers.all.first.n
	if j.table.dated {
		this, first = first, this
	} else if looksLikeDate(firstNumber) {
		first = "a plain number" + dateClause(firstNumber)
	}
	j.failf("%q is %s, but the file's first call is %s: use one kind of time throughout", fieldNames[f], this, first)
}
