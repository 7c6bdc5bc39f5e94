package redis

import (
	"context"
	"errors"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
)

// The key is a hash from the owner to its hold count, and also names the channel
// on which a release is announced.
const (
	// acquireScript returns 0 if it took the lock, and otherwise the holder's milliseconds left.
	acquireScript = `
if redis.call('EXISTS', KEYS[1]) == 1 then return math.max(1, redis.call('PTTL', KEYS[1])) end
redis.call('HSET', KEYS[1], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 0`

	// addScript adds ARGV[3] to the owner's count, and renews the lease.
	addScript = `
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[3])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`

	// releaseScript ends the hold. It ignores the count, which a re-entry with no answer may have left too high.
	releaseScript = `
if redis.call('HDEL', KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call('PUBLISH', KEYS[1], 'released')
return 1`
)

// reentrant has the parts of Redisson's RLock: a hold count on the server, a watchdog that renews the lease,
// and waiters that sleep until a release is published. It has other rules, so its verdicts say nothing
// of Redisson, whose own are in [threadOwner]:
//
//   - Each try has a new owner's value. Redisson's is the same for a thread's life.
//   - An acquire needs the key to be absent, and a re-entry needs it to be the owner's. Redisson has one script for both.
//   - The client counts the depth, and its last release ignores the server's count. Redisson frees the lock only when that is zero.
//   - No call is sent twice, and what one with no answer may have left is removed in the background. Redisson resends, and leaves it.
//   - The watchdog tells the holder of a loss, and the holder may renew too. Redisson's stops in silence.
//   - The subscription lasts. Redisson subscribes for each wait.
type reentrant struct {
	node     *sim.Node
	client   goredis.UniversalClient
	released func() <-chan struct{} // subscribes on first use

	owner        string
	depth        int
	stopWatchdog context.CancelFunc
}

func newReentrant(n *sim.Node) *reentrant {
	l := &reentrant{node: n, client: connect(n, 0)}
	l.released = sync.OnceValue(l.subscribe)
	return l
}

func (l *reentrant) name() string { return "lock:" + l.node.LockName() }

func (l *reentrant) run(ctx context.Context, script, owner string, change int) *goredis.Cmd {
	return l.client.Eval(ctx, script, []string{l.name()}, owner, l.node.TTL().Milliseconds(), change)
}

func (l *reentrant) Acquire(ctx context.Context) (sim.Grant, error) {
	for {
		owner := retry.AttemptID(l.node)
		asked := time.Now()
		left, err := l.run(ctx, acquireScript, owner, 0).Int64()
		if err != nil {
			l.releaseLater(owner)
			return sim.Grant{}, err
		}
		if left == 0 {
			l.owner = owner
			l.depth = 1
			lost := l.startWatchdog(owner, asked)
			return sim.Grant{Until: asked.Add(l.node.TTL()), Lost: lost}, nil
		}
		// Wake at the holder's expiry too: an expiry is not published, and a message can be lost.
		select {
		case <-l.released():
		case <-time.After(time.Duration(left) * time.Millisecond):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return sim.Grant{}, sim.ErrBusy
		}
	}
}

func (l *reentrant) Reenter(ctx context.Context) (sim.Grant, error) {
	grant, err := l.add(ctx, l.owner, +1)
	if err == nil {
		l.depth++
	}
	return grant, err
}

func (l *reentrant) Renew(ctx context.Context) (sim.Grant, error) { return l.add(ctx, l.owner, 0) }

func (l *reentrant) Release(ctx context.Context) error {
	l.depth--
	if l.depth > 0 {
		_, err := l.add(ctx, l.owner, -1)
		return err
	}
	l.stopWatchdog()
	err := checkHeld(l.run(ctx, releaseScript, l.owner, 0))
	if unanswered(err) {
		l.releaseLater(l.owner)
	}
	return err
}

// add changes the owner's hold count on the server, and renews its lease.
func (l *reentrant) add(ctx context.Context, owner string, change int) (sim.Grant, error) {
	until := time.Now().Add(l.node.TTL())
	if err := checkHeld(l.run(ctx, addScript, owner, change)); err != nil {
		return sim.Grant{}, err
	}
	return sim.Grant{Until: until}, nil
}

// releaseLater ends, in the background, the hold that a call with no answer may have left.
func (l *reentrant) releaseLater(owner string) {
	retry.InBackground(l.node, func(ctx context.Context) error { return l.run(ctx, releaseScript, owner, 0).Err() })
}

// startWatchdog renews the lease three times a TTL. It returns a channel that it
// closes if it finds the hold gone.
func (l *reentrant) startWatchdog(owner string, renewed time.Time) <-chan struct{} {
	ctx, stop := context.WithCancel(l.node.Context())
	l.stopWatchdog = stop
	lost := make(chan struct{})
	go func() {
		for retry.Sleep(ctx, time.Until(renewed.Add(l.node.TTL()/3))) {
			renewed = time.Now()
			_, err := l.add(ctx, owner, 0)
			if errors.Is(err, sim.ErrNotHeld) {
				close(lost)
				return
			}
		}
	}()
	return lost
}

// subscribe returns a channel that is signalled at each release. It is also
// signalled each time the subscription starts, since a release may have been missed.
func (l *reentrant) subscribe() <-chan struct{} {
	ctx := l.node.Context()
	signal := make(chan struct{}, 1)
	go func() {
		subscription := l.client.Subscribe(ctx, l.name())
		defer subscription.Close()
		for ctx.Err() == nil {
			if _, err := subscription.Receive(ctx); err != nil {
				retry.Sleep(ctx, time.Second)
				continue
			}
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}()
	return signal
}
