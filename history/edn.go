package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// An eventSplitter cuts a Jepsen file into its events. The EDN parser knows no line
// numbers and no limits, and would hold the whole of one vector in memory.
type eventSplitter struct {
	brackets
	// event is the map so far, which began on startLine.
	event           []byte
	startLine, line int
	// tagLength counts the bytes so far of the tag being skipped. It is zero outside a tag.
	tagLength int
	// inList says that the events are inside a vector or a list that is still open.
	inList    bool
	inComment bool
	previous  byte
}

// readEDN passes each event of a history.edn to j.
func readEDN(r *bufio.Reader, j *jepsenReader) error {
	s := eventSplitter{line: 1}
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
			err = j.addEDN(s.startLine, s.event)
		}
		if err != nil {
			return atLine(s.startLine, err)
		}
	}
}

// take takes the file's next byte, and reports whether it completes an event.
func (s *eventSplitter) take(c byte) (bool, error) {
	loneLF := c == '\n' && s.previous != '\r'
	if c == '\r' || loneLF {
		s.line++
		s.inComment = false
	}
	s.previous = c
	if c == ';' && !s.quoted && !s.escaped {
		s.inComment = true
	}
	if s.inComment {
		return false, nil
	}
	if s.depth == 0 {
		s.startLine, s.event = s.line, s.event[:0]
		if c != '{' {
			return false, s.takeOutside(c)
		}
		s.tagLength = 0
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

// takeOutside takes what stands outside the events: the vector's brackets, and tags
// such as #jepsen.history.Op.
func (s *eventSplitter) takeOutside(c byte) error {
	opens := c == '[' || c == '('
	closes := c == ']' || c == ')'
	switch {
	case strings.IndexByte(separators, c) >= 0:
		s.tagLength = 0
	case c == '_' && s.tagLength == 1:
		return errors.New("an event is commented out with #_: remove it, or use a semicolon")
	case c == '#' || s.tagLength > 0:
		s.tagLength++
	case opens && !s.inList:
		s.inList = true
	case closes && s.inList:
		s.inList = false
	default:
		return fmt.Errorf("found %q where the next event, a map, should start", c)
	}
	return nil
}

// finish returns an error if the file has ended inside an event, or inside the list of them.
func (s *eventSplitter) finish() error {
	switch {
	case s.depth > 0:
		return atLine(s.startLine, errors.New("the event is cut off before its closing brace"))
	case s.inList:
		return atLine(s.startLine, errors.New("the file is cut off before the closing bracket of its events"))
	}
	return nil
}

// addEDN adds the event that text, a map, holds.
func (j *jepsenReader) addEDN(line int, text []byte) error {
	if !utf8.Valid(text) {
		return errNotText
	}
	e, err := parseEvent(form(text))
	if err != nil {
		return fmt.Errorf("not a Jepsen event: %w", err)
	}
	e.line = line
	return j.add(e)
}

// parseEvent reads the fields that an event has, and passes over all others.
func parseEvent(text form) (event, error) {
	fields, err := text.entries()
	if err != nil {
		return event{}, err
	}
	e := event{
		process: fields[":process"].bare(), typ: fields[":type"].bare(), f: fields[":f"].bare(),
		value: fields[":value"], errorText: fields[":error"].bare(), timed: fields[":time"].bare() != "",
	}
	if e.timed {
		stamp, ok := fields[":time"].integer()
		if !ok {
			return event{}, fmt.Errorf(":time is %.60q, and must be whole nanoseconds", fields[":time"])
		}
		e.time = time.Duration(stamp)
	}
	return e, nil
}
