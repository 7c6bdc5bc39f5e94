package sqlite

import (
	"errors"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
)

// Reject implements driver.Rejecter.
func (c *session) Reject(b []byte, r *driver.Rejection) error {
	if c.db == nil {
		return nil
	}
	enter, code, name := c.server.takeWriteLock, sqlite3.SQLITE_BUSY, "SQLITE_BUSY"
	if r.Mode == driver.ReadOnly {
		enter, code, name = c.makeQueryOnly, sqlite3.SQLITE_READONLY, "SQLITE_READONLY"
	}
	leave, err := enter()
	if err != nil {
		return err
	}
	if leave == nil {
		return c.Send(b)
	}
	err = c.receive(b, func(failure reply) {
		const primaryCode = 0xff
		if failure.Code&primaryCode == code {
			c.server.system.forgetSleep() // a busy_timeout has run out
			r.Report(name)
		}
	})
	return errors.Join(err, leave())
}

// takeWriteLock has the server's own connection stand for another program's long write.
// leave is nil if a client is writing, since no other program could begin to.
func (s *server) takeWriteLock() (leave func() error, err error) {
	_, err = run(s.keepOpen, request{SQL: "BEGIN IMMEDIATE"})
	if err == nil {
		return func() error { return execute(s.keepOpen, "ROLLBACK") }, nil
	}
	if errorReply(err).Code == sqlite3.SQLITE_BUSY {
		return nil, nil
	}
	return nil, err
}

// makeQueryOnly has c's connection refuse writes. leave is nil if the client has asked for that itself.
func (c *session) makeQueryOnly() (leave func() error, err error) {
	setting, err := query(c.db, "PRAGMA query_only", nil)
	if err != nil || string(setting.Rows[0][0].Data) != "0" {
		return nil, err
	}
	return func() error { return execute(c.db, "PRAGMA query_only = 0") }, execute(c.db, "PRAGMA query_only = 1")
}

func execute(db connection, sql string) error {
	_, err := run(db, request{SQL: sql})
	return err
}
