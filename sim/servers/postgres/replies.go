package postgres

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// reply reads one message of the server's.
func (d *decoder) reply(kind byte, body []byte) ([]trace.Line, error) {
	switch kind {
	case '1':
		return d.finish('P', "prepared"), nil
	case '2':
		return d.finish('B', ""), nil
	case '3':
		return d.finish('C', "closed"), nil
	case 'n':
		return d.finish('D', ""), nil
	case 't':
		return nil, d.parameterTypes(body)
	case 'T':
		return nil, d.columnTypes(body)
	case 'D':
		return nil, d.row(body)
	case 'C':
		return d.complete(strings.TrimSuffix(string(body), "\x00")), nil
	case 's': // an Execute has had as many rows as it asked for
		return d.complete("SELECT"), nil
	case 'I', 'V': // an empty statement, and a function's result
		return d.complete("OK"), nil
	case 'E':
		return d.failure(body)
	case 'N':
		return nil, d.notice(body)
	case 'A':
		return notification(body)
	case 'Z':
		return d.ready(), nil
	case 'R', 'S', 'K', 'v', 'G', 'H', 'W', 'd', 'c': // authentication, settings and COPY
		return nil, nil
	}
	return nil, errUnreadable
}

// current returns the task that the server is at, or one that matches no message.
func (d *decoder) current() *task {
	if len(d.tasks) == 0 {
		return &task{kind: '?'}
	}
	return d.tasks[0]
}

// finish ends the current task if it is of the given kind, and answers it if it has a line.
func (d *decoder) finish(kind byte, result string) []trace.Line {
	t := d.current()
	if t.kind != kind {
		return nil
	}
	d.tasks = d.tasks[1:]
	if t.exchange == 0 {
		return nil
	}
	return []trace.Line{d.answer(trace.Answer, t.exchange, result)}
}

// answer returns the results so far and then last, if that is not empty, as one line.
func (d *decoder) answer(kind trace.Kind, exchange int64, last string) trace.Line {
	if last != "" {
		d.results = append(d.results, last)
	}
	line := trace.Line{Text: strings.Join(d.results, "; "), Kind: kind, Exchange: exchange}
	d.rows, d.results, d.answered = sqltext.Rows{}, nil, exchange
	return line
}

func (d *decoder) parameterTypes(body []byte) error {
	var m pgproto3.ParameterDescription
	err := m.Decode(body)
	t := d.current()
	if err == nil && t.statement != nil {
		t.statement.parameters = m.ParameterOIDs
	}
	return err
}

func (d *decoder) columnTypes(body []byte) error {
	var m pgproto3.RowDescription
	if err := m.Decode(body); err != nil {
		return err
	}
	var types []uint32
	var formats []int16
	for _, field := range m.Fields {
		oid := field.DataTypeOID
		if string(field.Name) == "pg_backend_pid" {
			oid = sessionIDOID
		}
		types, formats = append(types, oid), append(formats, field.Format)
	}
	t := d.current()
	switch {
	case t.portal != nil:
		t.portal.statement.columns, t.portal.formats = types, formats
	case t.statement != nil:
		t.statement.columns = types
	}
	d.finish('D', "")
	return nil
}

func (d *decoder) row(body []byte) error {
	var m pgproto3.DataRow
	if err := m.Decode(body); err != nil {
		return err
	}
	p := d.current().portal
	if p == nil {
		return errUnreadable
	}
	d.rows.Add(values(m.Values, p.statement.columns, p.formats))
	return nil
}

// complete ends one statement. A Query may have more, and is answered when the server is ready.
func (d *decoder) complete(tag string) []trace.Line {
	result := tag
	if strings.HasPrefix(tag, "SELECT") || tag == "SHOW" {
		result = d.rows.String()
	} else if !d.rows.Empty() {
		result += ", " + d.rows.String()
	}
	d.rows, d.results = sqltext.Rows{}, append(d.results, result)
	return d.finish('E', "")
}

// notice keeps a warning, such as that of an unlock which frees nothing, for the answer that follows it.
func (d *decoder) notice(body []byte) error {
	var m pgproto3.NoticeResponse
	err := m.Decode(body)
	if err == nil && m.Severity == "WARNING" && len(d.tasks) > 0 {
		d.results = append(d.results, "WARNING: "+m.Message)
	}
	return err
}

// failure answers the request that failed, and those that the server then skips on its way to a Sync.
func (d *decoder) failure(body []byte) (lines []trace.Line, err error) {
	var m pgproto3.ErrorResponse
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	problem := fmt.Sprintf("%s %s: %s", m.Severity, m.Code, m.Message)
	for len(d.tasks) > 0 && d.tasks[0].kind != 'S' {
		t := d.tasks[0]
		if t.exchange != 0 {
			lines = append(lines, d.answer(trace.Failure, t.exchange, problem))
			t.exchange, problem = 0, "skipped after an error"
		}
		if t.endsWithReady() {
			break
		}
		d.tasks = d.tasks[1:]
	}
	if lines == nil { // a commit at the Sync has failed, or the server is ending an idle session
		lines = append(lines, d.answer(trace.Failure, d.answered, problem))
	}
	if lines[0].Exchange == 0 {
		lines[0].Kind = trace.Notification
	}
	return lines, nil
}

func (t *task) endsWithReady() bool { return t.kind == 'S' || t.kind == 'Q' || t.kind == startupTask }

// ready ends the tasks up to and including the next Sync, Query or start-up.
func (d *decoder) ready() (lines []trace.Line) {
	for len(d.tasks) > 0 {
		t := d.tasks[0]
		d.tasks = d.tasks[1:]
		if t.exchange != 0 {
			line := d.answer(trace.Answer, t.exchange, "")
			line.Text = cmp.Or(line.Text, "ready")
			lines = append(lines, line)
		}
		if t.endsWithReady() {
			break
		}
	}
	d.results, d.answered = nil, 0
	return lines
}

func notification(body []byte) ([]trace.Line, error) {
	var m pgproto3.NotificationResponse
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	line := trace.Line{Text: "NOTIFY " + trace.Word(m.Channel), Kind: trace.Notification}
	if m.Payload != "" {
		line.Text += ", " + sqltext.Quote(m.Payload, "'")
	}
	return []trace.Line{line}, nil
}
