package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A clock writes a story's times, each with the fewest digits that tell it from
// the others.
type clock struct {
	times []time.Duration
	units map[time.Duration]time.Duration
}

const coarsest = 100 * time.Millisecond

func (c *clock) format(d time.Duration) string {
	unit, settled := c.units[d]
	if !settled {
		c.times, unit = append(c.times, d), coarsest
	}
	return seconds(d, unit)
}

func (c *clock) settle() {
	slices.Sort(c.times)
	c.times = slices.Compact(c.times)
	c.units = map[time.Duration]time.Duration{}
	if len(c.times) == 0 {
		return
	}
	// The simulator parts simultaneous events by nanoseconds. In a long story those
	// are one moment, and the order of the sentences says which came first.
	length := c.times[len(c.times)-1] - c.times[0]
	moment := min(time.Microsecond, length/1000)
	unit := coarsest
	for unit > 1 && length > 0 && unit > length/20 {
		unit /= 10
	}
	for _, d := range c.times {
		u := unit
		for slices.ContainsFunc(c.times, func(o time.Duration) bool { return (o-d).Abs() > moment && o.Round(u) == d.Round(u) }) {
			u /= 10
		}
		c.units[d] = u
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
