package protocols_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/protocols/retry"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/redis"
)

// A scripted lock tries and releases by Lua scripts, which are given the lock's name, an owner and the TTL. Each answers 1 for yes.
type scripted struct {
	node         *sim.Node
	client       *goredis.Client
	try, release string
	owner        string
}

func scriptedProtocol(try, release string) sim.Protocol {
	return sim.Protocol{
		Name: "scripted", Servers: []sim.Server{redis.Server()}, ReliableRelease: true,
		Open: func(n *sim.Node) (sim.Lock, error) {
			client := goredis.NewClient(redis.Options(n, 0))
			n.Cleanup(client.Close)
			return &scripted{node: n, client: client, try: try, release: release}, nil
		},
	}
}

func (l *scripted) run(ctx context.Context, script string, no error) error {
	answer, err := l.client.Eval(ctx, script, []string{l.node.LockName()}, l.owner, l.node.TTL().Milliseconds()).Int()
	if err == nil && answer != 1 {
		return no
	}
	return err
}

func (l *scripted) Acquire(ctx context.Context) (sim.Grant, error) {
	return retry.WhileBusy(ctx, l.node, func() (sim.Grant, error) {
		l.owner = retry.AttemptID(l.node)
		return sim.Grant{Until: time.Now().Add(l.node.TTL())}, l.run(ctx, l.try, sim.ErrBusy)
	})
}

func (l *scripted) Release(ctx context.Context) error { return l.run(ctx, l.release, sim.ErrNotHeld) }

const (
	setIfAbsent  = `return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0`
	deleteIfOurs = `return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0`
	countUp      = `if redis.call('EXISTS', KEYS[1]) > redis.call('HEXISTS', KEYS[1], ARGV[1]) then return 0 end
		redis.call('HINCRBY', KEYS[1], ARGV[1], 1) return 1`
	countDown = `if redis.call('HINCRBY', KEYS[1], ARGV[1], -1) == 0 then redis.call('DEL', KEYS[1]) end return 1`
)

func typed(t *testing.T, text string) seedfile.File {
	file, err := seedfile.Decode(strings.NewReader("version: 1\n" + text))
	require.NoError(t, err)
	return file
}

// These are the mechanisms, or the forms of them, that no recipe and no example has.
func TestEachOtherMechanismIsNamed(t *testing.T) {
	const lostReply = "rounds: 2\nfaults: [{kind: reset, client: A, round: 2, mode: reply, at: "
	for id, row := range map[string]struct {
		try, release, schedule string
		property               checker.Property
		confirmed              bool
	}{
		"wrong-expiry:acquire": {
			`return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2] / 1000) and 1 or 0`, deleteIfOurs, "work: 5s", checker.Lease, false,
		},
		"idle-release:release:EVAL": {setIfAbsent, `return redis.call('DEL', ARGV[1]) + 1`, "work: 1s", checker.Handover, true},
		"false-answer:release":      {setIfAbsent, deleteIfOurs, lostReply + "release}]", checker.Lease, true},
		"ignored-holder:acquire": {
			`return (redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) or redis.call('SET', 'spare', ARGV[1], 'NX', 'PX', ARGV[2])) and 1 or 0`,
			`return redis.call('DEL', redis.call('GET', KEYS[1]) == ARGV[1] and KEYS[1] or 'spare')`, "work: 1s", checker.Lease, true,
		},
		"repeated-acquire:acquire:EVAL": {countUp, countDown, "clients: 1\n" + lostReply + "acquire}]", checker.Progress, true},
	} {
		t.Run(id, func(t *testing.T) {
			recipetest.Need(t, redis.Server())
			causes, err := sim.Causes(t.Context(), scriptedProtocol(row.try, row.release), typed(t, row.schedule).Schedule)
			require.NoError(t, err)
			c := causes[row.property]
			assert.Equal(t, id, c.ID, c.Story)
			assert.Equal(t, row.confirmed, c.Confirmed, c.Story)
		})
	}
}

// A countingLock keeps one owner's value for life.
type countingLock struct {
	scripted
	// abandons has its next acquire fail at once, and send its try a moment later.
	abandons bool
}

func (l *countingLock) Acquire(ctx context.Context) (sim.Grant, error) {
	if l.abandons {
		l.abandons = false
		time.AfterFunc(time.Millisecond, func() { _ = l.run(l.node.Context(), l.try, sim.ErrBusy) })
		return sim.Grant{}, context.Canceled
	}
	return retry.WhileBusy(ctx, l.node, func() (sim.Grant, error) { return sim.Grant{}, l.run(ctx, l.try, sim.ErrBusy) })
}

// A fault strikes the second of three holds, and the third's release is the last that leaves the lock held.
func TestACountThatIsTooHighIsBlamedOnTheAcquireThatHadNoRelease(t *testing.T) {
	recipetest.Need(t, redis.Server())
	for name, row := range map[string]struct {
		resends   int
		fault, id string
	}{
		"a reply is lost":             {1, "kind: reset, mode: reply", "repeated-acquire:acquire:EVAL"},
		"the first copy comes second": {1, "kind: delay, mode: stale", "repeated-acquire:acquire:EVAL"},
		"it comes after the release":  {1, "kind: delay, for: 5300ms", "repeated-acquire:acquire:EVAL"},
		"it is sent after its call":   {-1, "", "orphan:acquire:EVAL"},
		"the acquire fails":           {-1, "kind: reset, mode: reply", "orphan:acquire:EVAL"},
	} {
		t.Run(name, func(t *testing.T) {
			p := scriptedProtocol("", "")
			p.Open = func(n *sim.Node) (sim.Lock, error) {
				options := redis.Options(n, 0)
				options.MaxRetries = row.resends
				client := goredis.NewClient(options)
				n.Cleanup(client.Close)
				return &countingLock{scripted{n, client, countUp, countDown, retry.AttemptID(n)}, row.fault == "" && n.Name() == "A"}, nil
			}
			text := "clients: 1\nrounds: 3\n"
			if row.fault != "" {
				text += "faults: [{client: A, round: 2, at: acquire, " + row.fault + "}]"
			}
			s := typed(t, text)
			causes, err := sim.Causes(t.Context(), p, s.Schedule)
			require.NoError(t, err)
			c := causes[checker.Progress]
			assert.Equal(t, row.id, c.ID, c.Story)
			assert.True(t, c.Confirmed, c.Story)
		})
	}
}

func causesOn(t *testing.T, name, schedule string) map[checker.Property]sim.Cause {
	causes, err := sim.Causes(t.Context(), recipetest.Named(t, name).Protocol, typed(t, schedule).Schedule)
	require.NoError(t, err)
	return causes
}

// B sleeps for as long as the key has left, so its try is on its way when the key expires.
func TestAKeyThatExpiresAsARequestArrivesWasNotDeletedByIt(t *testing.T) {
	c := causesOn(t, "redis-reentrant", "faults: [{kind: pause, client: A}]")[checker.Exclusion]
	assert.Equal(t, "lapse", c.ID, c.Story)
}

func TestACauseIsOnlyLikelyIfTheBreakStaysWithoutIt(t *testing.T) {
	const restart = "work: 9s\nfaults:\n- {kind: restart, client: A, at: after-grant, for: 500ms, mode: forget}\n"
	alone := causesOn(t, "redis-nx", restart)[checker.Lease]
	assert.Equal(t, "lost-in-restart", alone.ID)
	assert.True(t, alone.Confirmed)

	doubled := causesOn(t, "redis-nx", restart+"- {kind: jump, client: A, at: after-grant, after: 3s, by: 45s}")[checker.Lease]
	assert.Equal(t, "lost-in-restart", doubled.ID)
	assert.False(t, doubled.Confirmed, "the jump would have ended the hold as well")
}

func TestAHolderThatCouldNotConnectIsNotSaidToHaveSentNothing(t *testing.T) {
	const paused = "ttl: 10s\nfaults: [{kind: pause, client: A, at: before-write, for: 20s}]"
	assert.Contains(t, causesOn(t, "redis-nx", paused)[checker.Exclusion].Story, "A had sent no renewal")

	const refused = `ttl: 10s
faults:
- {kind: overrun, client: A, at: work, for: 30s}
- {kind: partition, client: A, at: work, for: 20s, mode: refuse}
- {kind: pause, client: A, at: work, after: 9s, for: 20s}`
	story := causesOn(t, "redis-watchdog", refused)[checker.Exclusion].Story
	assert.NotContains(t, story, "had sent no renewal")
	assert.Contains(t, story, "may have left A no connection")
}

// A forgetful lock sends nothing for its first release.
type forgetful struct {
	sim.Lock
	forgot bool
}

func (l *forgetful) Release(ctx context.Context) error {
	if l.forgot {
		return l.Lock.Release(ctx)
	}
	l.forgot = true
	return context.Canceled
}

func TestASessionsLockThatOutlivesAGoodReleaseIsBlamedOnTheOneNotSent(t *testing.T) {
	p := recipetest.Named(t, "postgres-pooled-advisory").Protocol
	open := p.Open
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		l, err := open(n)
		return &forgetful{Lock: l}, err
	}
	causes, err := sim.Causes(t.Context(), p, typed(t, "clients: 1\nrounds: 2\non-error: reuse").Schedule)
	require.NoError(t, err)
	c := causes[checker.Progress]
	assert.Equal(t, "unsent-release:release", c.ID, c.Story)
}

// ZooKeeper's client writes for all of a node's workers from one goroutine.
func TestWorkersThatShareAClientAreToldApart(t *testing.T) {
	const schedule = "clients: 3\nworkers: 2\nrounds: 2\nwork: 6s\nfaults: [{kind: pause, client: A, at: before-write, for: 45s}]"
	outcome := recipetest.Inspected(t, recipetest.Named(t, "zk-two-level").Protocol, typed(t, schedule).Schedule, tracer.Plan{})
	makers := map[string]bool{}
	for _, life := range outcome.Trace.Lives() {
		first, last := life[0], life[len(life)-1]
		if first.Entry.Session != "" && last.Step == trace.Removed && last.Why == trace.ByRequest {
			maker := outcome.Trace.Messages[first.By].Client
			assert.Equal(t, maker, outcome.Trace.Messages[last.By].Client, "who made and who removed the %s", &first.Entry)
			makers[maker] = true
		}
	}
	assert.True(t, makers["B.1"] && makers["B.2"], makers)
}

const hostileName = "\x1b[2J\u202e<b>`$(x)`"

func hostileFinding(t *testing.T) *search.Finding {
	recipetest.Need(t, redis.Server())
	p := scriptedProtocol(`return redis.call('SET', KEYS[1] .. '`+hostileName+`', '\27]0;x\7\n', 'PX', ARGV[2]) and 1`, `return 1 -- `+hostileName)
	result, _ := search.Replay(t.Context(), search.Local{}, recipe.Lower(p), seedfile.File{}, nil)
	require.NotEmpty(t, result.Findings, "%v", result.Undecided)
	require.True(t, result.Findings[0].HasCause())
	return result.Findings[0]
}

func TestALocksKeysAndScriptsCannotDriveTheTerminal(t *testing.T) {
	printed := terminal.Finding(hostileFinding(t))
	assert.Contains(t, printed, "<b>")
	assert.NotRegexp(t, "[\x1b\x07\u202e]", printed)
}

func TestAFindingKeepsItsCauseInAShardFile(t *testing.T) {
	f := hostileFinding(t)
	stored, err := json.Marshal(f)
	require.NoError(t, err)
	var read search.Finding
	require.NoError(t, json.Unmarshal(stored, &read))
	assert.Equal(t, f.ID(), read.ID())
	assert.Equal(t, terminal.Finding(f), terminal.Finding(&read))
	assert.Equal(t, f.Trace.Changes, read.Trace.Changes)
}
