package protocols_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

func TestASoundSemaphoreKeepsItsPromises(t *testing.T) {
	p := recipetest.Named(t, "redis-semaphore").Protocol
	holds := []checker.Property{checker.Lease, checker.Handover, checker.Progress}
	recipetest.Row{Faults: "none", Cases: 10, Holds: append(holds, checker.Exclusion)}.Check(t, p)
	recipetest.Row{Faults: "client,reject", Cases: 25, Holds: holds, Breaks: []checker.Property{checker.Exclusion}}.Check(t, p)
	recipetest.Deterministic(t, p, "client", 3)
}

func TestASemaphoreIsNotPassedWithoutMoreClientsThanPermits(t *testing.T) {
	p := recipetest.Named(t, "redis-semaphore").Protocol
	for clients, want := range map[string]checker.Verdict{"2": checker.NotApplicable, "3": checker.OK} {
		verdicts := recipetest.Replay(t, p, typed(t, "clients: "+clients)).Check.Verdicts
		assert.Equal(t, want, verdicts[checker.Exclusion], clients)
		assert.Equal(t, want, verdicts[checker.Lease], clients)
		assert.Equal(t, checker.NotApplicable, verdicts[checker.Data], clients)
	}
}

func TestASemaphoreIsHeldToThePermitsThatItDeclares(t *testing.T) {
	for permits, want := range map[int]checker.Property{1: checker.Lease, 3: checker.Progress} {
		p := recipetest.Named(t, "redis-semaphore").Protocol
		p.Permits = permits
		c := recipetest.Replay(t, p, typed(t, "clients: 4\nttl: 4s"))
		assert.Equal(t, checker.Broken, c.Check.Verdicts[want], permits)
	}
}

func TestMistakesInASemaphoresDeclaration(t *testing.T) {
	for want, change := range map[string]func(*sim.Protocol){
		"must be from 1 to 16": func(p *sim.Protocol) { p.Permits = 17 },
		"Permits, -1,":         func(p *sim.Protocol) { p.Permits = -1 },
		"can have no Fence":    func(p *sim.Protocol) { p.Fence = sim.FenceTokens },
	} {
		p := recipetest.Named(t, "redis-semaphore").Protocol
		change(&p)
		require.ErrorContains(t, recipe.Lower(p).Validate(), want)
	}
	_, err := recipe.Lower(recipetest.Named(t, "redis-semaphore").Protocol).Fit(sim.Schedule{Names: []string{"A", "probe-2"}})
	assert.ErrorContains(t, err, `"probe-2" is already taken`)
}

// A scriptedSemaphore has two permits. Its scripts get the owner, the TTL and the client's own time, in milliseconds.
type scriptedSemaphore struct {
	node          *sim.Node
	eval          func(ctx context.Context, script, owner string) (bool, error)
	take, release string
	// nap is how long a waiter sleeps.
	nap   time.Duration
	owner string
}

func (s *scriptedSemaphore) Acquire(ctx context.Context) (sim.Grant, error) {
	for {
		s.owner = retry.AttemptID(s.node)
		until := time.Now().Add(s.node.TTL())
		taken, err := s.eval(ctx, s.take, s.owner)
		if taken || err != nil {
			return sim.Grant{Until: until}, err
		}
		if !retry.Sleep(ctx, s.nap) {
			return sim.Grant{}, sim.ErrBusy
		}
	}
}

func (s *scriptedSemaphore) Release(ctx context.Context) error {
	_, err := s.eval(ctx, s.release, s.owner)
	return err
}

func (s scriptedSemaphore) protocol() sim.Protocol {
	return sim.Protocol{Name: "scripted", Servers: []sim.Server{redis.Server()}, Permits: 2, Open: func(n *sim.Node) (sim.Lock, error) {
		own, client := s, redis.Client(n)
		own.node = n
		own.eval = func(ctx context.Context, script, owner string) (bool, error) {
			return client.Eval(ctx, script, []string{n.LockName()}, owner, n.TTL().Milliseconds(), n.Now().UnixMilli()).Bool()
		}
		return &own, nil
	}}
}

func TestEachFlawOfASemaphoreHasItsCause(t *testing.T) {
	const (
		byServer = `local t = redis.call('TIME') local now = t[1] * 1000 + math.floor(t[2] / 1000) `
		byClient = `local now = tonumber(ARGV[3]) `
		purge    = `redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - 1) `
		add      = `if redis.call('ZCARD', KEYS[1]) >= 2 then return 0 end redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1]) return 1`
		remove   = `return redis.call('ZREM', KEYS[1], ARGV[1])`
		slots    = `for i = 1, 2 do if redis.call('SET', KEYS[1] .. i, ARGV[1], 'NX'%s) then return 1 end end return 0`
		freeSlot = `for i = 1, 2 do if redis.call('GET', KEYS[1] .. i) == ARGV[1] then redis.call('DEL', KEYS[1] .. i) end end return 1`
		sound    = byServer + purge + add
		crash    = "clients: 3\nfaults: [{kind: crash, client: A, at: work, after: 100ms}]"
		second   = time.Second
	)
	recipetest.Need(t, redis.Server())
	for name, c := range map[string]struct {
		lock     scriptedSemaphore
		schedule string
		property checker.Property
		id       string
	}{
		"one too many": {
			scriptedSemaphore{take: strings.Replace(sound, ">= 2", "> 2", 1), release: remove, nap: second},
			"clients: 3", checker.Lease, "extra-permit:acquire:EVAL",
		},
		"a slot too many": {
			scriptedSemaphore{take: strings.Replace(fmt.Sprintf(slots, ", 'PX', ARGV[2]"), "1, 2", "0, 2", 1), release: freeSlot, nap: second},
			"clients: 3", checker.Lease, "extra-permit:acquire:EVAL",
		},
		"the client's clock": {
			scriptedSemaphore{take: byClient + purge + add, release: remove, nap: second},
			"clients: 3\nfaults: [{kind: skew, client: C, by: 45s}]", checker.Lease, "client-clock",
		},
		"a release of every permit": {
			scriptedSemaphore{take: sound, release: `return redis.call('DEL', KEYS[1])`, nap: second},
			"clients: 4\nfaults: [{kind: pause, client: A, at: work, for: 5s}]", checker.Lease, "wrong-delete:release:EVAL",
		},
		"no purge": {
			scriptedSemaphore{take: byServer + add, release: remove, nap: second}, crash, checker.Progress, "no-expiry:acquire:EVAL",
		},
		"a slot with no expiry": {
			scriptedSemaphore{take: fmt.Sprintf(slots, ""), release: freeSlot, nap: second}, crash, checker.Progress, "no-expiry:acquire:EVAL",
		},
		"a release that frees nothing": {
			scriptedSemaphore{take: sound, release: `return redis.call('ZREM', KEYS[1], ARGV[2])`, nap: second},
			"clients: 3", checker.Handover, "idle-release:release:EVAL",
		},
		"a sleeper": {
			scriptedSemaphore{take: sound, release: remove, nap: time.Minute}, "clients: 3", checker.Handover, "missed-wakeup:acquire",
		},
	} {
		t.Run(name, func(t *testing.T) {
			causes, err := sim.Causes(t.Context(), c.lock.protocol(), typed(t, c.schedule).Schedule)
			require.NoError(t, err)
			assert.Equal(t, c.id, causes[c.property].ID, "%+v", causes)
		})
	}
}
