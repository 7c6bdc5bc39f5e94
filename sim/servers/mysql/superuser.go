package mysql

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// login is the first packet of root, who has no password.
func login() []byte {
	const utf8mb4, filler = 45, 23
	b := binary.LittleEndian.AppendUint32(nil, uint32(notMariaDB|withDatabase|protocol41|secureConnection))
	b = binary.LittleEndian.AppendUint32(b, fullPayload)
	b = append(b, utf8mb4)
	b = append(b, make([]byte, filler)...)
	return appendPacket(nil, 1, append(b, "root\x00\x00"+database+"\x00"...))
}

func appendQuery(b []byte, sql string) []byte {
	return appendPacket(b, 0, append([]byte{commandQuery}, sql...))
}

// script is the product's Script.
func script(statement string) []byte { return append(appendQuery(login(), statement), comQuit...) }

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

func logIn(conn io.ReadWriter) (superuser, error) {
	s := superuser{conn, bufio.NewReader(conn)}
	if _, err := s.readPayload(); err != nil { // the greeting
		return s, err
	}
	if _, err := conn.Write(login()); err != nil {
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
