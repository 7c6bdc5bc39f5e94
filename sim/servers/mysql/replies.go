package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// Replies implements trace.Decoder.
func (d *decoder) Replies(packet []byte) []trace.Line {
	return d.fromServer.Read(packet, func(b []byte) (int, []trace.Line, error) {
		payload, size := nextPayload(b)
		if size == 0 {
			return 0, nil, nil
		}
		lines, err := d.reply(payload)
		return size, lines, err
	})
}

func (d *decoder) reply(payload []byte) ([]trace.Line, error) {
	c := &cursor{rest: payload}
	if len(d.calls) == 0 {
		return d.unasked(c)
	}
	current := d.calls[0]
	isError := len(payload) > 0 && payload[0] == errMark
	switch {
	case isError:
	case current.command == commandPrepare:
		lines := d.prepared(current, c)
		return lines, c.err
	case current.command == commandChangeUser && c.skip(okMark):
		return d.answer(trace.Answer, "ready"), nil
	case current.command == commandChangeUser: // a further step of authentication
		return nil, nil
	}
	end, err := current.response.read(payload)
	switch {
	case end == nil || err != nil:
		return nil, err
	case end.failure != "":
		return d.answer(trace.Failure, end.failure), nil
	case end.more:
		current.results = append(current.results, current.describe(end))
		current.rows = sqltext.Rows{}
		return nil, nil
	case current.statement != nil:
		current.statement.columns = current.response.columns
	}
	return d.answer(trace.Answer, current.describe(end)), nil
}

// unasked reads the server's greeting, or the error with which it ends a connection.
func (d *decoder) unasked(c *cursor) ([]trace.Line, error) {
	if c.skip(errMark) {
		end := c.failure()
		if end == nil {
			return nil, nil
		}
		return []trace.Line{{Text: end.failure, Kind: trace.Notification}}, nil
	}
	if d.greeted || !c.skip(greetingMark) {
		return nil, errUnreadable
	}
	d.greeted, d.offered = true, c.greeting()
	return nil, c.err
}

// greeting reads what follows the mark of the server's first packet, and returns what the server offers.
func (c *cursor) greeting() capabilities {
	c.terminated()    // the version
	c.take(4 + 8 + 1) // the connection's id, and part of the challenge
	low, _, middle, _, high := c.fixed(2), c.take(1+2), c.fixed(2), c.take(1+6), c.fixed(4)
	return capabilities(low | middle<<16 | high<<32)
}

// answer ends the current call with its last result.
func (d *decoder) answer(kind trace.Kind, last string) []trace.Line {
	current := d.calls[0]
	d.calls = d.calls[1:]
	return []trace.Line{{Text: strings.Join(append(current.results, last), "; "), Kind: kind, Exchange: current.line.Exchange}}
}

// prepared reads a packet of the answer to a prepare: the statement's id, its parameters and then its columns.
func (d *decoder) prepared(current *call, c *cursor) []trace.Line {
	s := current.statement
	switch {
	case !current.accepted:
		_, id, columns, parameters := c.take(1), c.fixed(4), c.fixed(2), c.fixed(2)
		d.statements[id], s.count = s, parameters
		current.accepted, current.columnPackets = true, d.packetsFor(columns)
		current.packetsLeft = d.packetsFor(parameters) + current.columnPackets
	case current.packetsLeft <= current.columnPackets && !c.skip(eofMark):
		s.columns = append(s.columns, c.column(d.options))
		current.packetsLeft--
	default:
		current.packetsLeft--
	}
	if current.packetsLeft > 0 {
		return nil
	}
	return d.answer(trace.Answer, "prepared")
}

// packetsFor is how many packets a list of definitions takes.
func (d *decoder) packetsFor(definitions uint64) uint64 {
	if definitions > 0 && d.options&noEOF == 0 {
		return definitions + 1
	}
	return definitions
}

// describe writes one result.
func (c *call) describe(end *ending) string {
	isAlone := !end.more && len(c.results) == 0 // else the verb may be another statement's
	changesRows := isAlone && slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE"}, c.line.Verb)
	switch {
	case end.hadRows:
		return c.rows.String()
	case end.insertID != 0:
		return fmt.Sprint(sqltext.Affected(end.affected), ", insert id ", end.insertID)
	case end.affected > 0 || changesRows:
		return sqltext.Affected(end.affected)
	}
	return "OK"
}
