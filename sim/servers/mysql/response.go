package mysql

import (
	"fmt"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// A response reads the packets that answer one command: an error, or one or more results.
type response struct {
	options  capabilities
	isBinary bool // the rows are those of a prepared statement
	// columns is that of the latest result. It starts as the prepared statement's, which the server may not send again.
	columns []column
	onRow   func([]sqltext.Value)

	inRows      bool
	columnsLeft uint64
	eofFollows  bool // the columns
}

// An ending is the last packet of a result.
type ending struct {
	failure            string // the error, if it is one
	hadRows            bool   // it ends a result set, which may be empty
	affected, insertID uint64
	more               bool // another result follows
}

// read takes the next packet, and returns an ending if it is one.
func (r *response) read(payload []byte) (*ending, error) {
	const longestEOF = fullPayload - 1 // a row that begins with its mark is longer
	c := &cursor{rest: payload}
	switch {
	case c.skip(errMark):
		return c.failure(), nil
	case r.columnsLeft > 0:
		r.columnsLeft--
		r.columns = append(r.columns, c.column(r.options))
	case r.eofFollows:
		r.eofFollows = false
	case r.inRows && len(payload) <= longestEOF && c.skip(eofMark):
		r.inRows = false
		end := c.success(r.options&noEOF == 0)
		end.hadRows = true
		return end, c.err
	case r.inRows:
		row := c.row(r.columns, r.isBinary)
		if c.err == nil {
			r.onRow(row)
		}
	case c.skip(okMark):
		end := c.success(false)
		return end, c.err
	case c.skip(nullMark): // the client is to send a file, and the result follows that
	default:
		count := c.varying()
		if r.options&cachedMetadata == 0 || c.fixed(1) != 0 {
			r.columns, r.columnsLeft = nil, count
		}
		r.inRows, r.eofFollows = true, r.options&noEOF == 0
	}
	return nil, c.err
}

// success reads what follows the mark of an OK packet, or of an EOF packet.
func (c *cursor) success(isEOF bool) *ending {
	const moreResults = 8
	end := &ending{}
	if isEOF {
		c.take(2) // the count of warnings
	} else {
		end.affected, end.insertID = c.varying(), c.varying()
	}
	end.more = c.fixed(2)&moreResults != 0
	return end
}

// failure reads what follows the mark of an error, and writes it as the mysql program does.
// It is nil for MariaDB's report of progress.
func (c *cursor) failure() *ending {
	const progress, stateSize = 0xffff, 5
	code := c.fixed(2)
	if code == progress {
		return nil
	}
	text := fmt.Sprint("ERROR ", code)
	if c.skip('#') {
		text += fmt.Sprintf(" (%s)", c.take(stateSize))
	}
	return &ending{failure: fmt.Sprintf("%s: %s", text, c.rest)}
}
