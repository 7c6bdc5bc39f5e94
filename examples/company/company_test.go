package company_test

import (
	"context"
	"testing"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/examples/internal/expect"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

func protocol(b bug) sim.Protocol {
	return sim.Protocol{
		Servers: []sim.Server{redis.Server()},
		Lease:   sim.Renewed,
		Open: func(n *sim.Node) (sim.Lock, error) {
			return lock{New(n.Addr(0), n.LockName(), n.TTL(), b)}, nil
		},
	}
}

type lock struct{ *Mutex }

func (l lock) Acquire(ctx context.Context) (sim.Grant, error) {
	return sim.Grant{Valid: l.Valid}, l.Lock(ctx)
}

func (l lock) Release(ctx context.Context) error { return l.Unlock(ctx) }

func TestTheLockKeepsItsPromises(t *testing.T) {
	sim.Check(t, protocol(none), sim.Seed(1), sim.Cases(30))
}

func TestRepeatable(t *testing.T) { expect.Repeatable(t, protocol(none)) }

// planted has each bug, with what it breaks and the id of its cause.
var planted = map[string]struct {
	bug    bug
	breaks checker.Property
	cause  string
}{
	"slow-watchdog":   {slowWatchdog, checker.Retention, "no-renewal"},
	"blind-renewal":   {blindRenewal, checker.Notice, "blind-renewal:background:EVAL"},
	"wall-clock":      {wallClock, checker.Notice, "unnoticed-loss"},
	"no-unlock":       {noUnlock, checker.Handover, "unsent-release:release"},
	"request-context": {requestContext, checker.Handover, "unsent-release:release"},
	"process-owner":   {processOwner, checker.Lease, "reused-owner"},
}

func TestHunt(t *testing.T) {
	sound := protocol(none)
	for name, row := range planted {
		t.Run(name, func(t *testing.T) {
			expect.Hunt(t, protocol(row.bug), expect.Bug{Property: row.breaks, Cause: row.cause, Control: &sound})
		})
	}
}

func TestBenchmark(t *testing.T) {
	var locks []expect.Known
	for name, row := range planted {
		locks = append(locks, expect.Known{Name: "company-" + name, Protocol: protocol(row.bug), Causes: []string{row.cause}})
	}
	expect.BenchmarkMissed(t, locks...)
}
