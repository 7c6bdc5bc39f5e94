package history

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A unit is what a plain number counts.
type unit struct {
	symbol, name string
	length       time.Duration
}

var (
	// noUnit stands for a unit that the file does not give. It reads as nanoseconds.
	noUnit       = unit{}
	seconds      = unit{"s", "seconds", time.Second}
	milliseconds = unit{"ms", "milliseconds", time.Millisecond}
	microseconds = unit{"us", "microseconds", time.Microsecond}
	nanoseconds  = unit{"ns", "nanoseconds", time.Nanosecond}
)

// units has the units that a header may give, by their symbols.
var units = map[string]unit{
	"s":  seconds,
	"ms": milliseconds,
	"us": microseconds,
	"µs": microseconds, // the micro sign
	"μs": microseconds, // the Greek letter
	"ns": nanoseconds,
}

// header returns the line that declares u.
func (u unit) header() string { return fmt.Sprintf(`{"version":1,"unit":%q}`, u.symbol) }

// toSeconds converts a count of u to seconds.
func (u unit) toSeconds(n float64) float64 { return n / float64(time.Second/u.length) }

// The seconds since 1970 at which a log may have been written: 2008 to 2065.
const earliestLog, latestLog = 1.2e9, 3e9

// isDate reports whether n, as a count of u since 1970, is a date at which a log may have been written.
func (u unit) isDate(n float64) bool {
	date := u.toSeconds(n)
	return earliestLog <= date && date < latestLog
}

// dateUnits are the units whose dates could be taken for nanoseconds since a
// start, the coarsest first. No number is a date in two of them.
var dateUnits = [...]unit{seconds, milliseconds, microseconds}

// dateUnitIndex returns the index in dateUnits of the unit in which n is a date, or -1.
func dateUnitIndex(n float64) int {
	return slices.IndexFunc(dateUnits[:], func(u unit) bool { return u.isDate(n) })
}

func looksLikeDate(n float64) bool { return dateUnitIndex(n) >= 0 }

// dateClause is a clause for an error, which names the date that n looks like. It is empty if there is none.
func dateClause(n float64) string {
	i := dateUnitIndex(n)
	if i < 0 {
		return ""
	}
	day := time.Unix(int64(dateUnits[i].toSeconds(n)), 0).UTC().Format(time.DateOnly)
	return fmt.Sprintf(", which looks like %s since 1970 (%s)", dateUnits[i].name, day)
}

// mixedUnitsError is the error for n, a date in a unit that the rest of its file does not use.
func mixedUnitsError(f field, n float64) error {
	return fmt.Errorf("%q is %s%s, but the file has other times that are not: %s",
		fieldNames[f], decimal(n), dateClause(n), adviseOneUnit)
}

const adviseOneUnit = `use one kind of time throughout, or begin each part with a header that gives its "unit"`

// adviseUnit is the remedy for n, a ttl with no unit.
func adviseUnit(n float64) string {
	return fmt.Sprintf(`give its unit, as in "%ss" or "%[1]sms"`, decimal(n))
}

// decimal writes n with no exponent.
func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
