package history

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// A numberStats finds out whether a file's plain numbers can be nanoseconds.
//
// No number says so by itself: 1772618400000 is a date in milliseconds, and also
// half an hour into a long run. So the survey asks what reading them as
// nanoseconds would make of the whole file, such as calls that take 2 ns.
type numberStats struct {
	// all has every plain stamp, and asDate those that are a date in each of dateUnits.
	all  stampStats
	asDate [len(dateUnits)]stampStats
	// hasFractions says that a plain stamp is not whole, and spelled that another
	// stamp shows its own unit.
	hasFractions, hasExplicitUnit bool
	// hasHeader says that the file has a header, and named that one of them gives a
	// protocol or an origin, as those of a run and of a Recorder do.
	hasHeader, hasRunHeader bool
	// calls spans the calls of the operations as they were read.
	calls stampStats
	// shortestLease is the shortest ttl that has a unit, and ttl the least that has none.
	shortestLease time.Duration
	smallestTTL   plainNumber
	// suspectBound is the first until or deadline that looks like a length, not a time.
	suspectBound plainNumber
}

// A plainNumber is a plain number and where it stands. Its line is zero if there is none.
type plainNumber struct {
	line  int
	field field
	n     float64
}

func (s plainNumber) errorf(format string, args ...any) error {
	return atLine(s.line, fmt.Errorf("%q is %s%s", fieldNames[s.field], decimal(s.n), fmt.Sprintf(format, args...)))
}

// A threshold is an index into paces.
type threshold int

const (
	clockTick         threshold = iota // no clock that a log is written by tells such times apart
	quickestCall             // no server answers sooner
	shortestLease
)

var thresholds = [...]time.Duration{clockTick: time.Microsecond, quickestCall: 10 * time.Microsecond, shortestLease: time.Millisecond}

// stampStats sums up some times.
type stampStats struct {
	first     plainNumber
	count     int
	low, high float64
	// returned counts the calls that returned, and under those of them that were quicker than each pace.
	returned int
	under [len(thresholds)]int
}

func (s *stampStats) add(at plainNumber) {
	if s.count == 0 {
		s.first, s.low, s.high = at, at.n, at.n
	}
	s.count++
	s.low, s.high = min(s.low, at.n), max(s.high, at.n)
}

func (s *stampStats) addLatency(length float64) {
	s.returned++
	for p, limit := range thresholds {
		if length < float64(limit) {
			s.under[p]++
		}
	}
}

func (s *stampStats) span() float64 { return s.high - s.low }

func (s *stampStats) mostlyUnder(p threshold) bool { return s.returned > 0 && 2*s.under[p] >= s.returned }

// addRecord takes a line of JSON. ttl is the lease of a line that states none.
func (s *numberStats) addRecord(line int, r *record, ttl time.Duration) {
	if r.isHeader() {
		s.addHeader(r.has(fProtocol) || r.has(fOrigin))
		return
	}
	var numbers lineTimes
	for i, f := range timeFields {
		n, plain := r.number(f)
		numbers[i] = math.NaN()
		switch {
		case plain && n < float64(epoch):
			numbers[i] = n
		case f == fCall && r.has(f):
			s.hasExplicitUnit = true
		case f == fTTL && r.has(f):
			ttl = r.duration(f, unit{})
		}
	}
	if ttl > 0 {
		s.shortestLease = min(cmp.Or(s.shortestLease, ttl), ttl)
	}
	s.addNumbers(line, Kind(strings.ToLower(r.values[fOp].Str)), numbers)
}

// addOp takes an operation as Encode writes it.
func (s *numberStats) addOp(line int, op *Op) {
	numbers := lineTimes{float64(op.Call), float64(op.Return), float64(op.TTL), float64(op.Until), float64(op.Deadline)}
	for i, n := range numbers {
		if n >= float64(epoch) {
			numbers[i] = math.NaN()
		}
	}
	s.hasExplicitUnit = s.hasExplicitUnit || op.Call >= epoch
	s.addNumbers(line, op.Kind, numbers)
	s.addCall(op.Call)
}

func (s *numberStats) addHeader(named bool) { s.hasHeader, s.hasRunHeader = true, s.hasRunHeader || named }

func (s *numberStats) addCall(call time.Duration) { s.calls.add(plainNumber{n: float64(call)}) }

var timeFields = [...]field{fCall, fReturn, fTTL, fUntil, fDeadline}

// lineTimes holds a line's timeFields, with NaN for one that is absent or shows its unit.
type lineTimes [len(timeFields)]float64

func (s *numberStats) addNumbers(line int, kind Kind, numbers lineTimes) {
	call, ret := numbers[0], numbers[1]
	for i, f := range timeFields {
		at := plainNumber{line, f, numbers[i]}
		switch {
		case math.IsNaN(at.n):
		case f == fCall || f == fReturn:
			s.addStamp(at)
		case at.n <= 0:
		case f == fTTL:
			if s.smallestTTL.line == 0 || at.n < s.smallestTTL.n {
				s.smallestTTL = at
			}
		case s.suspectBound.line == 0 && at.n < float64(thresholds[shortestLease]) && (math.IsNaN(call) || call > 1000*at.n):
			s.suspectBound = at
		}
	}
	length, u := ret-call, dateUnit(call)
	// From a call in one unit to a return in another is no length.
	if !kind.isCall() || math.IsNaN(length) || u >= 0 && dateUnit(ret) > u {
		return
	}
	s.all.addLatency(length)
	if u >= 0 {
		s.asDate[u].addLatency(length)
	}
}

func (s *numberStats) addStamp(at plainNumber) {
	s.all.add(at)
	s.hasFractions = s.hasFractions || at.n != math.Trunc(at.n)
	u := dateUnit(at.n)
	if u >= 0 {
		s.asDate[u].add(at)
	}
}

// dateUnitsOfAll returns the units, as indices into dateUnits, by which all the plain
// stamps are dates within one year. It returns none if they are not.
func (s *numberStats) dateUnitsOfAll() []int {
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
	if count < s.all.count || high-low > year {
		return nil
	}
	return found
}

// checkNanoseconds returns an error if the plain numbers are unlikely to be nanoseconds.
func (s *numberStats) checkNanoseconds() error {
	return cmp.Or(s.checkDates(), s.checkJoinedLog(), s.checkStamps(), s.checkTTL(), s.checkBound())
}

// mayBeEncoded reports whether Encode may have written the file.
func (s *numberStats) mayBeEncoded() bool { return s.hasHeader && !s.hasExplicitUnit }

// expiryDependsOn reports whether no lease has the time to run out if the stamps are
// nanoseconds, and one has if they are in u.
func (s *numberStats) expiryDependsOn(u unit) bool {
	return s.all.span() < float64(s.shortestLease) && float64(s.shortestLease) <= s.all.span()*float64(u.length)
}

// checkDates refuses stamps that are all dates, where evidentUnit could not be sure.
func (s *numberStats) checkDates() error {
	dated := s.dateUnitsOfAll()
	if len(dated) == 0 {
		return nil
	}
	first, u := s.all.first, dateUnits[dateUnit(s.all.first.n)]
	// Microseconds since 1970 are also the nanoseconds of a host that has been up for three weeks.
	uptime := u == microseconds && s.all.mostlyUnder(shortestLease) && s.expiryDependsOn(u)
	switch {
	case !s.all.mostlyUnder(quickestCall) && !uptime && (len(dated) == 1 || s.all.returned > 0):
		return nil
	case s.hasExplicitUnit:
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

func mixedUnits(at plainNumber) error { return atLine(at.line, otherUnit(at.field, at.n)) }

// checkJoinedLog refuses dates in a file whose other stamps are nanoseconds since
// a start. They show as a burst of calls that take no time, among calls that do.
func (s *numberStats) checkJoinedLog() error {
	const day = 24 * 3600
	if s.hasRunHeader && s.mayBeEncoded() {
		return nil
	}
	for i, u := range dateUnits {
		in := &s.asDate[i]
		burst := in.returned > 1 && in.under[clockTick] == in.returned && in.span() > 0 && u.date(in.span()) < day
		if burst && in.count < s.all.count && s.all.under[clockTick] == in.returned && s.all.returned > in.returned {
			return mixedUnits(in.first)
		}
	}
	return nil
}

// checkStamps refuses such stamps as 0 and 60000 beside a ttl of "30s".
func (s *numberStats) checkStamps() error {
	if s.hasExplicitUnit || !s.all.mostlyUnder(clockTick) || !s.expiryDependsOn(seconds) {
		return nil
	}
	return s.all.first.errorf(", and a plain number is nanoseconds, so the whole file would last %v of a lease of %v: "+
		`begin it with a line that gives the unit, such as %s`, time.Duration(s.all.span()), s.shortestLease, milliseconds.header())
}

// checkTTL refuses a lease that is too short to be meant, unless the file's times are as small.
func (s *numberStats) checkTTL() error {
	counters := s.all.returned == 0 || s.all.mostlyUnder(clockTick)
	switch {
	case s.smallestTTL.line == 0 || s.smallestTTL.n >= float64(thresholds[shortestLease]):
		return nil
	case s.mayBeEncoded() && (s.hasRunHeader || counters):
		return nil
	case !s.hasExplicitUnit && s.calls.span() < 100*s.smallestTTL.n && s.calls.high < float64(time.Second):
		return nil
	}
	return s.smallestTTL.errorf(", and a plain number is nanoseconds, so the lease would last %v: %s", time.Duration(s.smallestTTL.n), giveUnit(s.smallestTTL.n))
}

func giveUnit(n float64) string {
	return fmt.Sprintf(`give its unit, as in "%ss" or "%[1]sms"`, decimal(n))
}

// checkBound refuses such a deadline as 5000, on a call that was made at "1s".
func (s *numberStats) checkBound() error {
	if s.suspectBound.line == 0 || s.mayBeEncoded() {
		return nil
	}
	return s.suspectBound.errorf(`, and a plain number is nanoseconds since the start: give a time like that of "call", and not a length`)
}

// assumed says what was taken for granted in a file that raised no doubt.
func (s *numberStats) assumed() []string {
	switch {
	case s.mayBeEncoded():
		return nil
	case s.smallestTTL.line != 0 && s.smallestTTL.n < float64(time.Second):
		return []string{fmt.Sprintf("Plain numbers are nanoseconds, so a ttl of %s is %v.", decimal(s.smallestTTL.n), time.Duration(s.smallestTTL.n))}
	case s.shortestLease != 0 && s.all.count > 0 && s.all.span() < float64(s.shortestLease):
		return []string{fmt.Sprintf("Plain numbers are nanoseconds, so the calls span %v and no lease runs out.", time.Duration(s.all.span()))}
	}
	return nil
}
