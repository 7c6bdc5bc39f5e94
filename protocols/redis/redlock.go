package redis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/protocols/retry"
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
	return retry.WhileBusy(ctx, l.node, func() (sim.Grant, error) {
		owner := retry.AttemptID(l.node)
		until := l.validUntil()
		v := l.broadcast(ctx, func(ctx context.Context, i int) error { return l.keys[i].take(ctx, owner) })
		if v.yes >= majority && time.Now().Before(until) {
			l.owner = owner
			l.until = until
			return sim.Grant{Until: until}, nil
		}
		l.rollBack(ctx, owner, v)
		if !v.majorityAnswered() {
			return sim.Grant{}, v.noMajority()
		}
		return sim.Grant{}, sim.ErrBusy
	})
}

// rollBack frees the keys that a failed attempt won, or may have won.
func (l *redlock) rollBack(ctx context.Context, owner string, attempt votes) {
	v := l.broadcast(ctx, func(ctx context.Context, i int) error {
		if attempt.answers[i] != nil {
			return attempt.answers[i] // the key is busy, or is left to removeUnanswered
		}
		return l.keys[i].remove(ctx, owner)
	})
	l.removeUnanswered(owner, v)
}

// Renew counts only if it ends within the old validity. After that the keys that
// remain may be a majority again, with somebody else's hold in between.
func (l *redlock) Renew(ctx context.Context) (sim.Grant, error) {
	owner := l.owner
	until := l.validUntil()
	v := l.broadcast(ctx, func(ctx context.Context, i int) error { return l.keys[i].extend(ctx, owner) })
	switch {
	case v.no >= majority || !time.Now().Before(l.until):
		return sim.Grant{}, sim.ErrNotHeld
	case v.yes < majority:
		return sim.Grant{}, v.noMajority()
	}
	l.until = until
	return sim.Grant{Until: until}, nil
}

func (l *redlock) Release(ctx context.Context) error {
	owner := l.owner
	v := l.broadcast(ctx, func(ctx context.Context, i int) error { return l.keys[i].remove(ctx, owner) })
	l.removeUnanswered(owner, v)
	if !v.majorityAnswered() {
		return v.noMajority()
	}
	return nil
}

// removeUnanswered removes, in the background, the owner's key from each server that did not answer.
func (l *redlock) removeUnanswered(owner string, v votes) {
	for i, answer := range v.answers {
		if unanswered(answer) {
			l.keys[i].removeLater(owner)
		}
	}
}

// validUntil is the end of a lease that is asked for now: a TTL away, less an
// allowance for servers whose clocks run fast.
func (l *redlock) validUntil() time.Time {
	ttl := l.node.TTL()
	return time.Now().Add(ttl - ttl/100 - 2*time.Millisecond)
}

// votes are the servers' answers to one request.
type votes struct {
	answers [redlockServers]error
	yes, no int
}

var errNoAnswer = errors.New("the server had not answered")

func (v *votes) count(server int, answer error) {
	v.answers[server] = answer
	if answer == nil {
		v.yes++
	} else if !unanswered(answer) {
		v.no++
	}
}

// broadcast calls every server at once, and collects the answers.
//
// Once a majority has answered, it waits for the rest only until serverTimeout, so
// that a silent minority does not use up the lease. It waits for that majority for up
// to a fifth of the TTL: a call that times out costs a new connection, and a slow
// client that redialled every server would only fall further behind.
func (l *redlock) broadcast(ctx context.Context, call func(ctx context.Context, server int) error) votes {
	ctx, cancel := context.WithTimeout(ctx, l.node.TTL()/5)
	defer cancel()
	type reply struct {
		server int
		answer error
	}
	var v votes
	replies := make(chan reply, redlockServers)
	for i := range l.keys {
		v.answers[i] = errNoAnswer
		go func() { replies <- reply{i, call(ctx, i)} }()
	}
	timer := time.NewTimer(serverTimeout)
	defer timer.Stop()
	var giveUp <-chan time.Time // nil until a majority has answered
	for range redlockServers {
		select {
		case r := <-replies:
			v.count(r.server, r.answer)
		case <-giveUp:
			return v
		}
		if v.majorityAnswered() {
			giveUp = timer.C
		}
	}
	return v
}

func (v *votes) majorityAnswered() bool { return v.yes+v.no >= majority }

// noMajority is the error of a request with an unknown outcome. It wraps none of the
// answers, since one server's "busy" is not the lock's.
func (v *votes) noMajority() error {
	return fmt.Errorf("no majority: %d servers said yes, %d said no and the rest did not answer", v.yes, v.no)
}
