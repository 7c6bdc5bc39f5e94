package postgres

import (
	"encoding/binary"
	"errors"

	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
	"github.com/locksim/locksim/sim/servers/internal/sqlwire"
)

// A decoder reads one connection. requests.go has the client's side, and replies.go the server's.
type decoder struct {
	fromClient, fromServer sqlwire.Stream
	started                bool // the client has sent its start-up message
	// refusals counts the requests for encryption that the server has yet to answer, each with one byte.
	refusals int

	statements map[string]*prepared
	portals    map[string]*portal
	parses     []*task // since the last Sync
	exchange   int64   // the latest request's

	// tasks has what the server has yet to finish, in order.
	tasks []*task
	// answered is the exchange that was last answered since the server was ready.
	answered int64
	// rows and results are the answer so far.
	rows    sqltext.Rows
	results []string
}

// A task is a message of the client's that the server will answer.
type task struct {
	kind byte // the message's type, or startupTask
	// exchange is zero for a message that has no line of its own.
	exchange int64
	// statement is set for a Parse and for the Describe of a statement.
	statement *prepared
	// portal is set for a Query, an Execute and the Describe of a portal.
	portal *portal
}

const startupTask = 0

// A prepared is a prepared statement. Its types are known once it has been described.
type prepared struct {
	*sqltext.Statement
	parameters, columns []uint32
	bound               bool
}

// A portal is a statement with its arguments.
type portal struct {
	statement *prepared
	line      trace.Line
	formats   []int16 // of the result's columns
}

func newDecoder() trace.Decoder {
	return &decoder{statements: map[string]*prepared{}, portals: map[string]*portal{}}
}

// Requests implements trace.Decoder.
func (d *decoder) Requests(packet []byte) []trace.Line {
	return d.fromClient.Read(packet, func(b []byte) (int, []trace.Line, error) {
		if !d.started {
			return readMessage(b, 0, d.startup)
		}
		return readMessage(b, 1, func(body []byte) ([]trace.Line, error) { return d.request(b[0], body) })
	})
}

// Replies implements trace.Decoder.
func (d *decoder) Replies(packet []byte) []trace.Line {
	return d.fromServer.Read(packet, func(b []byte) (int, []trace.Line, error) {
		if d.refusals > 0 && b[0] == 'N' {
			d.refusals--
			return 1, nil, nil
		}
		return readMessage(b, 1, func(body []byte) ([]trace.Line, error) { return d.reply(b[0], body) })
	})
}

var errUnreadable = errors.New("not a message of PostgreSQL's")

// readMessage is a sqlwire.Reader for a message whose length follows typeSize bytes. It gives up at the first
// that is unreadable, since answers are matched by their order, and pgx allocates whatever a bad one declares.
func readMessage(b []byte, typeSize int, decode func(body []byte) ([]trace.Line, error)) (int, []trace.Line, error) {
	const lengthSize = 4
	if len(b) < typeSize+lengthSize {
		return 0, nil, nil
	}
	length := binary.BigEndian.Uint32(b[typeSize:])
	if length < lengthSize || length > sqlwire.MaxMessage {
		return 0, nil, errUnreadable
	}
	size := typeSize + int(length)
	if len(b) < size {
		return 0, nil, nil
	}
	lines, err := decode(b[typeSize+lengthSize : size : size])
	if err != nil {
		return 0, nil, err
	}
	return size, lines, nil
}
