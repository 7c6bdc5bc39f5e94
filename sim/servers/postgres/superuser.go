package postgres

import (
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// login overrides what a client may have set for the whole database.
func login() *pgproto3.StartupMessage {
	return &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{
		"user": "postgres", "database": "postgres", "role": "none", "client_encoding": "UTF8",
		"default_transaction_isolation": "read committed", "default_transaction_read_only": "off",
		"statement_timeout": "0", "lock_timeout": "0", "idle_session_timeout": "0",
		"standard_conforming_strings": "on", "bytea_output": "hex", "DateStyle": "ISO", "TimeZone": "UTC",
	}}
}

// script is the product's Script.
func script(statement string) (b []byte) {
	for _, m := range []pgproto3.FrontendMessage{login(), &pgproto3.Query{String: statement}, &pgproto3.Terminate{}} {
		b, _ = m.Encode(b) // fails only for a message of a gigabyte
	}
	return b
}

// A superuser is a connection that, unlike pgx's, has no goroutine and no timer.
type superuser struct{ wire *pgproto3.Frontend }

// A result is the rows of one statement.
type result [][]sqltext.Value

func logIn(conn io.ReadWriter) (superuser, error) {
	s := superuser{pgproto3.NewFrontend(conn, conn)}
	_, err := s.exchange(login())
	return s, err
}

// query runs statements in one round trip, and returns the result of each.
func (s superuser) query(sql string) ([]result, error) {
	return s.exchange(&pgproto3.Query{String: sql})
}

func (s superuser) exchange(request pgproto3.FrontendMessage) (results []result, err error) {
	s.wire.Send(request)
	if err := s.wire.Flush(); err != nil {
		return nil, err
	}
	var types []uint32
	var rows result
	for {
		reply, err := s.wire.Receive()
		if err != nil {
			return nil, err
		}
		switch m := reply.(type) {
		case *pgproto3.RowDescription:
			types = types[:0]
			for _, field := range m.Fields {
				types = append(types, field.DataTypeOID)
			}
		case *pgproto3.DataRow:
			rows = append(rows, values(m.Values, types, nil))
		case *pgproto3.CommandComplete:
			results, rows = append(results, rows), nil
		case *pgproto3.ErrorResponse:
			return nil, fmt.Errorf("%s %s: %s", m.Severity, m.Code, m.Message)
		case *pgproto3.ReadyForQuery:
			return results, nil
		}
	}
}
