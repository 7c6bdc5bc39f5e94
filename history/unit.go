package history

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// A unit is what a plain number counts. The zero unit is one that nobody gave,
// and reads as nanoseconds.
type unit struct {
	symbol, name string
	length       time.Duration
}

var (
	seconds      = unit{"s", "seconds", time.Second}
	milliseconds = unit{"ms", "milliseconds", time.Millisecond}
	microseconds = unit{"us", "microseconds", time.Microsecond}
	nanoseconds  = unit{"ns", "nanoseconds", time.Nanosecond}
)

// units are those that a header may give.
var units = map[string]unit{"s": seconds, "ms": milliseconds, "us": microseconds, "µs": microseconds, "μs": microseconds, "ns": nanoseconds}

// The seconds since 1970 at which a log may have been written: 2008 to 2065.
const earliestLog, latestLog = 1.2e9, 3e9

// dateUnits are the units whose dates could be taken for nanoseconds since a start.
var dateUnits = [...]unit{seconds, milliseconds, microseconds}

// date reads n as a count of u since 1970, and gives it in seconds.
func (u unit) date(n float64) float64 { return n / float64(time.Second/u.length) }

// dateUnit returns the index in dateUnits by which n is a log's date, or -1.
func dateUnit(n float64) int {
	for i := range dateUnits {
		date := dateUnits[i].date(n)
		if earliestLog <= date && date < latestLog {
			return i
		}
	}
	return -1
}

// looksLike is a clause that names the unit in which n is a date. It is empty if there is none.
func looksLike(n float64) string {
	i := dateUnit(n)
	if i < 0 {
		return ""
	}
	day := time.Unix(int64(dateUnits[i].date(n)), 0).UTC().Format(time.DateOnly)
	return fmt.Sprintf(", which looks like %s since 1970 (%s)", dateUnits[i].name, day)
}

const oneUnit = `use one kind of time throughout, or begin each part with a header that gives its "unit"`

// otherUnit is the error for n, a date in a unit that the rest of its file does not use.
func otherUnit(f field, n float64) error {
	return fmt.Errorf("%q is %s%s, but the file has other times that are not: %s", fieldNames[f], decimal(n), looksLike(n), oneUnit)
}

// header is the line that declares u.
func (u unit) header() string { return fmt.Sprintf(`{"version":%d,"unit":%q}`, version, u.symbol) }

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// inferUnit returns the unit of a file whose first lines can only be dates in
// that unit, or else the zero unit. Whole seconds are never evident: they are too
// coarse to check a lock by, unless the file asks for it.
func inferUnit(head []byte) unit {
	var s numberStats
	wholeLines := head[:bytes.LastIndexByte(head, '}')+1]
	// A bad line ends the survey, and is reported when the file is read.
	_ = eachLine(bytes.NewReader(wholeLines), func(line int, text []byte) error {
		var r record
		err := r.parse(string(text))
		s.addRecord(line, &r, 0)
		return err
	})
	dated := s.dateUnitsOfAll()
	if len(dated) != 1 || s.hasExplicitUnit || !s.all.mostlyUnder(quickestCall) || dateUnits[dated[0]] == seconds && !s.hasFractions {
		return unit{}
	}
	return dateUnits[dated[0]]
}
