package history

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// A numberStats sums up a file's plain numbers: its times and ttls that have no unit.
//
// No number shows its unit by itself: 1772618400000 is a date in milliseconds, and
// also half an hour of nanoseconds into a long run. So the checks of numbercheck.go ask
// what nanoseconds would make of the whole file, such as calls that take 2 ns.
type numberStats struct {
	// all has every plain stamp, which is a call or a return.
	all stampStats
	// asDate has, for each of dateUnits, the plain stamps that are dates in that unit.
	asDate [len(dateUnits)]stampStats
	// calls has the call of every operation, plain or not, in nanoseconds.
	calls stampStats
	// hasFractions says that some plain stamp is not whole.
	hasFractions bool
	// hasExplicitUnit says that some call shows its own unit, as "1.5s" and a date do.
	hasExplicitUnit bool
	// hasHeader says that the file has a header.
	hasHeader bool
	// hasRunHeader says that a header gives a protocol or an origin, as those of a run and of a Recorder do.
	hasRunHeader bool
	// shortestLease is the shortest ttl that has a unit, or zero.
	shortestLease time.Duration
	// smallestTTL is the smallest ttl that has no unit.
	smallestTTL plainNumber
	// suspectBound is the first until or deadline that looks like a length, and not a time.
	suspectBound plainNumber
}

// A plainNumber is a number with no unit, and its place in the file. The zero value stands for none.
type plainNumber struct {
	line  int
	field field
	n     float64
}

func (p plainNumber) exists() bool { return p.line != 0 }

// A threshold names a length of time that is too short to be likely. It is an index into thresholds.
type threshold int

const (
	clockTick    threshold = iota // no clock that stamps a log tells closer times apart
	quickestCall                  // no server answers sooner
	leastLease                    // no lock grants a shorter lease
)

var thresholds = [...]time.Duration{
	clockTick:    time.Microsecond,
	quickestCall: 10 * time.Microsecond,
	leastLease:   time.Millisecond,
}

// exceeds reports whether t is longer than n nanoseconds.
func (t threshold) exceeds(n float64) bool { return n < float64(thresholds[t]) }

// A stampStats sums up some stamps, and the latencies of their calls.
type stampStats struct {
	first     plainNumber
	count     int
	low, high float64
	// returned counts the calls that returned.
	returned int
	// under counts, for each threshold, the calls that returned in less time.
	under [len(thresholds)]int
}

func (s *stampStats) add(stamp plainNumber) {
	if s.count == 0 {
		s.first, s.low, s.high = stamp, stamp.n, stamp.n
	}
	s.count++
	s.low, s.high = min(s.low, stamp.n), max(s.high, stamp.n)
}

func (s *stampStats) addLatency(latency float64) {
	s.returned++
	for t := range threshold(len(thresholds)) {
		if t.exceeds(latency) {
			s.under[t]++
		}
	}
}

func (s *stampStats) span() float64 { return s.high - s.low }

// mostlyUnder reports whether at least half of the calls that returned took less than t.
func (s *stampStats) mostlyUnder(t threshold) bool {
	return s.returned > 0 && 2*s.under[t] >= s.returned
}

// plainTimes holds the plain numbers of one line, with NaN for a field that is absent or shows its unit.
type plainTimes struct{ call, ret, ttl, sessionTTL, until, deadline float64 }

// unlessDate returns n, or NaN if n is a date in nanoseconds, whose size shows its unit.
func unlessDate(n float64) float64 {
	if n >= float64(minDate) {
		return math.NaN()
	}
	return n
}

// addRecord adds a line of JSON. ttl is the lease of a line that states none.
func (s *numberStats) addRecord(line int, r *record, ttl time.Duration) {
	if r.isHeader() {
		s.addHeader(r.has(fProtocol) || r.has(fOrigin))
		return
	}
	plain := func(f field) float64 {
		n, ok := r.tryNumber(f)
		if !ok {
			return math.NaN()
		}
		return unlessDate(n)
	}
	times := plainTimes{plain(fCall), plain(fReturn), plain(fTTL), plain(fSessionTTL), plain(fUntil), plain(fDeadline)}
	if r.has(fCall) && math.IsNaN(times.call) {
		s.hasExplicitUnit = true
	}
	switch {
	case r.has(fTTL) && math.IsNaN(times.ttl):
		ttl = r.duration(fTTL, noUnit)
	case r.has(fSessionTTL) && math.IsNaN(times.sessionTTL):
		ttl = r.duration(fSessionTTL, noUnit)
	}
	if ttl > 0 {
		s.shortestLease = min(cmp.Or(s.shortestLease, ttl), ttl)
	}
	s.addTimes(line, Kind(strings.ToLower(r.values[fOp].Str)), times)
}

// addOp adds the line that Encode writes for op.
func (s *numberStats) addOp(line int, op *Op) {
	plain := func(d time.Duration) float64 { return unlessDate(float64(d)) }
	if op.Call >= minDate {
		s.hasExplicitUnit = true
	}
	times := plainTimes{plain(op.Call), plain(op.Return), plain(op.TTL), plain(op.SessionTTL), plain(op.Until), plain(op.Deadline)}
	s.addTimes(line, op.Kind, times)
	s.addCall(op.Call)
}

func (s *numberStats) addHeader(ofRun bool) {
	s.hasHeader = true
	s.hasRunHeader = s.hasRunHeader || ofRun
}

func (s *numberStats) addCall(call time.Duration) { s.calls.add(plainNumber{n: float64(call)}) }

func (s *numberStats) addTimes(line int, kind Kind, times plainTimes) {
	s.addStamp(plainNumber{line, fCall, times.call})
	s.addStamp(plainNumber{line, fReturn, times.ret})
	s.addTTL(plainNumber{line, fTTL, times.ttl})
	s.addTTL(plainNumber{line, fSessionTTL, times.sessionTTL})
	s.addBound(plainNumber{line, fUntil, times.until}, times.call)
	s.addBound(plainNumber{line, fDeadline, times.deadline}, times.call)
	if kind.isCall() {
		s.addLatency(times.call, times.ret)
	}
}

func (s *numberStats) addStamp(stamp plainNumber) {
	if math.IsNaN(stamp.n) {
		return
	}
	s.all.add(stamp)
	s.hasFractions = s.hasFractions || stamp.n != math.Trunc(stamp.n)
	i := dateUnitIndex(stamp.n)
	if i >= 0 {
		s.asDate[i].add(stamp)
	}
}

func (s *numberStats) addTTL(ttl plainNumber) {
	if math.IsNaN(ttl.n) || ttl.n <= 0 {
		return
	}
	if !s.smallestTTL.exists() || ttl.n < s.smallestTTL.n {
		s.smallestTTL = ttl
	}
}

// addBound adds an until or a deadline. It is suspect if it is tiny, and its line's call is not.
func (s *numberStats) addBound(bound plainNumber, call float64) {
	tiny := bound.n > 0 && leastLease.exceeds(bound.n)
	longBeforeCall := math.IsNaN(call) || call > 1000*bound.n
	if tiny && longBeforeCall && !s.suspectBound.exists() {
		s.suspectBound = bound
	}
}

// addLatency adds the time that a call took, if both of its stamps are plain and may be in one unit.
func (s *numberStats) addLatency(call, ret float64) {
	latency := ret - call
	i := dateUnitIndex(call)
	returnsInFinerUnit := i >= 0 && dateUnitIndex(ret) > i
	if math.IsNaN(latency) || returnsInFinerUnit {
		return
	}
	s.all.addLatency(latency)
	if i >= 0 {
		s.asDate[i].addLatency(latency)
	}
}

// dateUnitsOfAll returns the units, as indices into dateUnits, in which the plain stamps
// are dates. It returns none unless every plain stamp is a date, and all are within one year.
func (s *numberStats) dateUnitsOfAll() []int {
	const year = 366 * 24 * 3600
	var found []int
	count, low, high := 0, latestLog, earliestLog
	for i, u := range dateUnits {
		dates := &s.asDate[i]
		if dates.count == 0 {
			continue
		}
		found = append(found, i)
		count += dates.count
		low, high = min(low, u.toSeconds(dates.low)), max(high, u.toSeconds(dates.high))
	}
	if count < s.all.count || high-low > year {
		return nil
	}
	return found
}
