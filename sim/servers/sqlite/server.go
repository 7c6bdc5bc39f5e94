package sqlite

import (
	"bytes"
	"context"
	sqldriver "database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/locksim/locksim/internal/engine/driver"
)

var errBusyTimeout = errors.New("SQLite was asked to wait for another connection's lock, which it can do only on real time: " +
	"leave busy_timeout at 0, and try again on SQLITE_BUSY")

// embedded is the driver.
type embedded struct {
	pragmas string // the user's, which each client's connection begins with
}

func (embedded) Name() string              { return serverName }
func (embedded) Find(bool) (string, error) { return serverName + " " + sqlite3.SQLITE_VERSION, nil }

func (embedded) Traits() driver.Traits {
	return driver.Traits{Jump: true, Rejections: []string{driver.Busy, driver.ReadOnly}, Durability: "memory only"}
}

func (embedded) Effect(request []byte) driver.Effect { return driver.SQLEffect(request) }

func (e embedded) Prepare(_ context.Context, spec driver.Spec) (driver.Server, error) {
	if err := proveOnce(); err != nil {
		return nil, err
	}
	if spec.Inspect {
		if err := proveTransactionStateOnce(); err != nil {
			return nil, err
		}
	}
	return &server{spec: spec, pragmas: e.pragmas}, nil
}

// A server is one database for one case.
type server struct {
	spec     driver.Spec
	pragmas  string
	env      driver.Env
	system   *fileSystem
	keepOpen connection // a database in memory lasts as long as a connection to it
	sessions []*session
	lastID   int64

	inspection inspection
}

func (s *server) Begin(env driver.Env) (err error) {
	s.env = env
	s.system, err = newFileSystem(env.Now)
	if err != nil {
		return err
	}
	s.keepOpen, err = s.system.open()
	return err
}

func (s *server) Accept(node string, client driver.End) (driver.End, error) {
	db, err := s.system.open()
	if err != nil {
		return nil, err
	}
	if s.pragmas != "" {
		if err := execute(db, s.pragmas); err != nil {
			return nil, errors.Join(fmt.Errorf("SQLite refuses your settings: %w", err), db.Close())
		}
	}
	s.lastID++
	c := &session{server: s, node: node, id: s.lastID, client: client, db: &preparing{db, map[string]preparedStatement{}}}
	s.sessions = append(s.sessions, c)
	return c, nil
}

// Jumped has nothing to do, since each statement asks for the time.
func (*server) Jumped() error { return nil }

func (s *server) Finish() (err error) {
	for _, c := range s.sessions {
		err = errors.Join(err, c.db.Close())
		c.db = nil
	}
	s.sessions = nil
	if s.keepOpen != nil {
		err = errors.Join(err, s.keepOpen.Close())
		s.keepOpen = nil
	}
	if s.system != nil {
		s.system.close()
	}
	return err
}

// A session is the server's end of one client's connection.
type session struct {
	server *server
	node   string
	id     int64
	client driver.End
	db     *preparing // nil once closed
	unread []byte
}

func (c *session) Send(b []byte) error { return c.receive(b, func(reply) {}) }

// receive answers each statement that b completes, and calls failed with each error before it is sent.
func (c *session) receive(b []byte, failed func(reply)) error {
	c.unread = append(c.unread, b...)
	for c.db != nil {
		line, rest, complete := bytes.Cut(c.unread, []byte("\n"))
		if !complete {
			break
		}
		c.unread = rest
		if err := c.answer(line, failed); err != nil {
			return err
		}
	}
	return nil
}

func (c *session) answer(line []byte, failed func(reply)) error {
	var req request
	if err := json.Unmarshal(line, &req); err != nil {
		return fmt.Errorf("node %s did not reach SQLite through its package's Connector, DB or DSN: %w", c.node, err)
	}
	r, err := run(c.db, req)
	if err != nil {
		r = errorReply(err)
		failed(r)
		if req.Commit {
			_, _ = run(c.db, request{SQL: "ROLLBACK"}) // fails if the commit's failure did it already
		}
	}
	if c.server.system.wantedToSleep() {
		return errBusyTimeout
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return c.client.Send(text)
}

func (c *session) Close() error {
	if c.db == nil {
		return nil
	}
	s := c.server
	s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == c })
	if s.spec.Sessions {
		s.env.SessionEnded(c.node, c.id, s.env.Elapsed())
	}
	err := c.db.Close()
	c.db = nil
	return errors.Join(err, c.client.Close())
}

func run(db connection, req request) (r reply, err error) {
	args := make([]sqldriver.NamedValue, len(req.Args))
	for i, arg := range req.Args {
		args[i] = sqldriver.NamedValue{Name: arg.Name, Ordinal: i + 1}
		args[i].Value, err = arg.decode()
		if err != nil {
			return r, err
		}
	}
	if req.Rows {
		return query(db, req.SQL, args)
	}
	done, err := db.ExecContext(context.Background(), req.SQL, args)
	if err != nil {
		return r, err
	}
	r.LastID, err = done.LastInsertId()
	if err != nil {
		return r, err
	}
	r.Affected, err = done.RowsAffected()
	return r, err
}

// query reads every row, so that the statement holds no lock between messages.
func query(db connection, sql string, args []sqldriver.NamedValue) (r reply, err error) {
	found, err := db.QueryContext(context.Background(), sql, args)
	if err != nil {
		return r, err
	}
	defer found.Close()
	r.Columns = found.Columns()
	cells := make([]sqldriver.Value, len(r.Columns))
	for {
		err := found.Next(cells)
		if errors.Is(err, io.EOF) {
			return r, nil
		}
		if err != nil {
			return r, err
		}
		row := make([]value, len(cells))
		for i, cell := range cells {
			row[i], err = encode(cell)
			if err != nil {
				return r, err
			}
		}
		r.Rows = append(r.Rows, row)
	}
}
