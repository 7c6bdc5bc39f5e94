package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
	"github.com/locksim/locksim/sim/servers/internal/sqlwire"
)

// The first byte of a command.
const (
	commandQuit       = 0x01
	commandInitDB     = 0x02
	commandQuery      = 0x03
	commandPing       = 0x0e
	commandChangeUser = 0x11
	commandPrepare    = 0x16
	commandExecute    = 0x17
	commandLongData   = 0x18
	commandClose      = 0x19
	commandResetData  = 0x1a
	commandReset      = 0x1f
)

// A decoder reads one connection. This file has the client's side, and replies.go the server's.
type decoder struct {
	fromClient, fromServer sqlwire.Stream
	greeted, loggedIn      bool
	// offered is the server's, and options what both sides have.
	offered, options capabilities
	statements       map[uint64]*prepared
	exchange         int64   // the latest request's
	calls            []*call // those that the server has yet to answer in full
}

// A call is a request, and its answer so far.
type call struct {
	command   byte // commandChangeUser for the first login too
	line      trace.Line
	statement *prepared // that it prepares or runs
	response  response
	rows      sqltext.Rows
	results   []string
	// accepted says that the statement has been prepared. packetsLeft then counts
	// the packets that have yet to describe it, of which the last columnPackets are for its columns.
	accepted                   bool
	packetsLeft, columnPackets uint64
}

// A prepared is a prepared statement.
type prepared struct {
	*sqltext.Statement
	count               uint64 // of its parameters
	parameters, columns []column
	// longData has the arguments that were sent ahead of the next execution, by index.
	longData map[int][]byte
}

func newDecoder() trace.Decoder { return &decoder{statements: map[uint64]*prepared{}} }

// Requests implements trace.Decoder.
func (d *decoder) Requests(packet []byte) []trace.Line {
	return d.fromClient.Read(packet, func(b []byte) (size int, lines []trace.Line, err error) {
		payload, size := nextPayload(b)
		c := &cursor{rest: payload}
		switch {
		case size == 0:
		case !d.loggedIn:
			lines = d.login(c)
			if c.err != nil {
				size = 0
			}
		case b[headerSize-1] == 0: // any other packet is a password, or part of a file
			lines = d.command(c)
		}
		return size, lines, c.err
	})
}

// login reads the client's first packet.
func (d *decoder) login(c *cursor) []trace.Line {
	const unused = 4 + 1 + 19 // the greatest size of a packet, the character set and a filler
	wanted, _, upper := capabilities(c.fixed(4)), c.take(unused), capabilities(c.fixed(4))
	if wanted&notMariaDB == 0 {
		wanted |= upper << 32
	}
	d.loggedIn, d.options = true, wanted&d.offered
	text := "connect user=" + trace.Word(c.terminated())
	if wanted&longAuthData != 0 {
		c.text()
	} else {
		c.take(c.fixed(1))
	}
	if wanted&withDatabase != 0 {
		text += " database=" + trace.Word(c.terminated())
	}
	return d.ask(&call{command: commandChangeUser, line: trace.Line{Text: text, Kind: trace.Handshake, Verb: "CONNECT"}})
}

// ask queues a call, and returns its line.
func (d *decoder) ask(next *call) []trace.Line {
	d.exchange++
	next.line.Exchange = d.exchange
	if d.offered&notMariaDB != 0 {
		next.line.Keys = foldLockNames(next.line.Keys)
	}
	next.response.options, next.response.onRow = d.options, next.rows.Add
	d.calls = append(d.calls, next)
	return []trace.Line{next.line}
}

// foldLockNames puts the keys that are named locks in lower case, as MySQL keeps them.
func foldLockNames(keys []string) []string {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if strings.HasPrefix(key, "'") {
			keys[i] = strings.ToLower(key)
		}
	}
	return keys
}

func (d *decoder) command(c *cursor) []trace.Line {
	next := &call{command: byte(c.fixed(1))}
	switch next.command {
	case commandQuit:
		return []trace.Line{{Text: "quit", Kind: trace.Close}}
	case commandClose:
		delete(d.statements, c.fixed(4))
		return nil
	case commandLongData:
		s, index := d.statement(c.fixed(4)), int(c.fixed(2))
		s.longData[index] = append(s.longData[index], c.rest...)
		return nil
	case commandQuery:
		next.line = sqltext.MySQL.Parse(c.query(d.options)).Line(nil)
	case commandPrepare:
		next.statement = &prepared{Statement: sqltext.MySQL.Parse(string(c.rest)), longData: map[int][]byte{}}
		next.line = next.statement.Prepare()
	case commandExecute:
		next.statement = d.statement(c.fixed(4))
		next.line = next.statement.Line(next.statement.arguments(c, d.options))
		next.response = response{isBinary: true, columns: next.statement.columns}
	case commandResetData:
		clear(d.statement(c.fixed(4)).longData)
		next.line = trace.Line{Text: "reset a prepared statement", Kind: trace.Handshake, Verb: "RESET"}
	case commandPing:
		next.line = trace.Line{Text: "ping", Kind: trace.Heartbeat, Verb: "PING"}
	case commandInitDB:
		next.line = trace.Line{Text: "USE " + trace.Word(string(c.rest)), Kind: trace.Handshake, Verb: "USE"}
	case commandChangeUser:
		next.line = trace.Line{Text: "change user to " + trace.Word(c.terminated()), Kind: trace.Command, Verb: "RESET"}
	case commandReset:
		next.line = trace.Line{Text: "reset the connection", Kind: trace.Command, Verb: "RESET"}
	default:
		c.err = errUnreadable
	}
	return d.ask(next)
}

func (d *decoder) statement(id uint64) *prepared {
	if s, ok := d.statements[id]; ok {
		return s
	}
	return &prepared{Statement: sqltext.MySQL.Unknown(fmt.Sprint(id)), longData: map[int][]byte{}}
}
