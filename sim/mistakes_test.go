package sim_test

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// A homemade lock is a Redis key with a watchdog and a Valid, as services often write for
// themselves. It declares nothing, and may make one mistake.
type homemade struct {
	node    *sim.Node
	client  *goredis.Client
	mistake string

	key, owner string
	request    context.Context
	stop       context.CancelFunc
}

func homemadeProtocol(mistake string) sim.Protocol {
	return sim.Protocol{Servers: []sim.Server{redis.Server()}, Open: func(n *sim.Node) (sim.Lock, error) {
		l := &homemade{node: n, client: redis.Client(n), mistake: mistake, key: n.LockName()}
		if mistake == "one key for all names" {
			l.key = "lock"
		}
		return l, nil
	}}
}

func (l *homemade) now() time.Time {
	if l.mistake == "Valid on the wall clock" {
		return l.node.Now()
	}
	return time.Now()
}

func (l *homemade) Acquire(ctx context.Context) (sim.Grant, error) {
	var until atomic.Pointer[time.Time]
	until.Store(new(l.now().Add(l.node.TTL())))
	owner := rand.Text()
	won, err := l.client.SetNX(ctx, l.key, owner, l.node.TTL()).Result()
	if err == nil && !won {
		err = sim.ErrBusy
	}
	if err != nil {
		return sim.Grant{}, err
	}
	held, stop := context.WithCancel(l.node.Context())
	l.owner, l.request, l.stop = owner, ctx, stop
	go l.watch(held, owner, &until)
	return sim.Grant{Valid: func() bool { return l.now().Before(*until.Load()) }}, nil
}

func (l *homemade) watch(held context.Context, owner string, until *atomic.Pointer[time.Time]) {
	ttl := l.node.TTL()
	interval, script := ttl/3, `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("PEXPIRE", KEYS[1], ARGV[2]) or 0`
	switch l.mistake {
	case "a slow watchdog":
		interval = 2 * ttl
	case "a renewal of anybody's key":
		script = `return redis.call("PEXPIRE", KEYS[1], ARGV[2])`
	}
	for renewals := 0; retry.Sleep(held, interval); renewals++ {
		if l.mistake == "a limit on renewals" && renewals == 255 {
			return
		}
		next := l.now().Add(ttl)
		kept, _ := l.client.Eval(held, script, []string{l.key}, owner, ttl.Milliseconds()).Bool()
		if kept {
			until.Store(&next)
		}
	}
}

func (l *homemade) Release(ctx context.Context) error {
	l.stop()
	switch l.mistake {
	case "a release that does nothing":
		return nil
	case "a release under the request's context":
		ctx = l.request
	}
	const remove = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`
	return l.client.Eval(ctx, remove, []string{l.key}, l.owner).Err()
}

// The search has the default faults and promises, and stops at the first finding of the property.
func TestTheDefaultSearchFindsEachMistakeOfAHomemadeLock(t *testing.T) {
	for mistake, want := range map[string]struct {
		property checker.Property
		needs    []sim.FaultKind
	}{
		"a slow watchdog":                       {checker.Retention, []sim.FaultKind{sim.Overrun}},
		"a limit on renewals":                   {checker.Retention, []sim.FaultKind{sim.Overrun}},
		"a renewal of anybody's key":            {checker.Notice, nil},
		"Valid on the wall clock":               {checker.Notice, []sim.FaultKind{sim.Skew}},
		"a release that does nothing":           {checker.Handover, nil},
		"a release under the request's context": {checker.Handover, []sim.FaultKind{sim.Cancel}},
		"one key for all names":                 {checker.Handover, nil},
	} {
		t.Run(mistake, func(t *testing.T) {
			f := recipetest.Find(t, homemadeProtocol(mistake), nil, 1000, func(f *search.Finding) bool { return f.Property == want.property })
			assert.Subset(t, f.Faults, want.needs)
			control := recipetest.Replay(t, homemadeProtocol(""), f.Seed)
			assert.Equal(t, checker.OK, control.Check.Verdicts[want.property])
		})
	}
}

func TestAHomemadeLockWithNoMistakeKeepsItsPromises(t *testing.T) {
	holds := []checker.Property{checker.Notice, checker.Retention, checker.Handover}
	recipetest.Row{Faults: "client", Cases: 100, Holds: holds}.Check(t, homemadeProtocol(""))
}
