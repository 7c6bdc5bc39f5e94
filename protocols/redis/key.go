package redis

import (
	"context"
	"errors"
	"slices"
	"sync"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	server "github.com/locksim/locksim/sim/servers/redis"
)

// connect returns a client of server i that never sends a command twice. A
// second SET NX would find the first one's key and call the lock busy.
func connect(n *sim.Node, i int) goredis.UniversalClient {
	if inTopology(n, i) {
		return connectToTopology(n, i)
	}
	options := server.Options(n, i)
	options.MaxRetries = -1
	options.ReadTimeout = 2 * n.TTL() // a call's context usually ends first
	options.ContextTimeoutEnabled = true
	options.Protocol = 2
	client := goredis.NewClient(options)
	n.Cleanup(client.Close)
	return client
}

func inTopology(n *sim.Node, i int) bool { return len(n.Addrs(i)) > 1 }

// connectToTopology is connect for a server behind Sentinel, or a Cluster. The client asks its way to the primary.
func connectToTopology(n *sim.Node, i int) goredis.UniversalClient {
	options := server.UniversalOptions(n, i)
	options.MaxRetries, options.MaxRedirects = -1, -1
	options.ReadTimeout = 2 * n.TTL()
	options.ContextTimeoutEnabled = true
	options.Protocol = 2
	client := goredis.NewUniversalClient(options)
	n.Cleanup(client.Close)
	return client
}

// A key is a lock's key on one server. Its value names the owner.
type key struct {
	node   *sim.Node
	client goredis.UniversalClient
	name   string

	mu      sync.Mutex
	orphans []string // owners that have given up, and may still have the key
}

func newKey(n *sim.Node, i int) *key {
	return &key{node: n, client: connect(n, i), name: "lock:" + n.LockName()}
}

// counter is the name of the key that numbers the holds. It never expires.
func (k *key) counter() string {
	if inTopology(k.node, 0) {
		return "token:{" + k.name + "}" // a Cluster runs a script only on keys of one slot
	}
	return "token:" + k.node.LockName()
}

// take sets the key, with its expiry, if nobody has it.
func (k *key) take(ctx context.Context, owner string) error {
	err := k.client.Do(ctx, "SET", k.name, owner, "NX", "PX", k.node.TTL().Milliseconds()).Err()
	if errors.Is(err, goredis.Nil) {
		return sim.ErrBusy
	}
	return err
}

// A script runs as one step, so the key cannot change hands between the GET and the change.
const (
	extendScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`

	removeScript = `
local holder = redis.call('GET', KEYS[1])
for _, owner in ipairs(ARGV) do
	if holder == owner then return redis.call('DEL', KEYS[1]) end
end
return 0`
)

// extend gives the key a full TTL again, if it is still the owner's.
func (k *key) extend(ctx context.Context, owner string) error {
	return checkHeld(k.client.Eval(ctx, extendScript, []string{k.name}, owner, k.node.TTL().Milliseconds()))
}

// remove deletes the key, if it is still the owner's.
func (k *key) remove(ctx context.Context, owner string) error {
	return checkHeld(k.client.Eval(ctx, removeScript, []string{k.name}, owner))
}

// checkHeld returns sim.ErrNotHeld if a script answered 0, and otherwise the call's error.
func checkHeld(reply *goredis.Cmd) error {
	n, err := reply.Int64()
	if err == nil && n == 0 {
		return sim.ErrNotHeld
	}
	return err
}

// unanswered reports whether a call may or may not have taken effect.
func unanswered(err error) bool {
	return err != nil && !errors.Is(err, sim.ErrBusy) && !errors.Is(err, sim.ErrNotHeld)
}

// removeLater removes the owner's key in the background. One goroutine serves all
// the owners, so that a long outage does not use up the connection pool.
func (k *key) removeLater(owner string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.orphans = append(k.orphans, owner)
	if len(k.orphans) == 1 {
		retry.InBackground(k.node, k.removeOrphans)
	}
}

// removeOrphans deletes the key if an orphan has it. It returns an error, and so is
// called again, if more orphans were added meanwhile.
func (k *key) removeOrphans(ctx context.Context) error {
	k.mu.Lock()
	owners := slices.Clone(k.orphans)
	k.mu.Unlock()
	if err := k.client.Eval(ctx, removeScript, []string{k.name}, owners).Err(); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.orphans = k.orphans[len(owners):]
	if len(k.orphans) > 0 {
		return errors.New("more owners have given up")
	}
	return nil
}
