package history

import (
	"bytes"
	"cmp"
	"fmt"
	"time"
)

// This file decides what the plain numbers of a file with no "unit" are. It
// follows the table under "Plain numbers" in docs/histories.md.

// inferUnit returns the unit of a file that begins with head, if its first stamps
// can only be dates in that unit, and otherwise noUnit. It never infers whole
// seconds: they are too coarse to check a lock by, unless a header asks for them.
func inferUnit(head []byte) unit {
	var s numberStats
	wholeLines := head[:bytes.LastIndexByte(head, '}')+1]
	// A bad line ends this sample early. Its error is reported when the file is read.
	_ = eachLine(bytes.NewReader(wholeLines), func(line int, text []byte) error {
		var r record
		err := r.parse(string(text))
		s.addRecord(line, &r, 0)
		return err
	})
	dated := s.dateUnitsOfAll()
	if len(dated) != 1 || s.hasExplicitUnit || !s.all.mostlyUnder(quickestCall) {
		return noUnit
	}
	u := dateUnits[dated[0]]
	if u == seconds && !s.hasFractions {
		return noUnit
	}
	return u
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
	lease, span := float64(s.shortestLease), s.all.span()
	return span < lease && lease <= span*float64(u.length)
}

// checkDates refuses stamps that are all dates, but whose unit inferUnit could not tell.
func (s *numberStats) checkDates() error {
	dated := s.dateUnitsOfAll()
	if len(dated) == 0 {
		return nil
	}
	first := s.all.first
	u := dateUnits[dateUnitIndex(first.n)]
	tooQuick := s.all.mostlyUnder(quickestCall)
	// Microseconds since 1970 are also the nanoseconds of a host that has been up for three weeks.
	ambiguous := u == microseconds && s.all.mostlyUnder(leastLease) && s.expiryDependsOn(u)
	// Where no call returned, no latency speaks for nanoseconds.
	mixedWithNoLatency := len(dated) > 1 && s.all.returned == 0
	switch {
	case !tooQuick && !ambiguous && !mixedWithNoLatency:
		return nil
	case s.hasExplicitUnit:
		return first.mixedUnits()
	case len(dated) == 1:
		return first.errorf("%s, but a plain number is nanoseconds: begin the file with the line %s, or with %s",
			dateClause(first.n), u.header(), nanoseconds.header())
	}
	other := s.asDate[dated[0]].first
	if other == first {
		other = s.asDate[dated[1]].first
	}
	return other.mixedUnits()
}

// checkJoinedLog refuses dates in a file whose other stamps are nanoseconds since
// a start. The dates show as a burst of calls that take no time, among calls that do.
func (s *numberStats) checkJoinedLog() error {
	const day = 24 * 3600
	if s.hasRunHeader && s.mayBeEncoded() {
		return nil
	}
	for i, u := range dateUnits {
		dates := &s.asDate[i]
		takeNoTime := dates.returned > 1 && dates.under[clockTick] == dates.returned
		withinADay := dates.span() > 0 && u.toSeconds(dates.span()) < day
		hasOtherCalls := s.all.count > dates.count && s.all.returned > dates.returned
		othersTakeTime := s.all.under[clockTick] == dates.returned
		if takeNoTime && withinADay && hasOtherCalls && othersTakeTime {
			return dates.first.mixedUnits()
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
		"begin it with a line that gives the unit, such as %s",
		time.Duration(s.all.span()), s.shortestLease, milliseconds.header())
}

// checkTTL refuses a lease that is too short to be meant, unless the file's times
// are as small, or a run or a Recorder wrote the file.
func (s *numberStats) checkTTL() error {
	ttl := s.smallestTTL
	if !ttl.exists() || !leastLease.exceeds(ttl.n) {
		return nil
	}
	stampsAreCounters := s.all.returned == 0 || s.all.mostlyUnder(clockTick)
	likeEncodedFile := s.hasRunHeader || stampsAreCounters
	if s.mayBeEncoded() && likeEncodedFile {
		return nil
	}
	timesAreAsSmall := s.calls.span() < 100*ttl.n && s.calls.high < float64(time.Second)
	if timesAreAsSmall && !s.hasExplicitUnit {
		return nil
	}
	return ttl.errorf(", and a plain number is nanoseconds, so the lease would last %v: %s",
		time.Duration(ttl.n), adviseUnit(ttl.n))
}

// checkBound refuses such a deadline as 5000, on a call that was made at "1s".
func (s *numberStats) checkBound() error {
	if !s.suspectBound.exists() || s.mayBeEncoded() {
		return nil
	}
	return s.suspectBound.errorf(", and a plain number is nanoseconds since the start: " +
		`give a time like that of "call", and not a length`)
}

// assumed returns a sentence for a file that passes the checks, and may still be in another unit.
func (s *numberStats) assumed() []string {
	const preface = "Plain numbers are nanoseconds, so "
	ttl, span := s.smallestTTL, s.all.span()
	switch {
	case s.mayBeEncoded():
		return nil
	case ttl.exists() && ttl.n < float64(time.Second):
		return []string{fmt.Sprintf(preface+"a ttl of %s is %v.", decimal(ttl.n), time.Duration(ttl.n))}
	case s.shortestLease != 0 && s.all.count > 0 && span < float64(s.shortestLease):
		return []string{fmt.Sprintf(preface+"the calls span %v and no lease runs out.", time.Duration(span))}
	}
	return nil
}

// errorf returns an error that names p and its line, and goes on with the formatted clause.
func (p plainNumber) errorf(format string, args ...any) error {
	return atLine(p.line, fmt.Errorf("%q is %s%s", fieldNames[p.field], decimal(p.n), fmt.Sprintf(format, args...)))
}

func (p plainNumber) mixedUnits() error { return atLine(p.line, mixedUnitsError(p.field, p.n)) }
