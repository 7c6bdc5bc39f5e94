package seedfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/text"
)

// The types of a document's single values. Each reads its own text, because the
// YAML library would read 2.5 clients as 2 and 010 as 8, and refuse "30 s".
type (
	index    int           // a whole number
	count    int           // a whole number other than zero
	seed     uint64        // a whole number of 64 bits
	rate     float64       // any number
	duration time.Duration // a duration with its unit
	length   time.Duration // a duration other than zero
	zone     time.Duration // a length that is written in hours
	flag     bool          // true or false, in any letter case
	negated  bool          // a flag that the file states the other way round
	clock    bool          // true for the wall clock
	verdict  checker.Verdict
)

// expected turns a parser's failure into an error that says what typed should have been.
func expected(want string, typed []byte, err error) error {
	if err != nil {
		return fmt.Errorf("%.40q is not %s", typed, want)
	}
	return nil
}

// notZero refuses a written zero, which would otherwise silently mean the default.
func notZero[T count | length](value T) error {
	if value == 0 {
		return errors.New("it cannot be zero: leave it out for its default")
	}
	return nil
}

func (i *index) UnmarshalText(typed []byte) error {
	n, err := strconv.Atoi(string(typed))
	*i = index(n)
	return expected("a whole number", typed, err)
}

func (c *count) UnmarshalText(typed []byte) error {
	err := (*index)(c).UnmarshalText(typed)
	return cmp.Or(err, notZero(*c))
}

func (s *seed) UnmarshalText(typed []byte) error {
	n, err := strconv.ParseUint(string(typed), 10, 64)
	*s = seed(n)
	return expected("a whole number of at most 64 bits", typed, err)
}

func (r *rate) UnmarshalText(typed []byte) error {
	n, err := strconv.ParseFloat(string(typed), 64)
	*r = rate(n)
	return expected("a number such as 0.5", typed, err)
}

func (d *duration) UnmarshalText(typed []byte) error {
	parsed, err := ParseDuration(string(typed))
	*d = duration(parsed)
	return err
}

// MarshalText keeps to seconds, which are easier to compare with a TTL than 1m15s.
func (d duration) MarshalText() ([]byte, error) {
	exact := time.Duration(d)
	if exact.Abs() < time.Second || exact%time.Millisecond != 0 {
		return []byte(exact.String()), nil
	}
	return []byte(strconv.FormatFloat(float64(exact.Milliseconds())/1000, 'f', -1, 64) + "s"), nil
}

func (l *length) UnmarshalText(typed []byte) error {
	err := (*duration)(l).UnmarshalText(typed)
	return cmp.Or(err, notZero(*l))
}

func (l length) MarshalText() ([]byte, error) { return duration(l).MarshalText() }

func (z *zone) UnmarshalText(typed []byte) error { return (*length)(z).UnmarshalText(typed) }

func (z zone) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%gh", time.Duration(z).Hours()), nil
}

func (f *flag) UnmarshalText(typed []byte) error {
	lower := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(string(typed))}
	return expected("true or false", typed, lower.Decode((*bool)(f)))
}

func (n *negated) UnmarshalText(typed []byte) error {
	var stated flag
	err := stated.UnmarshalText(typed)
	*n = negated(!stated)
	return err
}

func (n negated) MarshalYAML() (any, error) { return !bool(n), nil }

func (c *clock) UnmarshalText(typed []byte) error {
	wall, err := ParseClock(string(typed))
	*c = clock(wall)
	return err
}

func (c clock) MarshalText() ([]byte, error) {
	if c {
		return []byte("wall"), nil
	}
	return []byte("simulated"), nil
}

func (v *verdict) UnmarshalText(typed []byte) error {
	known := []checker.Verdict{checker.OK, checker.Broken, checker.Unknown, checker.NotApplicable}
	found, err := text.Find("verdict", string(typed), known)
	*v = verdict(found)
	return err
}

// ParseClock reports whether name is the wall clock and not the simulated one.
func ParseClock(name string) (bool, error) {
	found, err := text.Find("clock", name, []string{"simulated", "sim", "wall"})
	return found == "wall", err
}

// goUnits turns a duration as people spell it into one that [time.ParseDuration] reads.
var goUnits = strings.NewReplacer(
	" ", "", "\u00a0", "", "\u2212", "-",
	"milliseconds", "ms", "millisecond", "ms",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h",
)

// ParseDuration reads a duration as people type it, such as "30 s" or "2 minutes".
func ParseDuration(typed string) (time.Duration, error) {
	typed = strings.TrimSpace(typed)
	d, err := time.ParseDuration(goUnits.Replace(strings.ToLower(typed)))
	return d, expected("a duration with a unit, such as 30s or 200ms", []byte(typed), err)
}
