// Package pglock_test tests cirello.io/pglock, a lease in a PostgreSQL table with a heartbeat.
package pglock_test

import (
	"context"
	"database/sql"
	"time"

	"cirello.io/pglock"

	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/postgres"
)

// protocol is pglock as its README uses it. A ttl of zero leaves each node's lease to the schedule. params end the DSN.
func protocol(ttl time.Duration, params string) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{postgres.Server()},
		TTL:     ttl,
		Lease:   sim.Renewed,
		Setup: func(n *sim.Node) error {
			client, err := newClient(n, params)
			if err != nil {
				return err
			}
			return client.CreateTable()
		},
		Open: func(n *sim.Node) (sim.Lock, error) {
			client, err := newClient(n, params)
			return &lock{client: client, name: n.LockName()}, err
		},
	}
}

// newClient keeps the defaults' ratio of four heartbeats to a lease.
func newClient(n *sim.Node, params string) (*pglock.Client, error) {
	db, err := sql.Open("postgres", postgres.DSN(n)+params)
	if err != nil {
		return nil, err
	}
	return pglock.New(db, pglock.WithLeaseDuration(n.TTL()), pglock.WithHeartbeatFrequency(n.TTL()/4))
}

// A lock ignores its contexts, since Acquire and Close take none.
type lock struct {
	client *pglock.Client
	name   string
	held   *pglock.Lock
}

func (l *lock) Acquire(context.Context) (sim.Grant, error) {
	held, err := l.client.Acquire(l.name)
	l.held = held
	return sim.Grant{Valid: func() bool { return !held.IsReleased() }}, err
}

func (l *lock) Release(context.Context) error { return l.held.Close() }
