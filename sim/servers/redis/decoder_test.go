package redis

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// brief writes a line as "kind verb [keys]: text".
func brief(l trace.Line) string {
	keys := strings.ReplaceAll(fmt.Sprint(l.Keys), trace.Prefix, "*")
	return trace.OneLine(fmt.Sprintf("%s %s %s:", l.Kind, l.Verb, keys)) + " " + l.Text
}

// decode gives a decoder packets, each cut into pieces of a given size. A request's packet begins
// with ">" and a reply's with "<". It returns each line in brief, after its exchange.
func decode(piece int, packets ...string) (lines []string) {
	d := installed{}.NewDecoder()
	for _, packet := range packets {
		read := map[byte]func([]byte) []trace.Line{'>': d.Requests, '<': d.Replies}[packet[0]]
		for part := range slices.Chunk([]byte(packet[1:]), piece) {
			for _, l := range read(part) {
				lines = append(lines, fmt.Sprint(l.Exchange, " ", brief(l)))
			}
		}
	}
	return lines
}

func command(words string) string { return ">" + string(appendCommand(nil, strings.Fields(words)...)) }

const whole = 1 << 30

func TestARequestIsOneLineAndNamesItsKeys(t *testing.T) {
	for words, want := range map[string]string{
		"set nx px nx px 100":                "command SET [nx]: SET nx px NX PX 100",
		"set k v ifeq nx get":                "command SET [k]: SET k v IFEQ nx GET",
		"zadd z nx 1 gt":                     "command ZADD [z]: ZADD z NX 1 gt",
		"unlink a b":                         "command DEL [a b]: UNLINK a b",
		"mset a 1 b 2":                       "command MSET [a b]: MSET a 1 b 2",
		"blpop a b 5":                        "command BLPOP [a b]: BLPOP a b 5",
		"xread block 5 streams s count 0 0":  "query XREAD [s count]: XREAD BLOCK 5 STREAMS s count 0 0",
		"evalsha 0123456789abcdef 2 a b arg": "command EVAL [a b]: EVALSHA 01234567 2 a b arg",
		"evalsha_ro 01 1 a":                  "query EVAL [a]: EVALSHA_RO 01 1 a",
		"evalsha 01 99 a":                    "command EVAL [a]: EVALSHA 01 99 a",
		"evalsha 01 -1 a":                    "command EVAL []: EVALSHA 01 -1 a",
		"eval":                               "command EVAL []: EVAL",
		"script load return":                 "handshake SCRIPT []: SCRIPT LOAD 63143b6f -- return",
		"client tracking on optin":           "handshake CLIENT []: CLIENT TRACKING ON OPTIN",
		"client setname on":                  "handshake CLIENT []: CLIENT SETNAME on",
		"hello 3 auth me secret setname x":   "handshake HELLO []: HELLO 3 AUTH me (redacted) SETNAME x",
		"auth secret":                        "handshake AUTH []: AUTH (redacted)",
		"ping":                               "heartbeat PING []: PING",
		"flushall":                           "command FLUSHALL [*]: FLUSHALL",
		"json.set k $ 1":                     "command JSON.SET [k]: JSON.SET k $ 1",
		"get \x1b[2J":                        "query GET [\x1b[2J]: GET \"\\x1b[2J\"",
	} {
		assert.Equal(t, []string{"1 " + want}, decode(whole, command(words)))
	}
}

func TestConversationsReadTheSameHoweverTheyAreSplit(t *testing.T) {
	for name, c := range map[string]struct{ packets, want []string }{
		"inline": {
			[]string{">set 'a b' \"c\\td\" nx\r\n\r\nPING\n", "<+OK\r\n+PONG\r\n"},
			[]string{`1 command SET [a b]: SET "a b" "c\td" NX`, "2 heartbeat PING []: PING", "1 answer []: OK", "2 answer []: PONG"},
		},
		"the types of RESP3": {
			[]string{command("x"), "<|1\r\n+ttl\r\n:3\r\n*7\r\n%1\r\n+a\r\n,1.5\r\n~0\r\n#t\r\n_\r\n(12\r\n=6\r\ntxt:hi\r\n!2\r\nNO\r\n"},
			[]string{"1 command X []: X", "1 answer []: [{a: 1.5}, [], (true), (nil), 12, hi, (error) NO]"},
		},
		"an invalidation inside a reply": {
			[]string{command("exec"), "<*2\r\n:1\r\n>2\r\n$10\r\ninvalidate\r\n*1\r\n$1\r\nk\r\n:2\r\n"},
			[]string{"1 commit EXEC []: EXEC", "0 notification [k]: invalidate [k]", "1 answer []: [1, 2]"},
		},
		"a list that looks like a message": {
			[]string{command("lrange l 0 -1"), "<*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$0\r\n\r\n"},
			[]string{"1 query LRANGE [l]: LRANGE l 0 -1", `1 answer []: [message, a, ""]`},
		},
		"a reply that is skipped": {
			[]string{command("client reply skip"), command("del a"), command("del b"), "<:0\r\n"},
			[]string{
				"0 handshake CLIENT []: CLIENT REPLY SKIP", "0 command DEL [a]: DEL a", "1 command DEL [b]: DEL b", "1 answer []: (integer) 0",
			},
		},
		"another database": {
			[]string{command("select 3"), command("keys *"), "<+OK\r\n*1\r\n$1\r\nk\r\n"},
			[]string{"1 handshake SELECT []: SELECT 3", "2 query KEYS []: KEYS *", "1 answer []: OK", "2 answer [db3/k]: [k]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, decode(whole, c.packets...))
			assert.Equal(t, c.want, decode(1, c.packets...))
		})
	}
}

func TestBytesThatAreNotRESPAreUnreadable(t *testing.T) {
	for _, packet := range []string{
		">*1\r\n:1\r\n", ">*x\r\n", ">get \"open\r\n", ">\x16\x03\x01\n", ">" + strings.Repeat("a", maxInline+1),
		"<HTTP/1.1 400", "<$1\r\nab\r\n", "<$-2\r\n", "<*99999999999\r\n", "<" + strings.Repeat("*1\r\n", 1000),
	} {
		lines := decode(whole, packet)
		require.Len(t, lines, 1, "%.40q", packet)
		assert.Contains(t, lines[0], " unreadable []: (")
	}
	assert.Equal(t, "1 query GET [k]: GET k", decode(whole, ">*x\r\n", command("get k"))[1], "the next packet is read afresh")
}

func TestALongScriptOrReplyIsCutAtItsEnd(t *testing.T) {
	script := strings.Repeat("local a = 1\n", 10_000)
	reply := "<*100000\r\n" + strings.Repeat(":7\r\n", 100_000)
	lines := decode(1, ">"+string(appendCommand(nil, "eval", script, "1", "lock", "a1f3")), reply)
	require.Len(t, lines, 2)
	assert.Regexp(t, `: EVAL \w{8} 1 lock a1f3 -- local a = 1 local .{250,300}…$`, lines[0])
	assert.Regexp(t, `: \[(7, ){150,250}…\]$`, lines[1])
}

// conversation returns in brief what a script and the server say, other than handshakes.
// An answer follows the verb of its request.
func conversation(t *testing.T, script func(testClient)) (lines []string) {
	t.Helper()
	messages := inspect(t, sim.Schedule{}, tracer.Plan{}, script).Trace.Messages
	for _, m := range messages {
		request := m
		if m.Reply && m.Pair != trace.None {
			request = messages[m.Pair]
		}
		chatter := slices.Contains([]trace.Kind{trace.Handshake, trace.Heartbeat, trace.Close}, request.Kind)
		switch {
		case chatter || m.Server != name:
		case m.Reply && m.Pair != trace.None:
			lines = append(lines, request.Verb+" → "+brief(m.Line))
		default:
			lines = append(lines, brief(m.Line))
		}
	}
	return lines
}

func TestGoRedisAndTheServerAreDecoded(t *testing.T) {
	assert.Equal(t, []string{
		"command SET [lock]: SET lock a1f3 NX PX 30000", "SET → answer []: OK",
		"query GET [other]: GET other", "GET → answer []: (nil)",
		"command INCR [lock]: INCR lock", "INCR → failure []: (error) ERR value is not an integer or out of range",
		"command EVAL [lock]: EVAL 710fbf54 1 lock -- return {KEYS[1], 2}", "EVAL → answer []: [lock, 2]",
		"query MULTI []: MULTI", "command DEL [lock]: DEL lock", "commit EXEC []: EXEC",
		"MULTI → answer []: OK", "DEL → answer []: QUEUED", "EXEC → answer []: [1]",
	}, conversation(t, func(c testClient) {
		c.Do(c.ctx, "set", "lock", "a1f3", "nx", "px", 30000)
		c.Get(c.ctx, "other")
		c.Incr(c.ctx, "lock")
		c.Eval(c.ctx, "return {KEYS[1],\n\t2}", []string{"lock"})
		_, _ = c.TxPipelined(c.ctx, func(p goredis.Pipeliner) error { return p.Del(c.ctx, "lock").Err() })
	}))
}

func TestSubscriptionsAreDecodedInBothProtocols(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		assert.Equal(t, []string{
			"query CONFIG []: CONFIG SET notify-keyspace-events KE$", "CONFIG → answer []: OK",
			"query SUBSCRIBE []: SUBSCRIBE __keyspace@0__:k",
			"SUBSCRIBE → answer []: [subscribe, __keyspace@0__:k, 1]",
			"query PSUBSCRIBE []: PSUBSCRIBE __keyevent* other",
			"PSUBSCRIBE → answer []: [psubscribe, __keyevent*, 2]", "PSUBSCRIBE → answer []: [psubscribe, other, 3]",
			"command SET [k]: SET k v", "SET → answer []: OK",
			"notification [k]: message __keyspace@0__:k set", "notification [k]: pmessage __keyevent* __keyevent@0__:set k",
			"query UNSUBSCRIBE []: UNSUBSCRIBE", "UNSUBSCRIBE → answer []: [unsubscribe, __keyspace@0__:k, 2]",
		}, conversation(t, func(c testClient) {
			c.ConfigSet(c.ctx, "notify-keyspace-events", "KE$")
			options := Options(c.node, 0)
			options.Protocol = protocol
			listener := goredis.NewClient(options)
			defer listener.Close()
			subscription := listener.Subscribe(c.ctx, "__keyspace@0__:k")
			defer subscription.Close()
			c.at(time.Second)
			assert.NoError(t, subscription.PSubscribe(c.ctx, "__keyevent*", "other"))
			c.at(2 * time.Second)
			c.Set(c.ctx, "k", "v", 0)
			c.at(3 * time.Second)
			assert.NoError(t, subscription.Unsubscribe(c.ctx))
			c.at(4 * time.Second)
		}), "RESP%d", protocol)
	}
}

// FuzzDecoder checks that any bytes give lines, and the same lines byte by byte unless some are unreadable.
func FuzzDecoder(f *testing.F) {
	f.Add(command("set k v nx px 5")[1:]+"evalsha 1 1 k\r\n", "+OK\r\n-ERR no\r\n")
	f.Add("subscribe a b\r\nunsubscribe\r\n", "*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n>2\r\n+invalidate\r\n_\r\n")
	f.Add("hello 3 auth a\nxread streams a 0\nscan 0\n", "%1\r\n+a\r\n~1\r\n#f\r\n|0\r\n=1\r\nx\r\n*2\r\n:0\r\n*-1\r\n")
	f.Fuzz(func(t *testing.T, requests, replies string) {
		lines, split := decode(whole, ">"+requests, "<"+replies), decode(1, ">"+requests, "<"+replies)
		if !slices.ContainsFunc(slices.Concat(lines, split), func(l string) bool { return strings.Contains(l, " unreadable ") }) {
			assert.Equal(t, lines, split)
		}
		if replaced, isWhole := withStandIns([]byte("*" + requests)); isWhole && len(replaced) > 0 {
			_, isWhole = withStandIns(replaced)
			assert.True(t, isWhole, "%q", replaced)
		}
	})
}
