package sim_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/sqlite"
)

// leaseRow is the lock of these examples: a row with a token and an expiry.
type leaseRow struct {
	db    *sql.DB
	name  string
	ttl   time.Duration
	token int64
}

func (l *leaseRow) Acquire(ctx context.Context) (sim.Grant, error) {
	until := time.Now().Add(l.ttl - time.Millisecond) // SQLite's clock counts milliseconds
	err := l.db.QueryRowContext(ctx, `
		INSERT INTO leases VALUES (?, 1, unixepoch('subsec') + ?)
		ON CONFLICT DO UPDATE SET token = token + 1, expires = excluded.expires WHERE expires < unixepoch('subsec')
		RETURNING token`, l.name, l.ttl.Seconds()).Scan(&l.token)
	if errors.Is(err, sql.ErrNoRows) {
		err = sim.ErrBusy
	}
	return sim.Grant{Token: l.token, Until: until}, err
}

func (l *leaseRow) Release(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, `UPDATE leases SET expires = 0 WHERE name = ? AND token = ?`, l.name, l.token)
	return err
}

func leaseProtocol() sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{sqlite.Server()},
		Setup: func(n *sim.Node) error {
			_, err := sqlite.DB(n).Exec(`
				CREATE TABLE leases (name TEXT PRIMARY KEY, token INTEGER, expires REAL);
				CREATE TABLE stock (amount INTEGER, fence INTEGER);
				INSERT INTO stock VALUES (0, 0)`)
			return err
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			return &leaseRow{db: sqlite.DB(n), name: n.LockName(), ttl: n.TTL()}, nil
		},
	}
}

// pauseBeforeWrite stops the first holder for longer than its lease.
var pauseBeforeWrite = sim.Schedule{Faults: []sim.Fault{
	{Kind: sim.Pause, Client: "A", At: "before-write", For: 45 * time.Second},
}}

// printVerdicts runs one schedule, and checks its history.
func printVerdicts(p sim.Protocol, s sim.Schedule, properties ...checker.Property) {
	history, err := sim.Run(context.Background(), p, s)
	if err != nil {
		log.Fatal(err)
	}
	result, err := checker.Check(context.Background(), history, checker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, property := range properties {
		fmt.Println(property, result.Verdicts[property])
	}
}

// A lease keeps its word under a long pause, and an update is lost all the same,
// unless the resource checks tokens.
func Example() {
	p := leaseProtocol()
	printVerdicts(p, pauseBeforeWrite, checker.Lease, checker.Data)
	p.Fence = sim.FenceTokens
	printVerdicts(p, pauseBeforeWrite, checker.Data)
	// Output:
	// lease ok
	// data broken
	// data ok
}

func ExampleCheck() {
	// In a test file this is func TestLease(t *testing.T).
	_ = func(t *testing.T) {
		p := leaseProtocol()
		p.Promises = sim.Promises{checker.Lease: sim.ClientFaults(sim.Stall)}
		sim.Check(t, p, sim.Cases(500), sim.Accept("progress:crash"))
	}
}

func ExampleFuzz() {
	// In a test file this is func FuzzLease(f *testing.F).
	_ = func(f *testing.F) { sim.Fuzz(f, leaseProtocol(), sim.Faults(sim.Delay, sim.Reset)) }
}

func ExampleRun() {
	history, err := sim.Run(context.Background(), leaseProtocol(), sim.Schedule{Clients: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, op := range history.Ops {
		if op.Client == "A" {
			fmt.Println(op.Kind, op.Outcome)
		}
	}
	// Output:
	// acquire ok
	// read ok
	// write ok
	// release done
}

func ExampleReadSchedule() {
	schedule, err := sim.ReadSchedule("testdata/clock-jump.yaml")
	if err != nil {
		log.Fatal(err)
	}
	printVerdicts(leaseProtocol(), schedule, checker.Lease)
	// Output: lease broken
}

// In a test, draw from the generator inside rapid.Check.
func ExampleSchedules() {
	p := leaseProtocol()
	schedules := sim.Schedules(p, sim.Faults(sim.Pause, sim.Crash))
	for seed := range 2 {
		printVerdicts(p, schedules.Example(seed), checker.Token)
	}
	// Output:
	// token ok
	// token ok
}

func ExampleFromFunc() {
	p := leaseProtocol()
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		row := &leaseRow{db: sqlite.DB(n), name: n.LockName(), ttl: n.TTL()}
		withLock := func(ctx context.Context, body func(context.Context, sim.Grant) error) error {
			grant, err := row.Acquire(ctx)
			if err != nil {
				return err
			}
			return errors.Join(body(ctx, grant), row.Release(ctx))
		}
		return sim.FromFunc(withLock), nil
	}
	printVerdicts(p, sim.Schedule{Rounds: 2}, checker.Exclusion)
	// Output: exclusion ok
}

func ExamplePerNode() {
	p, pools := leaseProtocol(), map[string]int{}
	p.Workers = 3
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		db, err := sim.PerNode(n, "pool", func() (*sql.DB, error) {
			pools[n.Name()]++
			return sqlite.DB(n), nil
		})
		return &leaseRow{db: db, name: n.LockName(), ttl: n.TTL()}, err
	}
	printVerdicts(p, sim.Schedule{Workers: 3}, checker.Exclusion)
	fmt.Println("pools on A:", pools["A"])
	// Output:
	// exclusion ok
	// pools on A: 1
}

// stockRow raises its fence on a read as well as on a write.
type stockRow struct{ db *sql.DB }

func (r stockRow) Read(ctx context.Context, a sim.Access) (int64, error) {
	return r.update(ctx, `UPDATE stock SET fence = ?1 WHERE fence <= ?1 RETURNING amount`, a.Token)
}

func (r stockRow) Write(ctx context.Context, a sim.Access, amount int64) error {
	_, err := r.update(ctx, `UPDATE stock SET fence = ?1, amount = ?2 WHERE fence <= ?1 RETURNING amount`, a.Token, amount)
	return err
}

func (r stockRow) update(ctx context.Context, query string, args ...any) (amount int64, err error) {
	err = r.db.QueryRowContext(ctx, query, args...).Scan(&amount)
	if errors.Is(err, sql.ErrNoRows) {
		err = sim.ErrFenced
	}
	return amount, err
}

func ExampleResource() {
	p := leaseProtocol()
	p.Resource = func(n *sim.Node) (sim.Resource, error) { return stockRow{sqlite.DB(n)}, nil }
	printVerdicts(p, pauseBeforeWrite, checker.Exclusion, checker.Data)
	// Output:
	// exclusion broken
	// data ok
}
