package mysql

import (
	"fmt"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// A refusal is one of the server's errors, and the statements that can meet it.
type refusal struct {
	number         uint16
	state, message string
	rollsBack      bool // the whole transaction, and not the statement alone
	strikes        func(*sqltext.Statement) bool
}

var deadlock = refusal{
	number: 1213, state: "40001", message: "Deadlock found when trying to get lock; try restarting transaction",
	rollsBack: true, strikes: (*sqltext.Statement).LocksRows,
}

// standIn is a statement by which the server raises the error. Its reply is that of a failed execution too.
func (r refusal) standIn() string {
	return fmt.Sprintf("SIGNAL SQLSTATE '%s' SET MYSQL_ERRNO = %d, MESSAGE_TEXT = '%s'", r.state, r.number, r.message)
}

// A filter is the product's sqlserver.Filter. It counts on a client that waits for each answer.
type filter struct {
	refusals   map[string]refusal // by mode
	offered    capabilities       // the server's
	options    capabilities       // what both sides have; zero until the client has said
	rolledBack bool               // the next reply is to a ROLLBACK of ours
	statements map[uint32]string  // the prepared ones, by id
	preparing  string             // the statement whose id the next reply has, if any
	unfinished bool               // the last message ended within a packet, so the rest of the connection passes as it is
	rejection  *driver.Rejection  // of the stand-in that is out, if one is
}

func (f flavour) newFilter() sqlserver.Filter {
	return &filter{refusals: map[string]refusal{driver.Busy: f.busy, driver.Serialization: deadlock}, statements: map[uint32]string{}}
}

func (f *filter) Request(b []byte, r *driver.Rejection) (out []byte) {
	for len(b) > 0 && !f.unfinished {
		payload, size := nextPayload(b)
		f.unfinished = size == 0
		isCommand := len(payload) > 0 && b[headerSize-1] == 0
		sql := ""
		if isCommand {
			sql = f.follow(payload)
		} else if f.options == 0 {
			f.options = capabilities((&cursor{rest: payload}).fixed(4)) & f.offered
		}
		if r != nil && f.refusals[r.Mode].strikes(sqltext.MySQL.Parse(sql)) {
			out, f.rejection = f.refuse(out, f.refusals[r.Mode]), r
		} else {
			out = append(out, b[:size]...)
		}
		b = b[size:]
	}
	return append(out, b...)
}

// refuse appends what the server is to get in place of a statement.
func (f *filter) refuse(out []byte, r refusal) []byte {
	attributes := ""
	if f.options&queryAttributes != 0 {
		attributes = noAttributes
	}
	f.rolledBack = r.rollsBack
	if r.rollsBack {
		out = appendQuery(out, attributes+"ROLLBACK AND NO CHAIN NO RELEASE")
	}
	return appendQuery(out, attributes+r.standIn())
}

// follow keeps track of the prepared statements, and returns the SQL that a command runs, if any.
func (f *filter) follow(payload []byte) (sql string) {
	c := &cursor{rest: payload}
	switch c.fixed(1) {
	case commandQuery:
		return c.query(f.options)
	case commandExecute:
		return f.statements[uint32(c.fixed(4))]
	case commandPrepare:
		f.preparing = string(c.rest)
	case commandClose:
		delete(f.statements, uint32(c.fixed(4)))
	}
	return ""
}

func (f *filter) Reply(b []byte) []byte {
	if f.rolledBack {
		_, size := nextPayload(b)
		b, f.rolledBack = b[size:], false
	}
	payload, _ := nextPayload(b)
	c := &cursor{rest: payload}
	if f.offered == 0 && c.skip(greetingMark) {
		f.offered = c.greeting()
	}
	if f.preparing != "" && c.skip(okMark) {
		f.statements[uint32(c.fixed(4))] = f.preparing
	}
	if f.rejection != nil && c.skip(errMark) {
		f.rejection.Report(fmt.Sprint("error ", c.fixed(2)))
	}
	f.preparing, f.rejection = "", nil
	return b
}
