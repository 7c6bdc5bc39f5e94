package planted_test

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

const now = `unixepoch('subsec')`

// row is a row with an owner and an expiry. take makes one try.
type row struct {
	n     *sim.Node
	db    *sql.DB
	owner string
	id    int64
	take  func(ctx context.Context, owner string) error
	// byID has renewals and releases name the row by its id; keep has a release keep the row.
	byID, keep bool
}

func onSQLite(schema string, open func(*row)) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{sqlite.Server()},
		Setup: func(n *sim.Node) error {
			_, err := sqlite.DB(n).ExecContext(n.Context(), schema)
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			l := &row{n: n, db: sqlite.DB(n)}
			open(l)
			return l, nil
		},
	}
}

// exec returns no if no row changed.
func (l *row) exec(ctx context.Context, no error, q string, args ...any) error {
	r, err := l.db.ExecContext(ctx, q, args...)
	if err != nil {
		return err
	}
	if n, err := r.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return no
}

func (l *row) free() string {
	if l.keep {
		return `UPDATE locks SET owner = NULL, expires = NULL WHERE `
	}
	return `DELETE FROM locks WHERE `
}

func (l *row) ours() (string, any) {
	if l.byID {
		return `id = ?`, l.id
	}
	return `owner = ?`, l.owner
}

func (l *row) freeLater(owner string) {
	retry.InBackground(l.n, func(ctx context.Context) error { return l.exec(ctx, nil, l.free()+`owner = ?`, owner) })
}

func (l *row) until() time.Time { return time.Now().Add(l.n.TTL() - 2*time.Millisecond) }

func (l *row) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		owner, until := retry.AttemptID(l.n), l.until()
		err := l.take(ctx, owner)
		if unknown(err) {
			l.freeLater(owner)
		}
		if err != nil {
			return sim.Grant{}, err
		}
		l.owner = owner
		return sim.Grant{Until: until}, nil
	})
}

func (l *row) Renew(ctx context.Context) (sim.Grant, error) {
	until := l.until()
	where, arg := l.ours()
	return sim.Grant{Until: until}, l.exec(ctx, sim.ErrNotHeld, `UPDATE locks SET expires = `+now+` + ? WHERE `+where, l.n.TTL().Seconds(), arg)
}

func (l *row) Release(ctx context.Context) error {
	where, arg := l.ours()
	err := l.exec(ctx, sim.ErrNotHeld, l.free()+where, arg)
	if unknown(err) {
		l.freeLater(l.owner)
	}
	return err
}

const table = `CREATE TABLE locks (name TEXT PRIMARY KEY, owner TEXT, expires REAL)`

// A hold is known by its row's id. Bug: with no AUTOINCREMENT, SQLite gives the next row the same id.
func rowidReuse(fixed bool) sim.Protocol {
	id := `id INTEGER PRIMARY KEY`
	if fixed {
		id += ` AUTOINCREMENT`
	}
	return onSQLite(`CREATE TABLE locks (`+id+`, name TEXT UNIQUE, owner TEXT, expires REAL)`, func(l *row) {
		l.byID = true
		l.take = func(ctx context.Context, owner string) error {
			if err := l.exec(ctx, nil, `DELETE FROM locks WHERE name = ? AND expires < `+now, l.n.LockName()); err != nil {
				return err
			}
			err := l.db.QueryRowContext(ctx, `INSERT INTO locks (name, owner, expires) VALUES (?, ?, `+now+` + ?) ON CONFLICT DO NOTHING RETURNING id`,
				l.n.LockName(), owner, l.n.TTL().Seconds()).Scan(&l.id)
			if errors.Is(err, sql.ErrNoRows) {
				return sim.ErrBusy
			}
			return err
		}
	})
}

// Bug: "name = ? AND free OR expired" has no brackets, so another lock's expired row counts as a win.
func orPrecedence(fixed bool) sim.Protocol {
	available := `owner IS NULL OR expires < ` + now
	if fixed {
		available = "(" + available + ")"
	}
	return onSQLite(table, func(l *row) {
		l.keep = true
		made := false
		l.take = func(ctx context.Context, owner string) error {
			if !made {
				if err := l.exec(ctx, nil, `INSERT OR IGNORE INTO locks (name) VALUES (?)`, l.n.LockName()); err != nil {
					return err
				}
				made = true
			}
			return l.exec(ctx, sim.ErrBusy, `UPDATE locks SET owner = ?, expires = `+now+` + ? WHERE name = ? AND `+available,
				owner, l.n.TTL().Seconds(), l.n.LockName())
		}
	})
}

// Bug: the take-over of an expired row compares only its owner, who may have renewed since the SELECT.
func stealRenewed(fixed bool) sim.Protocol {
	steal := `UPDATE locks SET owner = ?, expires = ` + now + ` + ? WHERE name = ? AND owner = ?`
	if fixed {
		steal += ` AND expires < ` + now
	}
	return onSQLite(table, func(l *row) {
		l.take = func(ctx context.Context, owner string) error {
			name, ttl := l.n.LockName(), l.n.TTL().Seconds()
			var holder string
			var expired bool
			err := l.db.QueryRowContext(ctx, `SELECT owner, expires < `+now+` FROM locks WHERE name = ?`, name).Scan(&holder, &expired)
			switch {
			case errors.Is(err, sql.ErrNoRows):
				return l.exec(ctx, sim.ErrBusy, `INSERT OR IGNORE INTO locks VALUES (?, ?, `+now+` + ?)`, name, owner, ttl)
			case err != nil:
				return err
			case !expired:
				return sim.ErrBusy
			}
			return l.exec(ctx, sim.ErrBusy, steal, owner, ttl, name, holder)
		}
	})
}

// upsert takes the row if it is absent or has expired.
const upsert = `INSERT INTO locks VALUES (?, ?, ` + now + ` + ?) ON CONFLICT (name)
DO UPDATE SET owner = excluded.owner, expires = excluded.expires WHERE expires < ` + now

// A waiter polls on one connection, from a pool of two. Bug: the return for a
// context that ends between polls does not give the connection back.
func cancelLeaksConn(fixed bool) sim.Protocol {
	p := onSQLite(table, func(l *row) { l.db.SetMaxOpenConns(2) })
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		l, err := open(n)
		if err != nil {
			return nil, err
		}
		return pinned{l.(*row), fixed}, nil
	}
	return p
}

type pinned struct {
	*row
	fixed bool
}

func (l pinned) Acquire(ctx context.Context) (sim.Grant, error) {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return sim.Grant{}, err
	}
	g, err := retry.WhileBusy(ctx, l.n, func() (sim.Grant, error) {
		l.owner = retry.AttemptID(l.n)
		until := l.until()
		err := conn.QueryRowContext(ctx, upsert+` RETURNING 1`, l.n.LockName(), l.owner, l.n.TTL().Seconds()).Scan(new(int))
		if errors.Is(err, sql.ErrNoRows) {
			err = sim.ErrBusy
		}
		return sim.Grant{Until: until}, err
	})
	if errors.Is(err, sim.ErrBusy) && !l.fixed {
		return sim.Grant{}, err
	}
	conn.Close()
	if unknown(err) {
		l.freeLater(l.owner)
	}
	return g, err
}

// A node's workers share a pool of one connection. Bug: a try asks for changes() in a
// second statement, and another worker's statement can get the connection in between.
func pooledChanges(fixed bool) sim.Protocol {
	p := onSQLite(table, func(l *row) {
		l.db, _ = sim.PerNode(l.n, "db", func() (*sql.DB, error) {
			l.db.SetMaxOpenConns(1)
			return l.db, nil
		})
		l.take = func(ctx context.Context, owner string) error {
			args := []any{l.n.LockName(), owner, l.n.TTL().Seconds()}
			if fixed {
				return l.exec(ctx, sim.ErrBusy, upsert, args...)
			}
			if _, err := l.db.ExecContext(ctx, upsert, args...); err != nil {
				return err
			}
			var changed int
			if err := l.db.QueryRowContext(ctx, `SELECT changes()`).Scan(&changed); err != nil || changed > 0 {
				return err
			}
			return sim.ErrBusy
		}
	})
	p.Workers = 3
	return p
}
