package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"olympos.io/encoding/edn"
)

// brackets follows the nesting of JSON or EDN, a byte at a time.
type brackets struct {
	depth           int
	quoted, escaped bool
}

func (b *brackets) scan(c byte) {
	switch {
	case b.escaped:
		b.escaped = false
	case c == '\\':
		b.escaped = true
	case c == '"':
		b.quoted = !b.quoted
	case b.quoted:
	case c == '{' || c == '[' || c == '(':
		b.depth++
	case c == '}' || c == ']' || c == ')':
		b.depth--
	}
}

// A mapSplitter cuts a Jepsen file into its events. The EDN parser knows no line
// numbers and no limits, and would hold the whole of one vector in memory.
type mapSplitter struct {
	brackets
	// event is the map so far, which began on line start.
	event       []byte
	start, line int
	// tagLength counts the bytes of the tag being skipped.
	tagLength int
	// listed says that the events are inside a vector or a list, still open.
	listed, comment, tag bool
	previous             byte
}

func readEDN(r *bufio.Reader, j *jepsen) error {
	s := mapSplitter{line: 1}
	for {
		c, err := r.ReadByte()
		if errors.Is(err, io.EOF) {
			return s.finish()
		}
		if err != nil {
			return err
		}
		whole, err := s.take(c)
		if whole {
			err = j.readEDN(s.start, s.event)
		}
		if err != nil {
			return atLine(s.start, err)
		}
	}
}

// take reports whether c completes an event.
func (s *mapSplitter) take(c byte) (bool, error) {
	if c == '\r' || c == '\n' && s.previous != '\r' {
		s.line++
		s.comment = false
	}
	s.previous = c
	if s.comment = s.comment || c == ';' && !s.quoted && !s.escaped; s.comment {
		return false, nil
	}
	if s.depth == 0 {
		s.start, s.event = s.line, s.event[:0]
		if c != '{' {
			return false, s.between(c)
		}
		s.tag = false
	}
	s.scan(c)
	s.event = append(s.event, c)
	switch {
	case s.depth > maxNesting:
		return false, errNesting
	case len(s.event) > maxLine:
		return false, fmt.Errorf("the event is not closed within the limit of %d MiB", maxLine>>20)
	}
	return s.depth == 0, nil
}

// between takes what stands outside the events: the vector's brackets, and tags
// such as #jepsen.history.Op.
func (s *mapSplitter) between(c byte) error {
	switch {
	case strings.IndexByte(" \t\r\n,", c) >= 0:
		s.tag = false
	case c == '_' && s.tag && s.tagLength == 1:
		return errors.New("an event is commented out with #_: remove it, or use a semicolon")
	case c == '#' || s.tag:
		if !s.tag {
			s.tagLength = 0
		}
		s.tag = true
		s.tagLength++
	case (c == '[' || c == '(') && !s.listed:
		s.listed = true
	case (c == ']' || c == ')') && s.listed:
		s.listed = false
	default:
		return fmt.Errorf("found %q where the next event, a map, should start", c)
	}
	return nil
}

func (s *mapSplitter) finish() error {
	switch {
	case s.depth > 0:
		return atLine(s.start, errors.New("the event is cut off before its closing brace"))
	case s.listed:
		return atLine(s.start, errors.New("the file is cut off before the closing bracket of its events"))
	}
	return nil
}

// An ednEvent keeps raw the fields whose type varies.
type ednEvent struct {
	Type    edn.Keyword    `edn:"type"`
	F       edn.RawMessage `edn:"f"`
	Process edn.RawMessage `edn:"process"`
	Time    *int64         `edn:"time"`
	Value   edn.RawMessage `edn:"value"`
	Error   edn.RawMessage `edn:"error"`
}

func (j *jepsen) readEDN(line int, text []byte) error {
	if !utf8.Valid(text) {
		return errNotText
	}
	var e ednEvent
	if err := unmarshalEDN(text, &e); err != nil {
		return fmt.Errorf("not a Jepsen event: %w", err)
	}
	ev := event{line: line, process: bare(e.Process), kind: string(e.Type), f: bare(e.F), value: e.Value, err: bare(e.Error)}
	if e.Time != nil {
		ev.time, ev.timed = time.Duration(*e.Time), true
	}
	return j.add(ev)
}

// prefixes matches a run of tags or discards, which nest without a bracket.
var prefixes = regexp.MustCompile(fmt.Sprintf(`(?:#[^\s,#{}\[\]()"]+[\s,]*){%d}`, maxNesting))

// unmarshalEDN turns the parser's panics, such as for a map as a map's key, into errors.
func unmarshalEDN[T any](text []byte, v *T) (err error) {
	if len(text) > 2*maxNesting && strings.Count(string(text), "#") >= maxNesting && prefixes.Match(text) {
		return errNesting
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return edn.Unmarshal(text, v)
}

// bare is a value's text without a keyword's colon, and empty for nil.
func bare(raw []byte) string {
	text := strings.TrimSpace(string(raw))
	if text == "nil" {
		return ""
	}
	return strings.TrimPrefix(text, ":")
}

var textLine = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(\S+)\s*([^\t]*)\t*(.*)$`)

// readJepsenText reads history.txt: process, type, f, value and error.
func readJepsenText(r io.Reader, j *jepsen) error {
	return eachLine(r, func(line int, text []byte) error {
		m := textLine.FindSubmatch(text)
		if m == nil || len(m[4]) == 0 {
			return errors.New("the line is cut off: it needs a process, a type, a function and a value")
		}
		if nesting(string(m[4])) > maxNesting {
			return errNesting
		}
		// An editor may have turned the tab before the error into spaces.
		if rest, ok := strings.CutPrefix(string(m[4]), "nil "); ok {
			m[4], m[5] = nil, []byte(rest)
		}
		return j.add(event{line: line, process: bare(m[1]), kind: bare(m[2]), f: bare(m[3]), value: m[4], err: bare(m[5])})
	})
}
