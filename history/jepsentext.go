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
	// An :f may be a vector, and an editor may have turned the tabs into spaces.
	textLine    = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(\[[^\t\]]*\]|\S+)\s*([^\t]*)\t*(.*)$`)
	startsEvent = regexp.MustCompile(`(?i)^(?:-?\d+|:[\w-]+)(?: *\t\s*:| +:(?:invoke|ok|fail|info)\b)`)
)

// A textReader reads history.txt: process, type, f, value and error. An error is
// printed as it is, so it may go on over the lines that follow.
type textReader struct {
	jepsen *jepsenReader
	// last is the event that is still being read, and more the further lines of its error.
	last event
	more strings.Builder
	// err is that of an earlier event, and has its line.
	err error
}

func readJepsenText(r *bufio.Reader, j *jepsenReader) error {
	t := textReader{jepsen: j}
	err := eachLine(r, t.readLine)
	t.flush()
	return cmp.Or(t.err, err)
}

func (t *textReader) readLine(line int, text []byte) error {
	mayGoOn := t.last.err != "" || strings.EqualFold(t.last.kind, "fail") || strings.EqualFold(t.last.kind, "info")
	if mayGoOn && !startsEvent.Match(text) {
		if t.more.Len()+len(text) > maxLine {
			return fmt.Errorf("the error that begins on line %d is over the limit of %d MiB", t.last.line, maxLine>>20)
		}
		t.more.WriteString(" " + string(text))
		return nil
	}
	t.flush()
	if t.err != nil {
		return t.err
	}
	m := textLine.FindStringSubmatch(string(text))
	if m == nil || m[4] == "" {
		return errors.New("the line is cut off: it needs a process, a type, a function and a value")
	}
	if tooDeep(m[4]) {
		return errNesting
	}
	value, failure := m[4], m[5]
	if n, err := formLength(value, 0); err == nil {
		value, failure = value[:n], value[n:]+failure
	}
	t.last = event{line: line, process: form(m[1]).bare(), kind: form(m[2]).bare(), f: form(m[3]).bare(), value: form(value), err: form(failure).bare()}
	return nil
}

// flush passes the last event on.
func (t *textReader) flush() {
	e := t.last
	e.err = strings.TrimSpace(e.err + t.more.String())
	t.last = event{}
	t.more.Reset()
	if e.line == 0 {
		return
	}
	if err := t.jepsen.add(e); err != nil {
		t.err = atLine(e.line, err)
	}
}
