package postgres

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// A rejected statement is replaced by one that names something which does not exist. So the server
// itself aborts the transaction, and skips the rest of a pipeline. Only the error's words are then replaced.

// missing is the name of a column and of a portal that no client has.
const missing = "locksim_rejected"

// A refusal is one of PostgreSQL's errors.
type refusal struct{ code, message, hint string }

var (
	timeout          = refusal{"57014", "canceling statement due to statement timeout", ""}
	concurrentUpdate = refusal{"40001", "could not serialize access due to concurrent update", ""}
	failedCommit     = refusal{
		"40001", "could not serialize access due to read/write dependencies among transactions", "The transaction might succeed if retried.",
	}
)

// A filter is the product's sqlserver.Filter.
type filter struct {
	started bool // the client has sent its start-up message
	// unsent and unread count the bytes that are still to come of a message that was cut, in each direction.
	unsent, unread int
	// statements and portals have the SQL of each, by name.
	statements, portals map[string]string
	// transaction has the SQL of the transaction that is open, and status is that of the latest ReadyForQuery.
	transaction []string
	status      byte

	// rejection and refusal are those of the latest stand-in.
	rejection *driver.Rejection
	refusal   refusal
	// rollingBack says that the next CommandComplete is that of a stand-in's ROLLBACK.
	rollingBack bool
}

func newFilter() sqlserver.Filter {
	return &filter{statements: map[string]string{}, portals: map[string]string{}}
}

// rewrite replaces each whole message of b by what edit makes of it. left counts the bytes
// that b's first message, and then its last, has in other packets.
func rewrite(b []byte, left *int, edit func(kind byte, body, whole []byte) []byte) (out []byte) {
	const header = 5
	for len(b) > 0 {
		size, whole := *left, false
		if size == 0 && len(b) < header {
			size = endless
		} else if size == 0 {
			size = max(header, 1+int(binary.BigEndian.Uint32(b[1:])))
			whole = size <= len(b)
		}
		part := b[:min(size, len(b))]
		b, *left = b[len(part):], size-len(part)
		if whole {
			part = edit(part[0], part[header:], part)
		}
		out = append(out, part...)
	}
	return out
}

// endless is taken for the size of a message whose header was cut, so the rest of its connection passes as it is.
const endless = 1<<31 - 1

func (f *filter) Request(b []byte, r *driver.Rejection) []byte {
	if !f.started {
		asksForEncryption := len(b) == 8
		f.started = !asksForEncryption
		return b
	}
	return rewrite(b, &f.unsent, func(kind byte, body, whole []byte) []byte {
		sql := f.follow(kind, body)
		if sql == "" {
			return whole
		}
		refusal, rejected := f.refusalOf(sql, kind, r)
		if !rejected {
			f.transaction = append(f.transaction, sql)
			return whole
		}
		f.rejection, f.refusal, f.rollingBack = r, refusal, refusal == failedCommit
		return standIn(kind, refusal)
	})
}

// follow keeps track of statements and portals, and returns the SQL that a message runs, if any.
func (f *filter) follow(kind byte, body []byte) (sql string) {
	first, rest, _ := bytes.Cut(body, []byte{0})
	second, _, _ := bytes.Cut(rest, []byte{0})
	switch kind {
	case 'Q':
		return string(first)
	case 'E':
		return f.portals[string(first)]
	case 'P':
		f.statements[string(first)] = string(second)
	case 'B':
		f.portals[string(first)] = f.statements[string(second)]
	}
	return ""
}

// refusalOf returns the error that a server in r's state has for some SQL, if any. r may be nil.
func (f *filter) refusalOf(sql string, kind byte, r *driver.Rejection) (_ refusal, rejected bool) {
	if r == nil {
		return refusal{}, false
	}
	statement := sqltext.PostgreSQL.Parse(sql)
	if r.Mode == driver.Busy {
		return timeout, statement.DoesWork()
	}
	if statement.Commits() && kind == 'Q' && f.status == 'T' {
		return failedCommit, slices.ContainsFunc(f.transaction, func(sql string) bool { return sqltext.PostgreSQL.Parse(sql).LocksRows() })
	}
	return concurrentUpdate, statement.LocksRows()
}

// standIn returns the message that takes the place of a Query or an Execute. A commit that fails ends its transaction.
func standIn(kind byte, r refusal) []byte {
	switch {
	case kind == 'E':
		return encode(&pgproto3.Execute{Portal: missing})
	case r == failedCommit:
		return encode(&pgproto3.Query{String: "ROLLBACK; SELECT " + missing})
	}
	return encode(&pgproto3.Query{String: "SELECT " + missing})
}

func (f *filter) Reply(b []byte) []byte {
	if !f.started {
		return b
	}
	return rewrite(b, &f.unread, func(kind byte, body, whole []byte) []byte {
		switch {
		case kind == 'Z' && len(body) > 0:
			f.ready(body[0])
		case f.rejection == nil:
		case kind == 'C' && f.rollingBack:
			f.rollingBack = false
			return nil
		case kind == 'E' && bytes.Contains(body, []byte(missing)):
			r := f.refusal
			f.rejection.Report("SQLSTATE " + r.code)
			return encode(&pgproto3.ErrorResponse{Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: r.code, Message: r.message, Hint: r.hint})
		}
		return whole
	})
}

func (f *filter) ready(status byte) {
	f.status = status
	if status == 'I' {
		f.transaction = f.transaction[:0]
	}
}

func encode(m pgproto3.Message) []byte {
	b, _ := m.Encode(nil) // fails only for a message of a gigabyte
	return b
}
