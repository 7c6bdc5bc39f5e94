package redis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/sim"
)

const (
	redlockServers = 5
	majority       = redlockServers/2 + 1
	// serverTimeout is the most that the algorithm's description suggests for a TTL of 10 s.
	serverTimeout = 50 * time.Millisecond
)

// redlock holds the nx key on a majority of independent servers. It has no token:
// no server sees every hold, so none can number them.
type redlock struct {
	node  *sim.Node
	keys  []*key
	owner string
	until time.Time
}

func newRedlock(n *sim.Node) *redlock {
	l := &redlock{node: n}
	for i := range redlockServers {
		l.keys = append(l.keys, newKey(n, i))
	}
	return l
}

func (l *redlock) Acquire(ctx context.Context) (sim.Grant, error) {
	return recipe.Poll(ctx, l.node, func() (sim.Grant, error) {
		owner, until := recipe.Owner(l.node), l.validity()
		v := l.ask(ctx, func(ctx context.Context, i int) error { return l.keys[i].take(ctx, owner) })
		if v.yes >= majority && time.Now().Before(until) {
			l.owner, l.until = owner, until
			return sim.Grant{Until: until}, nil
		}
		l.withdraw(ctx, owner, v)
		if v.yes+v.no < majority {
			return sim.Grant{}, v.undecided()
		}
		return sim.Grant{}, sim.ErrBusy
	})
}

// withdraw frees the keys that a failed try won, or may have.
func (l *redlock) withdraw(ctx context.Context, owner string, try votes) {
	l.tidy(owner, l.ask(ctx, func(ctx context.Context, i int) error {
		if try.answers[i] != nil {
			return try.answers[i]
		}
		return l.keys[i].remove(ctx, owner)
	}))
}

// Renew counts only if it ends within the old validity. After that the keys that
// remain may be a majority again, with somebody else's hold in between.
func (l *redlock) Renew(ctx context.Context) (sim.Grant, error) {
	owner, until := l.owner, l.validity()
	v := l.ask(ctx, func(ctx context.Context, i int) error { return l.keys[i].extend(ctx, owner) })
	switch {
	case v.no >= majority || !time.Now().Before(l.until):
		return sim.Grant{}, sim.ErrNotHeld
	case v.yes < majority:
		return sim.Grant{}, v.undecided()
	}
	l.until = until
	return sim.Grant{Until: until}, nil
}

func (l *redlock) Release(ctx context.Context) error {
	owner := l.owner
	v := l.ask(ctx, func(ctx context.Context, i int) error { return l.keys[i].remove(ctx, owner) })
	l.tidy(owner, v)
	if v.yes+v.no < majority {
		return v.undecided()
	}
	return nil
}

func (l *redlock) tidy(owner string, v votes) {
	for i, answer := range v.answers {
		if unanswered(answer) {
			l.keys[i].removeLater(owner)
		}
	}
}

// validity is when a lease asked for now must be taken to end: a TTL, less an
// allowance for servers whose clocks run fast.
func (l *redlock) validity() time.Time {
	ttl := l.node.TTL()
	return time.Now().Add(ttl - ttl/100 - 2*time.Millisecond)
}

// votes are the servers' answers to one request.
type votes struct {
	answers [redlockServers]error
	yes, no int
}

var errSilent = errors.New("the server had not answered")

func (v *votes) count(server int, answer error) {
	v.answers[server] = answer
	if answer == nil {
		v.yes++
	} else if !unanswered(answer) {
		v.no++
	}
}

// ask calls every server at once. A silent minority costs only serverTimeout,
// since it would otherwise use up the lease. A majority may take a fifth of the
// TTL: if a busy client gave up on them all, its redials would keep it too busy.
func (l *redlock) ask(ctx context.Context, call func(ctx context.Context, server int) error) votes {
	ctx, cancel := context.WithTimeout(ctx, l.node.TTL()/5)
	defer cancel()
	type reply struct {
		server int
		answer error
	}
	var v votes
	replies := make(chan reply, redlockServers)
	for i := range l.keys {
		v.answers[i] = errSilent
		go func() { replies <- reply{i, call(ctx, i)} }()
	}
	timer := time.NewTimer(serverTimeout)
	defer timer.Stop()
	var enough <-chan time.Time // nil until a majority has answered
	for range redlockServers {
		select {
		case r := <-replies:
			v.count(r.server, r.answer)
		case <-enough:
			return v
		}
		if v.yes+v.no >= majority {
			enough = timer.C
		}
	}
	return v
}

// undecided wraps none of the answers, since one server's "busy" is not the lock's.
func (v *votes) undecided() error {
	return fmt.Errorf("no majority: %d servers said yes, %d said no and the rest did not answer", v.yes, v.no)
}
