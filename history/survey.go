package history

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// A survey finds out whether a file's plain numbers can be nanoseconds.
//
// No number says so by itself: 1772618400000 is a date in milliseconds, and also
// half an hour into a long run. So the survey asks what reading them as
// nanoseconds would make of the whole file, such as calls that take 2 ns.
type survey struct {
	// plain has every plain stamp, and asDate those that are a date in each of dateUnits.
	plain  stamps
	asDate [len(dateUnits)]stamps
	// fractions says that a plain stamp is not whole, and spelled that another
	// stamp shows its own unit.
	fractions, spelled bool
	// headed says that the file has a header, and named that one of them gives a
	// protocol or an origin, as those of a run and of a Recorder do.
	headed, named bool
	// calls spans the calls of the operations as they were read.
	calls stamps
	// lease is the shortest ttl that has a unit, and ttl the least that has none.
	lease time.Duration
	ttl   sighting
	// bound is the first until or deadline that looks like a length, not a time.
	bound sighting
}

// A sighting is a plain number and where it stands. Its line is zero if there is none.
type sighting struct {
	line  int
	field field
	n     float64
}

func (s sighting) errorf(format string, args ...any) error {
	return atLine(s.line, fmt.Errorf("%q is %s%s", fieldNames[s.field], decimal(s.n), fmt.Sprintf(format, args...)))
}

// A pace is an index into paces.
type pace int

const (
	tick         pace = iota // no clock that a log is written by tells such times apart
	quickestCall             // no server answers sooner
	shortestLease
)

var paces = [...]time.Duration{tick: time.Microsecond, quickestCall: 10 * time.Microsecond, shortestLease: time.Millisecond}

// stamps sums up some times.
type stamps struct {
	first     sighting
	count     int
	low, high float64
	// timed counts the calls that returned, and under those of them that were quicker than each pace.
	timed int
	under [len(paces)]int
}

func (s *stamps) add(at sighting) {
	if s.count == 0 {
		s.first, s.low, s.high = at, at.n, at.n
	}
	s.count++
	s.low, s.high = min(s.low, at.n), max(s.high, at.n)
}

func (s *stamps) addLength(length float64) {
	s.timed++
	for p, limit := range paces {
		if length < float64(limit) {
			s.under[p]++
		}
	}
}

func (s *stamps) span() float64 { return s.high - s.low }

func (s *stamps) mostlyUnder(p pace) bool { return s.timed > 0 && 2*s.under[p] >= s.timed }

// addRecord takes a line of JSON. ttl is the lease of a line that states none.
func (s *survey) addRecord(line int, r *record, ttl time.Duration) {
	if r.isHeader() {
		s.addHeader(r.has(fProtocol) || r.has(fOrigin))
		return
	}
	var numbers plainNumbers
	for i, f := range timeFields {
		n, plain := r.number(f)
		numbers[i] = math.NaN()
		switch {
		case plain && n < float64(epoch):
			numbers[i] = n
		case f == fCall && r.has(f):
			s.spelled = true
		case f == fTTL && r.has(f):
			ttl = r.duration(f, unit{})
		}
	}
	if ttl > 0 {
		s.lease = min(cmp.Or(s.lease, ttl), ttl)
	}
	s.addNumbers(line, Kind(strings.ToLower(r.values[fOp].Str)), numbers)
}

// addOp takes an operation as Encode writes it.
func (s *survey) addOp(line int, op *Op) {
	numbers := plainNumbers{float64(op.Call), float64(op.Return), float64(op.TTL), float64(op.Until), float64(op.Deadline)}
	for i, n := range numbers {
		if n >= float64(epoch) {
			numbers[i] = math.NaN()
		}
	}
	s.spelled = s.spelled || op.Call >= epoch
	s.addNumbers(line, op.Kind, numbers)
	s.addCall(op.Call)
}

func (s *survey) addHeader(named bool) { s.headed, s.named = true, s.named || named }

func (s *survey) addCall(call time.Duration) { s.calls.add(sighting{n: float64(call)}) }

var timeFields = [...]field{fCall, fReturn, fTTL, fUntil, fDeadline}

// plainNumbers holds a line's timeFields, with NaN for one that is absent or shows its unit.
type plainNumbers [len(timeFields)]float64

func (s *survey) addNumbers(line int, kind Kind, numbers plainNumbers) {
	call, ret := numbers[0], numbers[1]
	for i, f := range timeFields {
		at := sighting{line, f, numbers[i]}
		switch {
		case math.IsNaN(at.n):
		case f == fCall || f == fReturn:
			s.addStamp(at)
		case at.n <= 0:
		case f == fTTL:
			if s.ttl.line == 0 || at.n < s.ttl.n {
				s.ttl = at
			}
		case s.bound.line == 0 && at.n < float64(paces[shortestLease]) && (math.IsNaN(call) || call > 1000*at.n):
			s.bound = at
		}
	}
	length, u := ret-call, dateUnit(call)
	// From a call in one unit to a return in another is no length.
	if !kind.isCall() || math.IsNaN(length) || u >= 0 && dateUnit(ret) > u {
		return
	}
	s.plain.addLength(length)
	if u >= 0 {
		s.asDate[u].addLength(length)
	}
}

func (s *survey) addStamp(at sighting) {
	s.plain.add(at)
	s.fractions = s.fractions || at.n != math.Trunc(at.n)
	u := dateUnit(at.n)
	if u >= 0 {
		s.asDate[u].add(at)
	}
}

// dated returns the units, as indices into dateUnits, by which all the plain
// stamps are dates within one year. It returns none if they are not.
func (s *survey) dated() []int {
	const year = 366 * 24 * 3600
	var found []int
	count, low, high := 0, latestLog, earliestLog
	for i, u := range dateUnits {
		in := &s.asDate[i]
		if in.count > 0 {
			found, count = append(found, i), count+in.count
			low, high = min(low, u.date(in.low)), max(high, u.date(in.high))
		}
	}
	if count < s.plain.count || high-low > year {
		return nil
	}
	return found
}

// doubt returns an error if the plain numbers are unlikely to be nanoseconds.
func (s *survey) doubt() error {
	return cmp.Or(s.doubtDates(), s.doubtJoinedLog(), s.doubtStamps(), s.doubtTTL(), s.doubtBound())
}

// encoded reports whether Encode may have written the file.
func (s *survey) encoded() bool { return s.headed && !s.spelled }

// hangsOn reports whether no lease has the time to run out if the stamps are
// nanoseconds, and one has if they are in u.
func (s *survey) hangsOn(u unit) bool {
	return s.plain.span() < float64(s.lease) && float64(s.lease) <= s.plain.span()*float64(u.length)
}

// doubtDates refuses stamps that are all dates, where evidentUnit could not be sure.
func (s *survey) doubtDates() error {
	dated := s.dated()
	if len(dated) == 0 {
		return nil
	}
	first, u := s.plain.first, dateUnits[dateUnit(s.plain.first.n)]
	// Microseconds since 1970 are also the nanoseconds of a host that has been up for three weeks.
	uptime := u == microseconds && s.plain.mostlyUnder(shortestLease) && s.hangsOn(u)
	switch {
	case !s.plain.mostlyUnder(quickestCall) && !uptime && (len(dated) == 1 || s.plain.timed > 0):
		return nil
	case s.spelled:
		return mixedUnits(first)
	case len(dated) == 1:
		return first.errorf("%s, but a plain number is nanoseconds: begin the file with the line %s, or with %s",
			looksLike(first.n), u.header(), nanoseconds.header())
	}
	other := s.asDate[dated[0]].first
	if other == first {
		other = s.asDate[dated[1]].first
	}
	return mixedUnits(other)
}

func mixedUnits(at sighting) error { return atLine(at.line, otherUnit(at.field, at.n)) }

// doubtJoinedLog refuses dates in a file whose other stamps are nanoseconds since
// a start. They show as a burst of calls that take no time, among calls that do.
func (s *survey) doubtJoinedLog() error {
	const day = 24 * 3600
	if s.named && s.encoded() {
		return nil
	}
	for i, u := range dateUnits {
		in := &s.asDate[i]
		burst := in.timed > 1 && in.under[tick] == in.timed && in.span() > 0 && u.date(in.span()) < day
		if burst && in.count < s.plain.count && s.plain.under[tick] == in.timed && s.plain.timed > in.timed {
			return mixedUnits(in.first)
		}
	}
	return nil
}

// doubtStamps refuses such stamps as 0 and 60000 beside a ttl of "30s".
func (s *survey) doubtStamps() error {
	if s.spelled || !s.plain.mostlyUnder(tick) || !s.hangsOn(seconds) {
		return nil
	}
	return s.plain.first.errorf(", and a plain number is nanoseconds, so the whole file would last %v of a lease of %v: "+
		`begin it with a line that gives the unit, such as %s`, time.Duration(s.plain.span()), s.lease, milliseconds.header())
}

// doubtTTL refuses a lease that is too short to be meant, unless the file's times are as small.
func (s *survey) doubtTTL() error {
	counters := s.plain.timed == 0 || s.plain.mostlyUnder(tick)
	switch {
	case s.ttl.line == 0 || s.ttl.n >= float64(paces[shortestLease]):
		return nil
	case s.encoded() && (s.named || counters):
		return nil
	case !s.spelled && s.calls.span() < 100*s.ttl.n && s.calls.high < float64(time.Second):
		return nil
	}
	return s.ttl.errorf(", and a plain number is nanoseconds, so the lease would last %v: %s", time.Duration(s.ttl.n), giveUnit(s.ttl.n))
}

func giveUnit(n float64) string {
	return fmt.Sprintf(`give its unit, as in "%ss" or "%[1]sms"`, decimal(n))
}

// doubtBound refuses such a deadline as 5000, on a call that was made at "1s".
func (s *survey) doubtBound() error {
	if s.bound.line == 0 || s.encoded() {
		return nil
	}
	return s.bound.errorf(`, and a plain number is nanoseconds since the start: give a time like that of "call", and not a length`)
}

// assumed says what was taken for granted in a file that raised no doubt.
func (s *survey) assumed() []string {
	switch {
	case s.encoded():
		return nil
	case s.ttl.line != 0 && s.ttl.n < float64(time.Second):
		return []string{fmt.Sprintf("Plain numbers are nanoseconds, so a ttl of %s is %v.", decimal(s.ttl.n), time.Duration(s.ttl.n))}
	case s.lease != 0 && s.plain.count > 0 && s.plain.span() < float64(s.lease):
		return []string{fmt.Sprintf("Plain numbers are nanoseconds, so the calls span %v and no lease runs out.", time.Duration(s.plain.span()))}
	}
	return nil
}
