package zookeeper_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/internal/zkserver"
)

type packet struct {
	reply bool
	data  []byte
}

// A tap keeps what crosses a connection.
type tap struct {
	net.Conn
	mu      sync.Mutex
	packets []packet
}

func (c *tap) keep(reply bool, b []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.packets = append(c.packets, packet{reply, slices.Clone(b)})
}

func (c *tap) Write(b []byte) (int, error) {
	c.keep(false, b)
	return c.Conn.Write(b)
}

func (c *tap) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.keep(true, b[:n])
	return n, err
}

// tapped returns the packets of a talk with a new server.
func tapped(t *testing.T, talk func(net.Conn)) []packet {
	t.Helper()
	c := &tap{}
	p := recipetest.Named(t, "zk-queue").Protocol
	p.Setup = func(n *sim.Node) (err error) {
		c.Conn, err = n.Dial(n.Context(), "tcp", n.Addr(0))
		if err == nil {
			talk(c)
		}
		return err
	}
	_, err := sim.Run(t.Context(), p, sim.Schedule{Clients: 1})
	require.NoError(t, err)
	return c.packets
}

// decode cuts each packet into pieces of at most the given size.
func decode(packets []packet, size int) (lines []trace.Line) {
	d := zkserver.Stock.NewDecoder()
	for _, p := range packets {
		for piece := range slices.Chunk(p.data, size) {
			if p.reply {
				lines = append(lines, d.Replies(piece)...)
			} else {
				lines = append(lines, d.Requests(piece)...)
			}
		}
	}
	return lines
}

const whole = 1 << 30

func transcript(lines []trace.Line) string {
	var out strings.Builder
	for _, l := range lines {
		keys := strings.ReplaceAll(strings.Join(l.Keys, " "), trace.Prefix, "*")
		fmt.Fprintf(&out, "\n%d %s: %s", l.Exchange, strings.TrimSpace(string(l.Kind)+" "+l.Verb), l.Text)
		if keys != "" {
			fmt.Fprintf(&out, " {%s}", keys)
		}
	}
	return out.String()
}

func useGoClient(c net.Conn) {
	dial := func(string, string, time.Duration) (net.Conn, error) { return c, nil }
	conn, _, _ := zk.Connect([]string{"127.0.0.1:1"}, 30*time.Second, zk.WithDialer(dial), zk.WithLogger(log.New(io.Discard, "", 0)))
	defer conn.Close()
	all := zk.WorldACL(zk.PermAll)
	// The transcript has the results.
	_ = conn.AddAuth("digest", []byte("user:secret"))
	_, _ = conn.Create("/a", []byte("two words"), zk.FlagPersistent, all)
	_, _ = conn.Create("/a/lock-", nil, zk.FlagEphemeralSequential, all)
	_, _ = conn.CreateContainer("/a/box", nil, zk.FlagContainer, all)
	_, _ = conn.CreateTTL("/brief", nil, zk.FlagTTL, all, time.Minute)
	_, _, _ = conn.Children("/a")
	_, _, _, _ = conn.ExistsW("/a/lock-0000000000")
	_ = conn.Delete("/a/lock-0000000000", -1)
	_ = conn.Delete("/a/lock-0000000000", 3)
	_, _ = conn.Set("/a", []byte("x"), 0)
	_, _, _ = conn.Get("/a")
	_, _ = conn.SetACL("/brief", zk.DigestACL(zk.PermAll, "user", "secret"), -1)
	_, _ = conn.Sync("/")
	_, _ = conn.Multi(&zk.CheckVersionRequest{Path: "/a", Version: 1}, &zk.CreateRequest{Path: "/b", Acl: all})
	_, _ = conn.Multi(&zk.DeleteRequest{Path: "/b", Version: -1}, &zk.CheckVersionRequest{Path: "/a"})
	time.Sleep(11 * time.Second)
}

func TestGoZookeepersMessagesAreDecoded(t *testing.T) {
	packets := tapped(t, useGoClient)
	lines := decode(packets, whole)
	assert.Equal(t, `
1 handshake connect: connect new session, timeout 30s
1 answer: session 0x1000036e6b00000, timeout 30s
2 handshake auth: auth digest
2 answer: ok
3 command create: create /a "two words" {/a}
3 answer: /a {/a}
4 command create: create /a/lock- ephemeral sequential {/a/lock-*}
4 answer: /a/lock-0000000000 {/a/lock-0000000000}
5 command create: create /a/box container {/a/box}
5 answer: /a/box {/a/box}
6 command create: create /brief ttl 1m0s {/brief}
6 answer: /brief {/brief}
7 query getChildren: getChildren /a {/a}
7 answer: [box, lock-0000000000] {/a/box /a/lock-0000000000}
8 query exists: exists /a/lock-0000000000 watch {/a/lock-0000000000}
8 answer: ok (czxid 3, version 0, session 0x1000036e6b00000)
9 command delete: delete /a/lock-0000000000 {/a/lock-0000000000}
0 notification: NodeDeleted /a/lock-0000000000 {/a/lock-0000000000}
9 answer: ok
10 command delete: delete /a/lock-0000000000 version 3 {/a/lock-0000000000}
10 failure: NoNode
11 command setData: setData /a x version 0 {/a}
11 answer: ok (czxid 2, version 1)
12 query getData: getData /a {/a}
12 answer: x (czxid 2, version 1)
13 command setACL: setACL /brief {/brief}
13 answer: ok
14 query sync: sync / {/}
14 answer: ok
15 command multi: multi [check /a version 1; create /b] {/a /b}
15 answer: [ok; /b] {/b}
16 command multi: multi [delete /b; check /a version 0] {/b /a}
16 failure: BadVersion at check /a version 0
17 heartbeat ping: ping
17 answer: ok
18 command closeSession: closeSession 0x1000036e6b00000 {session 0x1000036e6b00000}
18 answer: ok`, transcript(lines))
	assert.Equal(t, lines, decode(packets, 1), "split")

	joined := []packet{{reply: false}, {reply: true}}
	for _, p := range packets {
		side := &joined[slices.IndexFunc(joined, func(j packet) bool { return j.reply == p.reply })]
		side.data = append(side.data, p.data...)
	}
	lines[len(lines)-2] = trace.Line{Text: "closeSession", Kind: trace.Command, Verb: "closeSession", Exchange: 18} // its id has yet to come
	assert.ElementsMatch(t, lines, decode(joined, whole), "joined")
}

// message encodes fields as Jute does, with an int as 32 bits.
func message(fields ...any) []byte {
	var body []byte
	for _, field := range fields {
		switch f := field.(type) {
		case string:
			body = append(binary.BigEndian.AppendUint32(body, uint32(len(f))), f...)
		case int:
			body = binary.BigEndian.AppendUint32(body, uint32(f))
		default:
			body, _ = binary.Append(body, binary.BigEndian, f)
		}
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func connect(session int64) []byte {
	return message(0, int64(0), 9000, session, "a secret of 16 b", false)
}

// otherRequests are those of the Java client and kazoo that go-zookeeper has no call for, or sends only on a new connection.
var otherRequests = [][]byte{
	connect(0),
	message(1, 15, "/a", "", 1, 31, "world", "anyone", 1),
	message(2, 8, "/", true),
	message(3, 106, "/a", 1),
	message(4, 17, "/a", 3),
	message(5, 18, "/none", 3),
	message(-8, 101, int64(9), 1, "/a", 0, 1, "/"),
	message(-8, 105, int64(9), 0, 1, "/b", 0, 0, 1, "/c"),
	message(6, 103, "/"),
	message(7, 104, "/a"),
	message(8, 22, 4, false, -1, "/none", false, 8, false, -1, "/", false, -1, true, -1),
	message(9, 6, "/a"),
	message(10, 107),
	message(-4, 100, 0, "nonsense", "secret"),
}

func sendAll(t *testing.T, requests ...[]byte) []packet {
	t.Helper()
	return tapped(t, func(c net.Conn) {
		for _, request := range requests {
			_, err := c.Write(request)
			if errors.Join(err, c.SetReadDeadline(time.Now().Add(time.Second/10))) != nil {
				return // the transcript will be short
			}
			_, _ = io.Copy(io.Discard, c)
		}
	})
}

func TestOtherClientsMessagesAreDecoded(t *testing.T) {
	assert.Equal(t, `
1 handshake connect: connect new session, timeout 9s
1 answer: session 0x1000036e6b00000, timeout 9s
2 command create: create /a ephemeral {/a}
2 answer: /a {/a}
3 query getChildren: getChildren / watch {/}
3 answer: [a, zookeeper] {/a /zookeeper}
4 query addWatch: addWatch /a recursive {/a}
4 answer: ok
5 query checkWatches: checkWatches /a {/a}
5 answer: ok
6 query removeWatches: removeWatches /none {/none}
6 failure: NoWatcher
7 query setWatches: setWatches data [/a] children [/] {/a /}
7 answer: ok
8 query setWatches: setWatches exists [/b] recursive [/c] {/b /c}
8 answer: ok
9 query getEphemerals: getEphemerals / {/}
9 answer: [/a] {/a}
10 query getAllChildrenNumber: getAllChildrenNumber /a {/a}
10 answer: 0
11 query multiRead: multiRead [getData /none; getChildren /] {/none /}
11 answer: [NoNode; [a, zookeeper]] {/a /zookeeper}
12 query getACL: getACL /a {/a}
12 answer: ok
13 query whoAmI: whoAmI
13 answer: ok
14 handshake auth: auth nonsense
14 failure: AuthFailed`, transcript(decode(sendAll(t, otherRequests...), whole)))
	assert.Equal(t, `
1 handshake connect: connect session 0x7, timeout 9s
1 failure: SessionExpired`, transcript(decode(sendAll(t, connect(7)), whole)))

	word := decode(sendAll(t, []byte("srvr")), whole)
	assert.Equal(t, "\n1 query srvr: srvr", transcript(word[:1]))
	assert.Contains(t, transcript(word[1:]), "1 answer: Zookeeper version")
}

func TestBytesThatMakeNoSenseAreUnreadable(t *testing.T) {
	for name, c := range map[string]struct {
		bad  []byte
		next string
	}{
		"an unknown operation": {message(1, 999), "3 heartbeat ping: ping"},
		"a path cut short":     {message(1, 2, 1<<30), "3 heartbeat ping: ping"},
		"an endless list":      {message(1, 101, int64(0), 1<<31-1), "3 heartbeat ping: ping"},
		"an endless message":   {[]byte{0xff, 0, 0, 0}, "0 unreadable: (12 unreadable bytes)"},
	} {
		lines := decode([]packet{{data: connect(0)}, {data: c.bad}, {data: message(-2, 11)}}, whole)
		require.Len(t, lines, 3, name)
		assert.Equal(t, trace.UnreadableLine(c.bad).Text, lines[1].Text, name)
		assert.Contains(t, transcript(lines[2:]), c.next, name)
	}
}

func TestAPasswordThatIsCutShortIsNotShown(t *testing.T) {
	secret := []byte("secret")
	packets := []packet{{data: message(0, int64(0), 9000, int64(7), 16, secret)}, {data: message(-4, 100, 0, "digest", 16, secret)}}
	lines := decode(packets, whole)
	require.Len(t, lines, 2)
	assert.NotContains(t, transcript(lines), "secret")
}

func FuzzDecoder(f *testing.F) {
	connected := message(0, 9000, int64(7), "password")
	f.Add(bytes.Join(otherRequests, nil), slices.Concat(connected, message(2, int64(1), 0, 2, "x", "y")), uint8(7))
	f.Add(bytes.Join(otherRequests, nil), slices.Concat(connected, message(8, int64(1), 0, -1, false, 0, -101, -1, true, -1)), uint8(1))
	f.Add([]byte("ruok"), slices.Concat(connected, message(-1, int64(1), 0, 2, 3, "/a")), uint8(0))
	f.Fuzz(func(t *testing.T, requests, replies []byte, size uint8) {
		for _, line := range decode([]packet{{false, requests}, {true, replies}}, 1+int(size)) {
			require.NotEmpty(t, line.Kind)
			require.NotContains(t, line.Text, "\n")
		}
	})
}
