package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

// An account rejects a token below its fence, and raises the fence on a read too.
type account struct {
	db   *sql.DB
	name string
}

func (r account) Read(ctx context.Context, a sim.Access) (balance int64, err error) {
	err = r.db.QueryRowContext(ctx, `
		INSERT INTO accounts VALUES (?1, 0, ?2)
		ON CONFLICT DO UPDATE SET fence = ?2 WHERE fence <= ?2
		RETURNING balance`, r.name, a.Token).Scan(&balance)
	return balance, fenced(err)
}

func (r account) Write(ctx context.Context, a sim.Access, balance int64) error {
	return fenced(r.db.QueryRowContext(ctx, `
		UPDATE accounts SET balance = ?3, fence = ?2 WHERE name = ?1 AND fence <= ?2
		RETURNING balance`, r.name, a.Token, balance).Scan(&balance))
}

func fenced(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return sim.ErrFenced
	}
	return err
}

// A laxAccount fences only its writes, so a stale write can land between the
// next holder's read and its write.
type laxAccount struct{ account }

func (r laxAccount) Read(ctx context.Context, _ sim.Access) (int64, error) {
	var balance int64
	err := r.db.QueryRowContext(ctx, `
		INSERT INTO accounts VALUES (?, 0, 0) ON CONFLICT DO UPDATE SET fence = fence
		RETURNING balance`, r.name).Scan(&balance)
	return balance, err
}

func protocol(resource func(account) sim.Resource) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{sqlite.Server()},
		Setup: func(n *sim.Node) error {
			_, err := sqlite.DB(n).ExecContext(n.Context(), schema)
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return &rowLock{db: sqlite.DB(n), name: n.LockName(), ttl: n.TTL()}, nil
		},
		Resource: func(n *sim.Node) (sim.Resource, error) { return resource(account{sqlite.DB(n), n.LockName()}), nil },
	}
}

var (
	right = protocol(func(a account) sim.Resource { return a })
	wrong = protocol(func(a account) sim.Resource { return laxAccount{a} })
)

func TestFencedAccount(t *testing.T) { sim.Check(t, right, sim.Seed(1), sim.Cases(10)) }

func TestFencingOnlyWritesLosesAnUpdate(t *testing.T) {
	expect.Broken(t, wrong, "write-slips-in", checker.Data, "stale-write:write")
	expect.Kept(t, right, "write-slips-in", checker.Data)
}

// The search has the default faults and promises.
func TestHunt(t *testing.T) {
	expect.Hunt(t, wrong, expect.Bug{Property: checker.Data, Cause: "stale-write:write", Control: &right})
}
