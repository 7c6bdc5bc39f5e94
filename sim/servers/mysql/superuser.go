package mysql

import (
	"bufio"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// login is the first packet of root, who has no password.
func (f flavour) login() []byte {
	const utf8mb4, filler = 45, 23
	b := binary.LittleEndian.AppendUint32(nil, uint32(notMariaDB|withDatabase|protocol41|secureConnection|pluginAuth))
	b = binary.LittleEndian.AppendUint32(b, fullPayload)
	b = append(b, utf8mb4)
	b = append(b, make([]byte, filler)...)
	return appendPacket(nil, 1, append(b, "root\x00\x00"+database+"\x00"+f.authPlugin+"\x00"...))
}

func appendQuery(b []byte, sql string) []byte {
	return appendPacket(b, 0, append([]byte{commandQuery}, sql...))
}

// script is the product's Script.
func (f flavour) script(statement string) []byte {
	b := f.login()
	for _, sql := range append(f.superuserSession(), statement) {
		b = appendQuery(b, sql)
	}
	return append(b, comQuit...)
}

// superuserSession has the statements that undo, for one of our own sessions, those of the user's settings that would upset it.
func (f flavour) superuserSession() []string {
	return []string{
		"SET wait_timeout = 31536000, lock_wait_timeout = 86400, innodb_lock_wait_timeout = 50, autocommit = 1, sql_mode = '', " + f.noTimeLimit,
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
	}
}

// An adminConnector begins each session with superuserSession.
type adminConnector struct {
	driver.Connector
	flavour flavour
}

func (f flavour) admin(dial sqlnode.Dialer) driver.Connector {
	return adminConnector{connector("root", "", dial, &mysql.NopLogger{}), f}
}

func (a adminConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := a.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, sql := range a.flavour.superuserSession() {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, sql, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// A superuser is a connection that, unlike go-sql-driver's, has no goroutine, and can send several statements at once.
type superuser struct {
	out io.Writer
	in  *bufio.Reader
}

// A result is the answer to one statement.
type result struct {
	columns []column
	rows    [][]sqltext.Value
	err     error // the server's
}

func (f flavour) logIn(conn io.ReadWriter) (superuser, error) {
	s := superuser{conn, bufio.NewReader(conn)}
	if _, err := s.readPayload(); err != nil { // the greeting
		return s, err
	}
	if _, err := conn.Write(f.login()); err != nil {
		return s, err
	}
	answer, err := s.readResult()
	return s, errors.Join(err, answer.err)
}

// query runs statements in one round trip. Each runs whether or not the one before it fails.
func (s superuser) query(statements ...string) (results []result, err error) {
	var b []byte
	for _, sql := range statements {
		b = appendQuery(b, sql)
	}
	if _, err := s.out.Write(b); err != nil {
		return nil, err
	}
	for range statements {
		r, err := s.readResult()
		if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

func (s superuser) readResult() (r result, err error) {
	reader := response{onRow: func(row []sqltext.Value) { r.rows = append(r.rows, row) }}
	var end *ending
	for end == nil {
		payload, err := s.readPayload()
		if err != nil {
			return r, err
		}
		end, err = reader.read(payload)
		if err != nil {
			return r, err
		}
	}
	r.columns = reader.columns
	if end.failure != "" {
		r.err = errors.New(end.failure)
	}
	return r, nil
}

func (s superuser) readPayload() (payload []byte, err error) {
	for length := fullPayload; length == fullPayload; {
		var header [headerSize]byte
		if _, err := io.ReadFull(s.in, header[:]); err != nil {
			return nil, err
		}
		length = int(binary.LittleEndian.Uint32(header[:]) & fullPayload)
		payload = append(payload, make([]byte, length)...)
		if _, err := io.ReadFull(s.in, payload[len(payload)-length:]); err != nil {
			return nil, err
		}
	}
	return payload, nil
}
