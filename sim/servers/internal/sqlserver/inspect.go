package sqlserver

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// An Observer reads a server's state on a superuser's connection, which the barrier does not
// know. It is used only while the server is quiet, and so must never wait for a client's lock.
// It holds no lock between two readings, and starts no goroutine and no timer, which a case could notice.
type Observer interface {
	Read() (State, error)
}

// A State is what a server holds.
type State struct {
	Tables sqltext.Tables
	Locks  []Lock
}

// A Lock is an entry that belongs to a session. One session has at most one of a kind and a name.
type Lock struct {
	trace.Entry
	SessionID int64
}

// PutLock adds a session's entry to locks, in place of any of the same kind and name.
func PutLock(locks []Lock, sessionID int64, e trace.Entry) []Lock {
	same := func(l Lock) bool { return l.SessionID == sessionID && l.Kind == e.Kind && l.Name == e.Name }
	return append(slices.DeleteFunc(locks, same), Lock{Entry: e, SessionID: sessionID})
}

// An inspection is one case's reading of a server's state. It is the zero value until the
// state is first read, and again from each restart.
type inspection struct {
	socket   *process.Socket
	observer Observer
	state    State
	current  bool // the server has taken no step since state was read
}

func (i *inspection) close() {
	if i.socket != nil {
		_ = i.socket.Close()
	}
	*i = inspection{}
}

// Inspect implements driver.Inspector.
func (s *simulated) Inspect() ([]driver.Member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return []driver.Member{{Role: trace.Down}}, nil
	}
	if err := s.readState(); err != nil {
		return nil, s.explain(err)
	}
	var entries []driver.Entry
	for _, row := range s.inspection.state.Tables.Entries() {
		entries = append(entries, driver.Entry{Entry: row})
	}
	for _, lock := range s.inspection.state.Locks {
		i := slices.IndexFunc(s.open, func(c *session) bool { return c.known && c.id == lock.SessionID })
		if i >= 0 {
			entries = append(entries, driver.Entry{Entry: lock.Entry, Client: s.open[i].client})
		}
	}
	return []driver.Member{{Decides: true, Entries: entries}}, nil
}

func (s *simulated) readState() (err error) {
	i := &s.inspection
	if i.current {
		return nil
	}
	if i.observer == nil {
		i.close()
		i.socket, err = process.DialUnix(s.dir.Path(s.Socket))
		if err != nil {
			return err
		}
		i.observer, err = s.Observe(i.socket)
		if err != nil {
			return fmt.Errorf("logging in: %w", err)
		}
	}
	i.state, err = i.observer.Read()
	i.current = err == nil
	return err
}

// Remove implements driver.Inspector. The operator's session goes through the barrier
// like a client's, since it may wait for a row's lock, and may wake others.
func (s *simulated) Remove(row trace.Entry) error {
	return s.step(func() error {
		statement, err := s.inspection.state.Tables.Delete(row)
		if err != nil {
			return err
		}
		conn, err := s.stepper.Open()
		if err != nil {
			return err
		}
		conn.Send(s.Script(statement))
		s.operators = append(s.operators, conn)
		return nil
	})
}
