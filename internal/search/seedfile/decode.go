package seedfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/text"
)

// maxFileSize bounds a saved seed. Its nesting is bounded by its shape, a
// mapping that holds a list of mappings, and anything deeper is refused.
const maxFileSize = 256 << 10

// A lineError is a mistake and the line that it is on.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

// Decode reads and checks a saved or typed schedule. Its errors name the line.
func Decode(r io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxFileSize {
		return File{}, fmt.Errorf("it is larger than %d KiB, the limit for a schedule", maxFileSize>>10)
	}
	// Text pasted from a web page has no-break spaces, which YAML takes for letters.
	root, err := parse(bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" ")))
	if err != nil {
		return File{}, err
	}
	// The version comes first, so that a newer file is not blamed for its new fields.
	if n := child(root, "version"); n != nil {
		if version, err := readCount(n); err == nil && version > Version {
			return File{}, &lineError{n.Line, fmt.Errorf("this file is version %d, and this locksim reads up to version %d: upgrade it", version, Version)}
		}
	}
	var f File
	if err := readMapping(root, fileFields(&f, new(int))); err != nil {
		return File{}, err
	}
	var invalid *schedule.Error
	if _, err := schedule.Resolve(f.Schedule); errors.As(err, &invalid) {
		return File{}, &lineError{locate(root, invalid).Line, invalid}
	}
	return f, nil
}

func parse(data []byte) (*yaml.Node, error) {
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, notYAML(data, err)
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || !isNull(next.Content[0])) {
		return nil, &lineError{max(next.Line, document.Line), errors.New("there is more after the schedule, and a file holds only one")}
	}
	return document.Content[0], nil
}

var (
	yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	// The YAML library counts lines from zero in these, which come from its parser.
	fromZero = regexp.MustCompile(`^did not find expected (key|node|',|'-|<)`)
)

// notYAML gives a syntax error its true line. The library names none for the
// first line, or for a character that it cannot read.
func notYAML(data []byte, err error) error {
	m := yamlError.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, _ := strconv.Atoi(m[1])
	if fromZero.MatchString(m[2]) {
		line++
	} else if i := bytes.IndexFunc(data, unreadable); line == 0 && i >= 0 {
		line = 1 + bytes.Count(data[:i], []byte("\n"))
	}
	return &lineError{max(line, 1), errors.New("it is not YAML: " + m[2])}
}

func unreadable(r rune) bool {
	return r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\r\n", r)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if _, err := text.Find("", mapping.Content[i].Value, []string{key}); err == nil {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// locate returns the node that e is about, or the nearest one that is written.
func locate(n *yaml.Node, e *schedule.Error) *yaml.Node {
	if e.Fault > 0 {
		n = items(child(n, "faults"))[e.Fault-1]
	}
	if value := child(n, e.Field); value != nil {
		return value
	}
	return n
}

func readMapping(n *yaml.Node, fields []field) error {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	if n.Kind != yaml.MappingNode {
		return &lineError{n.Line, fmt.Errorf("expected fields such as \"%s: ...\", with a space after the colon", keys[0])}
	}
	var seen []string
	for i := 0; i < len(n.Content); i += 2 {
		name, value := n.Content[i], n.Content[i+1]
		key, err := text.Find("field", name.Value, keys)
		switch {
		case err != nil:
			return &lineError{name.Line, err}
		case slices.Contains(seen, key):
			return &lineError{name.Line, fmt.Errorf("%s is given twice", key)}
		case isNull(value) && key != "faults":
			return &lineError{name.Line, fmt.Errorf("%s has no value", key)}
		}
		seen = append(seen, key)
		if err := fields[slices.Index(keys, key)].read(value); errors.As(err, new(*lineError)) {
			return err
		} else if err != nil {
			return &lineError{value.Line, fmt.Errorf("%s: %w", key, err)}
		}
	}
	return nil
}

// items takes a lone value for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func readList[T any](read func(*yaml.Node) (T, error)) func(*yaml.Node) ([]T, error) {
	return func(n *yaml.Node) ([]T, error) {
		var list []T
		for _, item := range items(n) {
			value, err := read(item)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	}
}

func readFault(n *yaml.Node) (f schedule.Fault, err error) {
	if err := readMapping(n, faultFields(&f)); err != nil {
		return f, err
	}
	// "at: 12s" is short for twelve seconds after the start.
	if after, err := parseDuration(string(f.At)); err == nil {
		f.At, f.After = schedule.AtStart, f.After+after
	}
	return f, nil
}

func readOrigin(n *yaml.Node) (o Origin, err error) {
	err = readMapping(n, originFields(&o))
	return o, err
}

func readVerdicts(n *yaml.Node) (map[checker.Property]checker.Verdict, error) {
	verdicts := map[checker.Property]checker.Verdict{}
	var fields []field
	for _, property := range checker.Properties() {
		fields = append(fields, field{key: string(property), read: func(n *yaml.Node) (err error) {
			verdicts[property], err = text.Find("verdict", n.Value, []checker.Verdict{checker.OK, checker.Broken, checker.Unknown, checker.NotApplicable})
			return err
		}})
	}
	return verdicts, readMapping(n, fields)
}

func readText[T ~string](n *yaml.Node) (T, error) {
	if n.Kind != yaml.ScalarNode {
		return "", errors.New("expected a single value, written out in place")
	}
	return T(strings.TrimSpace(n.Value)), nil
}

// scalar makes a reader from a parser, and says what was wanted when that fails.
func scalar[T any](want string, parse func(string) (T, error)) func(*yaml.Node) (T, error) {
	return func(n *yaml.Node) (value T, err error) {
		s, err := readText[string](n)
		if err != nil {
			return value, err
		}
		if value, err = parse(s); err != nil {
			err = fmt.Errorf("%.40q is not %s", s, want)
		}
		return value, err
	}
}

// notZero refuses a written zero, which would otherwise silently mean the default.
func notZero[T comparable](read func(*yaml.Node) (T, error)) func(*yaml.Node) (T, error) {
	return func(n *yaml.Node) (T, error) {
		value, err := read(n)
		if err == nil && value == *new(T) {
			err = errors.New("it cannot be zero: leave it out for its default")
		}
		return value, err
	}
}

var (
	readIndex    = scalar("a whole number", strconv.Atoi)
	readCount    = notZero(readIndex)
	readSeed     = scalar("a whole number of at most 64 bits", func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) })
	readRate     = scalar("a number such as 0.5", func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
	readDuration = scalar("a duration with a unit, such as 30s or 200ms", parseDuration)
	readLength   = notZero(readDuration)
	readFlag     = scalar("true or false", func(s string) (flag bool, err error) {
		err = plain(strings.ToLower(s)).Decode(&flag)
		return flag, err
	})
)

func readNegated(n *yaml.Node) (bool, error) {
	flag, err := readFlag(n)
	return !flag, err
}

func readClock(n *yaml.Node) (bool, error) { return ParseClock(n.Value) }

// ParseClock reports whether name is the wall clock and not the simulated one.
func ParseClock(name string) (bool, error) {
	clock, err := text.Find("clock", name, []string{"simulated", "sim", "wall"})
	return clock == "wall", err
}

var units = strings.NewReplacer(
	" ", "", "\u00a0", "", "\u2212", "-", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h",
)

func parseDuration(s string) (time.Duration, error) {
	return time.ParseDuration(units.Replace(strings.ToLower(s)))
}

// ParseDuration reads a duration as people type it, such as "30 s" or "2 minutes".
func ParseDuration(s string) (time.Duration, error) { return readDuration(plain(s)) }
