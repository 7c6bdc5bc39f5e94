package network

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
)

// A bench is one connection, and a log of what each application learns of it.
type bench struct {
	loop   *loop.Loop
	actor  *loop.Actor
	steps  atomic.Int64
	link   *Link
	client net.Conn
	server driver.Socket
	log    []string
}

// onBench runs script, lets three hours pass, and returns the log. Its times
// are rounded to a tenth of a second.
func onBench(t *testing.T, script func(*bench)) (log []string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b, done := &bench{}, false
		b.loop = loop.New(synctest.Wait, &b.steps)
		b.link = New(b.loop, 1, func(err error) { t.Error(err) }).Link(&Host{ID: 1}, &Host{ID: 2})
		var err error
		b.client, err = b.link.Dial(t.Context(), 0, &net.TCPAddr{}, func(back driver.End) (driver.End, error) {
			b.server = back.(driver.Socket)
			return serverEnd{b}, nil
		})
		require.NoError(t, err)
		go b.read()
		b.actor = b.loop.Source(loop.Rank{}, nil).Go(func(a *loop.Actor) {
			a.Sleep(time.Millisecond)
			script(b)
			a.Sleep(3 * time.Hour)
			log, done = b.log, true
		})
		b.loop.Run(func() bool { return done })
		_ = b.client.Close()
	})
	return log
}

func (b *bench) note(what string) {
	b.log = append(b.log, fmt.Sprintf("%.1f %s", b.loop.Now().Seconds(), what))
}

func (b *bench) read() {
	endings := map[error]string{io.EOF: "EOF", syscall.ECONNRESET: "reset", syscall.ETIMEDOUT: "timeout"}
	for buf := make([]byte, 16); ; {
		n, err := b.client.Read(buf)
		if err == nil {
			b.note("client: " + string(buf[:n]))
			continue
		}
		for ending, name := range endings {
			if errors.Is(err, ending) {
				b.note("client: " + name)
			}
		}
		return
	}
}

type serverEnd struct{ *bench }

func (s serverEnd) Send(data []byte) error { s.note("server: " + string(data)); return nil }
func (s serverEnd) Close() error           { s.note("server: closed"); return nil }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (b *bench) at(s float64)      { b.actor.Sleep(seconds(s) - b.loop.Now()) }
func (b *bench) write(data string) { _, _ = b.client.Write([]byte(data)) }
func (b *bench) reply()            { _ = b.server.Send([]byte("x")) }
func (b *bench) close()            { _ = b.client.Close() }

func (b *bench) silence(until float64, ways ...Direction) {
	for _, direction := range ways {
		b.link.Silence(direction, seconds(until))
	}
}

func (b *bench) keepAlive(idle, interval float64, count int, userTimeout float64) {
	b.server.SetKeepAlive(driver.KeepAlive{Idle: seconds(idle), Interval: seconds(interval), Count: count, UserTimeout: seconds(userTimeout)})
	b.actor.Sleep(time.Millisecond)
}

// A trial is a script and the log that Linux gives for it.
type trial struct {
	script func(*bench)
	want   []string
}

func try(t *testing.T, trials map[string]trial) {
	for name, trial := range trials {
		t.Run(name, func(t *testing.T) { assert.Equal(t, trial.want, onBench(t, trial.script)) })
	}
}

func TestResendsBackOff(t *testing.T) {
	for silence, arrival := range map[float64]string{0.1: "0.2", 7: "13.3", 14: "26.6", 28: "53.2", 60: "106.5", 300: "333.0"} {
		log := onBench(t, func(b *bench) { b.silence(silence, Requests, Replies); b.write("1") })
		assert.Equal(t, []string{arrival + " server: 1"}, log)
	}
	try(t, map[string]trial{
		"a later write waits behind the resend": {
			func(b *bench) { b.silence(7, Requests); b.write("1"); b.at(9); b.write("2") },
			[]string{"13.3 server: 1", "13.3 server: 2"},
		},
		"lost acknowledgements stop the other way too": {
			func(b *bench) {
				b.silence(7, Replies)
				b.write("1")
				b.at(0.3)
				b.write("2")
				b.at(1)
				b.write("3")
			},
			[]string{"0.0 server: 1", "0.3 server: 2", "13.3 server: 3"},
		},
		"the peer's data acknowledges what it has": {
			func(b *bench) {
				b.silence(7, Replies)
				b.write("1")
				b.at(1)
				b.write("2")
				b.at(9)
				b.reply()
			},
			[]string{"0.0 server: 1", "9.0 server: 2", "9.0 client: x"},
		},
		"and not what it lacks": {
			func(b *bench) { b.silence(7, Requests, Replies); b.write("1"); b.at(9); b.reply() },
			[]string{"9.0 client: x", "13.3 server: 1"},
		},
		"an open connection gives up after a quarter of an hour": {
			func(b *bench) { b.silence(1000, Requests, Replies); b.write("1") },
			[]string{"933.0 client: timeout"},
		},
	})
}

func TestALongSilenceLosesAClose(t *testing.T) {
	closeInSilence := func(until float64, ways ...Direction) func(*bench) {
		return func(b *bench) { b.silence(until, ways...); b.write("1"); b.at(15); b.close() }
	}
	try(t, map[string]trial{
		"50s":          {closeInSilence(50, Requests, Replies), []string{"53.2 server: 1", "53.2 server: closed"}},
		"60s":          {closeInSilence(60, Requests, Replies), nil},
		"60s requests": {closeInSilence(60, Requests), nil},
		"60s replies":  {closeInSilence(60, Replies), []string{"0.0 server: 1"}},
		"the server learns when it sends": {
			func(b *bench) { closeInSilence(60, Requests, Replies)(b); b.at(200); b.reply() },
			[]string{"200.0 server: closed"},
		},
		"data ends a closed socket, and its resends": {
			func(b *bench) { closeInSilence(20, Requests)(b); b.at(21); b.reply() },
			[]string{"21.0 server: closed"},
		},
		"a crashed process's kernel resends its close": {
			func(b *bench) { b.silence(7, Requests); b.write("1"); b.at(1); b.link.Abandon(true) },
			[]string{"1.0 client: reset", "13.3 server: 1", "13.3 server: closed"},
		},
		"but not for ever": {
			func(b *bench) { b.silence(60, Requests); b.link.Abandon(true) },
			[]string{"0.0 client: reset"},
		},
		"a crashed machine resends nothing": {
			func(b *bench) { b.silence(7, Requests); b.write("1"); b.at(1); b.link.Abandon(false) },
			[]string{"1.0 client: reset"},
		},
	})
}

func TestAResetIsSentOnce(t *testing.T) {
	try(t, map[string]trial{
		"healthy": {
			func(b *bench) { b.link.Break() },
			[]string{"0.0 server: closed", "0.0 client: reset"},
		},
		"in a silence": {
			func(b *bench) {
				b.silence(2, Requests)
				b.write("1")
				b.at(1)
				b.link.Break()
				b.at(30)
				b.reply()
			},
			[]string{"1.0 client: reset", "30.0 server: closed"},
		},
		"a close over unread data is a reset": {
			func(b *bench) {
				b.link.from.Gate.Shut(time.Hour)
				b.reply()
				b.at(1)
				b.silence(2, Requests)
				b.link.Abandon(true)
			},
			[]string{"1.0 client: reset"},
		},
		"a server that died unheard is found out by a probe": {
			func(b *bench) { b.silence(2, Replies); b.link.Down(); b.link.Up() },
			[]string{"0.0 server: closed", "15.0 client: reset"},
		},
	})
}

func TestAHeldRequestOutlastsItsSender(t *testing.T) {
	log := onBench(t, func(b *bench) {
		b.keepAlive(1, 1, 1, 0)
		b.link.live()[0].Hold(Requests, time.Hour)
		b.write("1")
		b.at(1)
		b.close()
	})
	assert.Equal(t, []string{"3600.0 server: 1", "3600.0 server: closed"}, log)
}

func TestAWriteAfterThePeersCloseFailsTheNext(t *testing.T) {
	var first, second, read error
	log := onBench(t, func(b *bench) {
		_ = b.server.Close()
		b.at(1)
		_, first = b.client.Write([]byte("1"))
		b.at(2)
		_, second = b.client.Write([]byte("2"))
		_, read = b.client.Read(make([]byte, 1))
	})
	require.NoError(t, first)
	require.ErrorIs(t, second, syscall.EPIPE)
	require.ErrorIs(t, read, io.EOF)
	assert.Equal(t, []string{"0.0 client: EOF"}, log)
}

func TestKeepAlives(t *testing.T) {
	try(t, map[string]trial{
		"a dead machine": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.link.Abandon(false) },
			[]string{"0.0 client: reset", "7.0 server: closed"},
		},
		"probes go on from the last that was answered": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.at(100); b.link.Abandon(false) },
			[]string{"100.0 client: reset", "106.0 server: closed"},
		},
		"options that are set late": {
			func(b *bench) { b.link.Abandon(false); b.at(10); b.keepAlive(3, 2, 2, 0) },
			[]string{"0.0 client: reset", "14.0 server: closed"},
		},
		"options that are taken back": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.link.Abandon(false); b.at(4); b.keepAlive(0, 0, 0, 0) },
			[]string{"0.0 client: reset"},
		},
		"the user timeout replaces the count": {
			func(b *bench) { b.keepAlive(3, 2, 2, 10); b.link.Abandon(false) },
			[]string{"0.0 client: reset", "11.0 server: closed"},
		},
		"and bounds resends": {
			func(b *bench) { b.keepAlive(0, 0, 0, 10); b.link.Abandon(false); b.reply() },
			[]string{"0.0 client: reset", "10.4 server: closed"},
		},
		"no probe is sent over unacknowledged data": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.link.Abandon(false); b.reply() },
			[]string{"0.0 client: reset", "933.0 server: closed"},
		},
		"a paused client's kernel answers": {
			func(b *bench) { b.keepAlive(3, 2, 2, 5); b.link.from.Gate.Shut(time.Hour); b.reply() },
			[]string{"3600.0 client: x"},
		},
		"a short silence is outlived": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.silence(4, Requests, Replies) },
			nil,
		},
		"a long one is not, and the client's own probe finds that out": {
			func(b *bench) { b.keepAlive(3, 2, 2, 0); b.silence(20, Requests, Replies) },
			[]string{"7.0 server: closed", "30.0 client: reset"},
		},
		"a client that has forgotten answers with a reset": {
			func(b *bench) { b.keepAlive(20, 20, 9, 0); b.silence(59, Requests); b.write("1"); b.at(15); b.close() },
			[]string{"120.0 server: closed"},
		},
		"the client has those of Go's dialer": {
			func(b *bench) { b.silence(200, Requests, Replies) },
			[]string{"150.0 client: timeout"},
		},
		"and resets the connection as it gives up": {
			func(b *bench) { b.silence(200, Replies) },
			[]string{"150.0 server: closed", "150.0 client: timeout"},
		},
	})
}

func TestAHealthyConnectionsProbesAreNoEvents(t *testing.T) {
	onBench(t, func(b *bench) {
		b.keepAlive(1, 1, 5, 0)
		b.silence(2, Requests)
		b.at(20)
		before := b.steps.Load()
		b.at(3600)
		assert.Equal(t, before+1, b.steps.Load())
	})
}

func TestSYNsBackOff(t *testing.T) {
	for silence, want := range map[float64]string{0.5: "1.0 <nil>", 4.5: "5.0 <nil>", 8: "11.0 <nil>", 60: "67.0 <nil>", 70: "131.0 connect: connection timed out"} {
		log := onBench(t, func(b *bench) {
			b.silence(silence, Requests)
			b.actor.Outside(func() { b.note(fmt.Sprint(b.link.handshake(context.Background(), ticket{}))) })
		})
		assert.Equal(t, []string{want}, log)
	}
}

func TestRecoveryEndsWhenTCPHasNothingLeftToDo(t *testing.T) {
	recovery := func(script func(*bench)) func(*bench) {
		return func(b *bench) {
			b.silence(60, Requests, Replies)
			script(b)
			b.at(60)
			b.link.AfterRecovery(func() { b.note("recovered") })
		}
	}
	try(t, map[string]trial{
		"idle":           {recovery(func(*bench) {}), []string{"60.0 recovered"}},
		"a request":      {recovery(func(b *bench) { b.write("1") }), []string{"106.5 server: 1", "106.5 recovered"}},
		"a reply":        {recovery(func(b *bench) { b.reply() }), []string{"106.5 client: x", "106.5 recovered"}},
		"a lost close":   {recovery((*bench).close), []string{"106.5 recovered"}},
		"a dead machine": {recovery(func(b *bench) { b.reply(); b.link.Abandon(false) }), []string{"0.0 client: reset", "60.0 recovered", "933.0 server: closed"}},
		"a dial": {
			recovery(func(b *bench) { go func() { assert.NoError(t, b.link.handshake(context.Background(), ticket{})) }() }),
			[]string{"67.0 recovered"},
		},
	})
}

func TestAPausedHostsRedialsDoNotPileUp(t *testing.T) {
	onBench(t, func(b *bench) {
		b.link.from.Gate.Shut(time.Hour)
		for range 3 * backlog {
			b.actor.Outside(func() {
				conn, err := b.link.Dial(context.Background(), 0, &net.TCPAddr{}, func(driver.End) (driver.End, error) { return nil, driver.ErrRefused })
				if err == nil {
					_ = conn.Close()
				}
			})
			b.actor.Sleep(time.Second)
		}
		assert.Len(t, b.link.conns, 1+backlog)
	})
}
