package postgres

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// What a connection's first message has in place of the protocol's version, if it is no start-up.
const (
	cancelCode = 80877102
	sslCode    = 80877103
	gssCode    = 80877104
)

// startup reads a message that comes before the session.
func (d *decoder) startup(body []byte) ([]trace.Line, error) {
	if len(body) < 4 {
		return nil, errUnreadable
	}
	switch binary.BigEndian.Uint32(body) {
	case cancelCode:
		return []trace.Line{{Text: "cancel another connection's statement", Kind: trace.Handshake, Verb: "CANCEL"}}, nil
	case sslCode, gssCode:
		d.refusals++
		return nil, nil
	}
	var m pgproto3.StartupMessage
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	d.started = true
	words := []string{"connect"}
	for _, name := range slices.Sorted(maps.Keys(m.Parameters)) {
		if name != "password" {
			words = append(words, trace.Word(name)+"="+trace.Word(m.Parameters[name]))
		}
	}
	return d.ask(&task{kind: startupTask}, trace.Line{Text: strings.Join(words, " "), Kind: trace.Handshake, Verb: "CONNECT"}), nil
}

// ask queues a task that has a line of its own.
func (d *decoder) ask(t *task, line trace.Line) []trace.Line {
	d.tasks = append(d.tasks, t)
	return []trace.Line{d.number(t, line)}
}

func (d *decoder) number(t *task, line trace.Line) trace.Line {
	d.exchange++
	t.exchange, line.Exchange = d.exchange, d.exchange
	return line
}

// request reads one message of a session.
func (d *decoder) request(kind byte, body []byte) ([]trace.Line, error) {
	switch kind {
	case 'Q':
		return d.query(body)
	case 'P':
		return nil, d.parse(body)
	case 'B':
		return nil, d.bind(body)
	case 'D':
		return nil, d.describe(body)
	case 'E':
		return d.execute(body)
	case 'C':
		return d.close(body)
	case 'F':
		return d.ask(&task{kind: 'Q', portal: d.portal("")}, trace.Line{Text: "call a function", Kind: trace.Command, Verb: "CALL"}), nil
	case 'S':
		d.tasks = append(d.tasks, &task{kind: kind})
		return d.onlyPrepared(), nil
	case 'H':
		return d.onlyPrepared(), nil
	case 'X':
		return []trace.Line{{Text: "terminate", Kind: trace.Close}}, nil
	case 'p', 'd', 'c', 'f': // a password, and the data of a COPY
		return nil, nil
	}
	return nil, errUnreadable
}

func (d *decoder) query(body []byte) ([]trace.Line, error) {
	var m pgproto3.Query
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	return d.ask(&task{kind: 'Q', portal: &portal{statement: &prepared{}}}, sqltext.PostgreSQL.Parse(m.String).Line(nil)), nil
}

func (d *decoder) parse(body []byte) error {
	var m pgproto3.Parse
	if err := m.Decode(body); err != nil {
		return err
	}
	t := &task{kind: 'P', statement: &prepared{Statement: sqltext.PostgreSQL.Parse(m.Query), parameters: m.ParameterOIDs}}
	d.statements[m.Name] = t.statement
	d.tasks, d.parses = append(d.tasks, t), append(d.parses, t)
	return nil
}

// onlyPrepared returns a line for each statement that the client has parsed and not gone on to run.
func (d *decoder) onlyPrepared() (lines []trace.Line) {
	for _, t := range d.parses {
		if !t.statement.bound {
			lines = append(lines, d.number(t, t.statement.Prepare()))
		}
	}
	d.parses = nil
	return lines
}

func (d *decoder) bind(body []byte) error {
	var m pgproto3.Bind
	if err := m.Decode(body); err != nil {
		return err
	}
	s := d.statement(m.PreparedStatement)
	s.bound = true
	var args []sqltext.Argument
	for _, v := range values(m.Parameters, s.parameters, m.ParameterFormatCodes) {
		args = append(args, sqltext.Argument{Value: v})
	}
	d.portals[m.DestinationPortal] = &portal{statement: s, line: s.Line(args), formats: m.ResultFormatCodes}
	d.tasks = append(d.tasks, &task{kind: 'B'})
	return nil
}

func (d *decoder) describe(body []byte) error {
	var m pgproto3.Describe
	if err := m.Decode(body); err != nil {
		return err
	}
	t := &task{kind: 'D'}
	if m.ObjectType == 'S' {
		t.statement = d.statement(m.Name)
	} else {
		t.portal = d.portal(m.Name)
	}
	d.tasks = append(d.tasks, t)
	return nil
}

func (d *decoder) execute(body []byte) ([]trace.Line, error) {
	var m pgproto3.Execute
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	p := d.portal(m.Portal)
	return d.ask(&task{kind: 'E', portal: p}, p.line), nil
}

func (d *decoder) close(body []byte) ([]trace.Line, error) {
	var m pgproto3.Close
	if err := m.Decode(body); err != nil {
		return nil, err
	}
	if m.ObjectType == 'S' {
		delete(d.statements, m.Name)
	} else {
		delete(d.portals, m.Name)
	}
	return d.ask(&task{kind: 'C'}, trace.Line{Text: "close a prepared statement", Kind: trace.Handshake, Verb: "DEALLOCATE"}), nil
}

// statement and portal stand in for one that SQL made, with PREPARE or DECLARE.
func (d *decoder) statement(name string) *prepared {
	if s, ok := d.statements[name]; ok {
		return s
	}
	return &prepared{Statement: sqltext.PostgreSQL.Unknown(name)}
}

func (d *decoder) portal(name string) *portal {
	if p, ok := d.portals[name]; ok {
		return p
	}
	return &portal{statement: &prepared{}, line: sqltext.PostgreSQL.Unknown(name).Line(nil)}
}
