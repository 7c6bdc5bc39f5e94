package sqlite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// NewDecoder implements driver.Decoding.
func (embedded) NewDecoder() trace.Decoder { return &decoder{} }

// A decoder reads one connection.
type decoder struct {
	unread   []byte // the start of a request
	exchange int64  // the latest request's
	asked    []question
}

// A question is a request that has yet to be answered.
type question struct {
	line trace.Line
	rows bool
}

// Requests implements trace.Decoder.
func (d *decoder) Requests(packet []byte) (lines []trace.Line) {
	for part := range bytes.Lines(packet) {
		d.unread = append(d.unread, part...)
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		q, err := readRequest(d.unread)
		if err != nil {
			q.line = trace.UnreadableLine(d.unread)
		}
		d.exchange++
		q.line.Exchange = d.exchange
		lines, d.asked, d.unread = append(lines, q.line), append(d.asked, q), nil
	}
	return lines
}

func readRequest(b []byte) (question, error) {
	var req request
	if err := json.Unmarshal(b, &req); err != nil {
		return question{}, err
	}
	if req.SQL == pingSQL && !req.Rows {
		req.SQL = ""
	}
	var args []sqltext.Argument
	for _, arg := range req.Args {
		v, err := arg.shown()
		if err != nil {
			return question{}, err
		}
		if arg.Name != "" {
			arg.Name = ":" + arg.Name
		}
		args = append(args, sqltext.Argument{Name: arg.Name, Value: v})
	}
	return question{sqltext.SQLite.Parse(req.SQL).Line(args), req.Rows}, nil
}

// Replies implements trace.Decoder. The server sends each reply whole, as a packet of its own.
func (d *decoder) Replies(packet []byte) []trace.Line {
	if len(d.asked) == 0 {
		return []trace.Line{trace.UnreadableLine(packet)}
	}
	q := d.asked[0]
	d.asked = d.asked[1:]
	line, err := q.readReply(packet)
	if err != nil {
		line = trace.UnreadableLine(packet)
	}
	line.Exchange = q.line.Exchange
	return []trace.Line{line}
}

func (q question) readReply(b []byte) (trace.Line, error) {
	var r reply
	if err := json.Unmarshal(b, &r); err != nil {
		return trace.Line{}, err
	}
	if r.Error != "" {
		return trace.Line{Text: "ERROR: " + r.Error, Kind: trace.Failure}, nil
	}
	values, err := r.shownRows()
	if err != nil {
		return trace.Line{}, err
	}
	var rows sqltext.Rows
	for _, row := range values {
		rows.Add(row)
	}
	line := trace.Line{Text: "OK", Kind: trace.Answer}
	// After any other statement the count is still that of the connection's last write.
	changesRows := slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE", "WITH"}, q.line.Verb) && q.line.Kind == trace.Command
	if q.rows {
		line.Text = rows.String()
	} else if changesRows {
		line.Text = sqltext.Affected(uint64(r.Affected))
	}
	return line, nil
}

func (r reply) shownRows() (rows [][]sqltext.Value, err error) {
	for _, row := range r.Rows {
		values := make([]sqltext.Value, len(row))
		for i, cell := range row {
			values[i], err = cell.shown()
			if err != nil {
				return nil, err
			}
		}
		rows = append(rows, values)
	}
	return rows, nil
}

// shown is v as a trace shows it.
func (v value) shown() (sqltext.Value, error) {
	decoded, err := v.decode()
	switch decoded := decoded.(type) {
	case nil:
		return sqltext.Null, err
	case string:
		return sqltext.Quoted(decoded), err
	case []byte:
		return sqltext.Quoted(string(decoded)), err
	case time.Time:
		return sqltext.Quoted(decoded.UTC().Format("2006-01-02 15:04:05.999999999Z")), err
	}
	return sqltext.Bare(fmt.Sprint(decoded)), err
}
