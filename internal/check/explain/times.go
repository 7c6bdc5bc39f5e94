package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A timeFormat writes a story's times, each with the fewest digits that tell it from
// the others. Until chooseUnits is called, it only collects the times.
type timeFormat struct {
	times []time.Duration
	units map[time.Duration]time.Duration
}

const coarsest = 100 * time.Millisecond

func (f *timeFormat) format(d time.Duration) string {
	unit, chosen := f.units[d]
	if !chosen {
		f.times, unit = append(f.times, d), coarsest
	}
	return seconds(d, unit)
}

// chooseUnits decides what each of the collected times is rounded to.
func (f *timeFormat) chooseUnits() {
	slices.Sort(f.times)
	f.times = slices.Compact(f.times)
	f.units = map[time.Duration]time.Duration{}
	if len(f.times) == 0 {
		return
	}
	// The simulator parts simultaneous events by nanoseconds. In a long story those
	// are one moment, and the order of the sentences says which came first.
	length := f.times[len(f.times)-1] - f.times[0]
	moment := min(time.Microsecond, length/1000)
	widest := coarsest
	for widest > 1 && length > 0 && widest > length/20 {
		widest /= 10
	}
	for _, d := range f.times {
		unit := widest
		looksTheSame := func(other time.Duration) bool {
			return (other-d).Abs() > moment && other.Round(unit) == d.Round(unit)
		}
		for slices.ContainsFunc(f.times, looksTheSame) {
			unit /= 10
		}
		f.units[d] = unit
	}
}

// seconds rounds d to unit, and writes it with at least one decimal.
func seconds(d, unit time.Duration) string {
	d = d.Round(unit)
	sign := ""
	if d < 0 {
		sign, d = "-", d.Abs()
	}
	decimals := fmt.Sprintf("%09d", int64(d%time.Second))
	return fmt.Sprintf("%s%d.%s%ss", sign, int64(d/time.Second), decimals[:1], strings.TrimRight(decimals[1:], "0"))
}

// length writes how long something took.
func length(d time.Duration) string {
	if d < time.Second {
		return seconds(d, time.Millisecond)
	}
	return seconds(d, coarsest)
}
