package history

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	// textLine matches a process, a type, an f, a value and an error. The f may be a
	// vector, and an editor may have turned the tabs into spaces.
	textLine = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(\[[^\t\]]*\]|\S+)\s*([^\t]*)\t*(.*)$`)
	// startsEvent tells the line of a new event from a further line of an error.
	startsEvent = regexp.MustCompile(`(?i)^(?:-?\d+|:[\w-]+)(?: *\t\s*:| +:(?:invoke|ok|fail|info)\b)`)
)

// A textReader reads history.txt: process, type, f, value and error. An error is
// printed as it is, so it may go on over the lines that follow.
type textReader struct {
	jepsen *jepsenReader
	// last is the event that is still being read.
	last event
	// moreError has the further lines of last's error.
	moreError strings.Builder
	// err is what was wrong with an earlier event. It names that event's line.
	err error
}

// readJepsenText passes each event of a history.txt to j.
func readJepsenText(r *bufio.Reader, j *jepsenReader) error {
	t := textReader{jepsen: j}
	err := eachLine(r, t.readLine)
	t.flush()
	return cmp.Or(t.err, err)
}

func (t *textReader) readLine(line int, text []byte) error {
	mayHaveError := t.last.errorText != "" || strings.EqualFold(t.last.typ, typeFail) || strings.EqualFold(t.last.typ, typeInfo)
	if mayHaveError && !startsEvent.Match(text) {
		if t.moreError.Len()+len(text) > maxLine {
			return fmt.Errorf("the error that begins on line %d is over the limit of %d MiB", t.last.line, maxLine>>20)
		}
		t.moreError.WriteString(" " + string(text))
		return nil
	}
	t.flush()
	if t.err != nil {
		return t.err
	}
	var err error
	t.last, err = parseTextEvent(line, string(text))
	return err
}

// parseTextEvent reads the first line of an event.
func parseTextEvent(line int, text string) (event, error) {
	columns := textLine.FindStringSubmatch(text)
	if columns == nil || columns[4] == "" {
		return event{}, errors.New("the line is cut off: it needs a process, a type, a function and a value")
	}
	value, errorText := columns[4], columns[5]
	if tooDeep(value) {
		return event{}, errNesting
	}
	// With spaces for tabs, the value's column holds the error too.
	n, err := formLength(value, 0)
	if err == nil {
		value, errorText = value[:n], value[n:]+errorText
	}
	return event{
		line: line, process: form(columns[1]).bare(), typ: form(columns[2]).bare(), f: form(columns[3]).bare(),
		value: form(value), errorText: form(errorText).bare(),
	}, nil
}

// flush passes the last event on, if there is one.
func (t *textReader) flush() {
	e := t.last
	e.errorText = strings.TrimSpace(e.errorText + t.moreError.String())
	t.last = event{}
	t.moreError.Reset()
	if e.line == 0 {
		return
	}
	if err := t.jepsen.add(e); err != nil {
		t.err = atLine(e.line, err)
	}
}
