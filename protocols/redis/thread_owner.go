package redis

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// These are Redisson's defaults. Its delay is random, and has a second within its range at each resend.
const (
	watchdogTimeout = 30 * time.Second
	responseTimeout = 3 * time.Second
	resendDelay     = time.Second
	resends         = 4
	latchTTL        = resends * (responseTimeout + resendDelay)
)

const (
	// enterScript is acquireScript, except that the owner may hold the lock already.
	enterScript = `
local held = redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1
if not held and redis.call('EXISTS', KEYS[1]) == 1 then return math.max(1, redis.call('PTTL', KEYS[1])) end
redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 0`

	// leaveScript takes one off the owner's count, and frees the lock at zero. KEYS[2] is the
	// latch: a key for this one release, by which a second copy knows that the first has run.
	leaveScript = `
if redis.call('EXISTS', KEYS[2]) == 1 then return 1 end
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('SET', KEYS[2], 1, 'PX', ARGV[3])
if redis.call('HINCRBY', KEYS[1], ARGV[1], -1) > 0 then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
redis.call('DEL', KEYS[1])
redis.call('PUBLISH', KEYS[1], 'released')
return 1`
)

// threadOwner has the rules of Redisson 3.52.0's RLock. The flaw: its owner's value is the same for a
// thread's whole life, so the server cannot tell one of that thread's holds from another.
//
//   - A re-entry after the key has expired takes the lock afresh, and hides the loss.
//   - A release that is held up for longer than its latch lasts ends the thread's next hold.
//   - An acquire that is sent again counts as a re-entry, so its release leaves a count of 1. The watchdog then stops, but each
//     later hold of the thread renews the key, and nobody else gets the lock until the thread has left it alone for a whole TTL.
//   - So does the next acquire after one that failed but had run, or after a release that never ran. That needs no resend.
//
// Redisson resends an acquire or a release that had no answer in every mode but single-server. Its WAIT for replicas is left out here.
type threadOwner struct {
	// base gives the client, the key and the subscription. It is not embedded, so that its Renew is not part of this lock.
	base  *reentrant
	owner string

	mu           sync.Mutex
	holds        int // as the client counts them
	stopWatchdog context.CancelFunc
}

func newThreadOwner(n *sim.Node) *threadOwner {
	return &threadOwner{base: newReentrant(n), owner: retry.AttemptID(n)}
}

// Acquire is tryLock with a time to wait. The end of ctx stops the wait, but not a request that is out.
func (l *threadOwner) Acquire(ctx context.Context) (sim.Grant, error) {
	for {
		grant, left, err := l.enter()
		if !errors.Is(err, sim.ErrBusy) {
			return grant, err
		}
		select {
		case <-l.base.released():
		case <-time.After(left):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return sim.Grant{}, sim.ErrBusy
		}
	}
}

// Reenter is the same request as Acquire, so it takes the lock afresh if the hold has run out.
func (l *threadOwner) Reenter(context.Context) (sim.Grant, error) {
	grant, _, err := l.enter()
	if errors.Is(err, sim.ErrBusy) {
		return sim.Grant{}, sim.ErrNotHeld
	}
	return grant, err
}

// enter makes one try. With sim.ErrBusy it returns how long the holder has left.
func (l *threadOwner) enter() (sim.Grant, time.Duration, error) {
	n := l.base.node
	until := time.Now().Add(n.TTL())
	left, err := l.send(n.Context(), enterScript, []string{l.base.name()}, 0).Int64()
	if err != nil {
		return sim.Grant{}, 0, err
	}
	if left > 0 {
		return sim.Grant{}, time.Duration(left) * time.Millisecond, sim.ErrBusy
	}
	l.count(+1)
	return sim.Grant{Until: until}, 0, nil
}

// Release counts as one for the watchdog, whatever comes of it.
func (l *threadOwner) Release(context.Context) error {
	defer l.count(-1)
	n := l.base.node
	keys := []string{l.base.name(), "latch:" + retry.AttemptID(n)}
	return checkHeld(l.send(n.Context(), leaveScript, keys, latchTTL.Milliseconds()))
}

// count changes the client's count of holds. The watchdog runs while that is above zero.
func (l *threadOwner) count(change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.holds
	l.holds = max(0, before+change)
	switch {
	case before == 0 && l.holds > 0:
		var ctx context.Context
		ctx, l.stopWatchdog = context.WithCancel(l.base.node.Context())
		go l.keepAlive(ctx)
	case before > 0 && l.holds == 0:
		l.stopWatchdog()
	}
}

// keepAlive is the watchdog. It tells nobody if it finds the hold gone.
func (l *threadOwner) keepAlive(ctx context.Context) {
	for retry.Sleep(ctx, l.base.node.TTL()/3) {
		err := checkHeld(l.send(ctx, addScript, []string{l.base.name()}, 0))
		if errors.Is(err, sim.ErrNotHeld) && ctx.Err() == nil {
			l.count(-1)
		}
	}
}

// send runs a script for the owner, and sends it again if its answer is late or says to try later.
func (l *threadOwner) send(ctx context.Context, script string, keys []string, last int64) *goredis.Cmd {
	for sent := 0; ; sent++ {
		attempt, cancel := context.WithTimeout(ctx, responseTimeout)
		reply := l.base.client.Eval(attempt, script, keys, l.owner, l.base.node.TTL().Milliseconds(), last)
		cancel()
		if isFinal(reply.Err()) || sent == resends || !retry.Sleep(ctx, resendDelay) {
			return reply
		}
	}
}

// isFinal reports whether the server answered, and with anything but an error that passes.
func isFinal(err error) bool {
	var answer goredis.Error
	if !errors.As(err, &answer) {
		return err == nil
	}
	passing := []string{"BUSY", "LOADING", "READONLY", "NOREPLICAS", "MASTERDOWN"}
	return !slices.ContainsFunc(passing, func(code string) bool { return goredis.HasErrorPrefix(err, code) })
}
