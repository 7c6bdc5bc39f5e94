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

// A fixture is one connection, and a log of what each application learns of it.
type fixture struct {
	loop   *loop.Loop
	actor  *loop.Actor
	steps  atomic.Int64
	link   *Link
	client net.Conn
	server driver.Socket
	log    []string
}

// simulate runs script, lets three hours pass, and returns the log. Its times
// are rounded to a tenth of a second.
func simulate(t *testing.T, script func(*fixture)) (log []string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f, done := &fixture{}, false
		f.loop = loop.New(synctest.Wait, &f.steps)
		f.link = New(f.loop, 1, func(err error) { t.Error(err) }).Link(&Host{ID: 1}, &Host{ID: 2})
		var err error
		f.client, err = f.link.Dial(t.Context(), 0, &net.TCPAddr{}, func(back driver.End) (driver.End, error) {
			f.server = back.(driver.Socket)
			return serverEnd{f}, nil
		})
		require.NoError(t, err)
		go f.read()
		f.actor = f.loop.Source(loop.Rank{}, nil).Go(func(a *loop.Actor) {
			a.Sleep(time.Millisecond)
			script(f)
			a.Sleep(3 * time.Hour)
			log, done = f.log, true
		})
		f.loop.Run(func() bool { return done })
		_ = f.client.Close()
	})
	return log
}

func (f *fixture) note(what string) {
	f.log = append(f.log, fmt.Sprintf("%.1f %s", f.loop.Now().Seconds(), what))
}

func (f *fixture) read() {
	endings := map[error]string{io.EOF: "EOF", syscall.ECONNRESET: "reset", syscall.ETIMEDOUT: "timeout"}
	for buf := make([]byte, 16); ; {
		n, err := f.client.Read(buf)
		if err == nil {
			f.note("client: " + string(buf[:n]))
			continue
		}
		for ending, name := range endings {
			if errors.Is(err, ending) {
				f.note("client: " + name)
			}
		}
		return
	}
}

type serverEnd struct{ *fixture }

func (s serverEnd) Send(data []byte) error { s.note("server: " + string(data)); return nil }
func (s serverEnd) Close() error           { s.note("server: closed"); return nil }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (f *fixture) at(s float64)      { f.actor.Sleep(seconds(s) - f.loop.Now()) }
func (f *fixture) write(data string) { _, _ = f.client.Write([]byte(data)) }
func (f *fixture) reply()            { _ = f.server.Send([]byte("x")) }
func (f *fixture) close()            { _ = f.client.Close() }

func (f *fixture) silence(until float64, directions ...Direction) {
	for _, direction := range directions {
		f.link.Silence(direction, seconds(until))
	}
}

func (f *fixture) keepAlive(idle, interval float64, count int, userTimeout float64) {
	f.server.SetKeepAlive(driver.KeepAlive{
		Idle: seconds(idle), Interval: seconds(interval), Count: count, UserTimeout: seconds(userTimeout),
	})
	f.actor.Sleep(time.Millisecond)
}

// A scenario is a script and the log that Linux gives for it.
type scenario struct {
	script func(*fixture)
	want   []string
}

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { assert.Equal(t, s.want, simulate(t, s.script)) })
	}
}

func TestResendsBackOff(t *testing.T) {
	for silence, arrival := range map[float64]string{0.1: "0.2", 7: "13.3", 14: "26.6", 28: "53.2", 60: "106.5", 300: "333.0"} {
		log := simulate(t, func(f *fixture) { f.silence(silence, Requests, Replies); f.write("1") })
		assert.Equal(t, []string{arrival + " server: 1"}, log)
	}
	runScenarios(t, map[string]scenario{
		"a later write waits behind the resend": {
			func(f *fixture) { f.silence(7, Requests); f.write("1"); f.at(9); f.write("2") },
			[]string{"13.3 server: 1", "13.3 server: 2"},
		},
		"lost acknowledgements stop the other way too": {
			func(f *fixture) {
				f.silence(7, Replies)
				f.write("1")
				f.at(0.3)
				f.write("2")
				f.at(1)
				f.write("3")
			},
			[]string{"0.0 server: 1", "0.3 server: 2", "13.3 server: 3"},
		},
		"the peer's data acknowledges what it has": {
			func(f *fixture) {
				f.silence(7, Replies)
				f.write("1")
				f.at(1)
				f.write("2")
				f.at(9)
				f.reply()
			},
			[]string{"0.0 server: 1", "9.0 server: 2", "9.0 client: x"},
		},
		"and not what it lacks": {
			func(f *fixture) { f.silence(7, Requests, Replies); f.write("1"); f.at(9); f.reply() },
			[]string{"9.0 client: x", "13.3 server: 1"},
		},
		"an open connection gives up after a quarter of an hour": {
			func(f *fixture) { f.silence(1000, Requests, Replies); f.write("1") },
			[]string{"933.0 client: timeout"},
		},
	})
}

func TestALongSilenceLosesAClose(t *testing.T) {
	closeInSilence := func(until float64, directions ...Direction) func(*fixture) {
		return func(f *fixture) { f.silence(until, directions...); f.write("1"); f.at(15); f.close() }
	}
	runScenarios(t, map[string]scenario{
		"50s":          {closeInSilence(50, Requests, Replies), []string{"53.2 server: 1", "53.2 server: closed"}},
		"60s":          {closeInSilence(60, Requests, Replies), nil},
		"60s requests": {closeInSilence(60, Requests), nil},
		"60s replies":  {closeInSilence(60, Replies), []string{"0.0 server: 1"}},
		"the server learns when it sends": {
			func(f *fixture) { closeInSilence(60, Requests, Replies)(f); f.at(200); f.reply() },
			[]string{"200.0 server: closed"},
		},
		"data ends a closed socket, and its resends": {
			func(f *fixture) { closeInSilence(20, Requests)(f); f.at(21); f.reply() },
			[]string{"21.0 server: closed"},
		},
		"a crashed process's kernel resends its close": {
			func(f *fixture) { f.silence(7, Requests); f.write("1"); f.at(1); f.link.Abandon(true) },
			[]string{"1.0 client: reset", "13.3 server: 1", "13.3 server: closed"},
		},
		"but not for ever": {
			func(f *fixture) { f.silence(60, Requests); f.link.Abandon(true) },
			[]string{"0.0 client: reset"},
		},
		"a crashed machine resends nothing": {
			func(f *fixture) { f.silence(7, Requests); f.write("1"); f.at(1); f.link.Abandon(false) },
			[]string{"1.0 client: reset"},
		},
	})
}

func TestAResetIsSentOnce(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"healthy": {
			func(f *fixture) { f.link.Break() },
			[]string{"0.0 server: closed", "0.0 client: reset"},
		},
		"in a silence": {
			func(f *fixture) {
				f.silence(2, Requests)
				f.write("1")
				f.at(1)
				f.link.Break()
				f.at(30)
				f.reply()
			},
			[]string{"1.0 client: reset", "30.0 server: closed"},
		},
		"a close over unread data is a reset": {
			func(f *fixture) {
				f.link.from.Gate.Shut(time.Hour)
				f.reply()
				f.at(1)
				f.silence(2, Requests)
				f.link.Abandon(true)
			},
			[]string{"1.0 client: reset"},
		},
		"a server that died unheard is found out by a probe": {
			func(f *fixture) { f.silence(2, Replies); f.link.Down(); f.link.Up() },
			[]string{"0.0 server: closed", "15.0 client: reset"},
		},
	})
}

func TestAHeldRequestOutlastsItsSender(t *testing.T) {
	log := simulate(t, func(f *fixture) {
		f.keepAlive(1, 1, 1, 0)
		f.link.connections()[0].Hold(Requests, time.Hour)
		f.write("1")
		f.at(1)
		f.close()
	})
	assert.Equal(t, []string{"3600.0 server: 1", "3600.0 server: closed"}, log)
}

func TestAWriteAfterThePeersCloseFailsTheNext(t *testing.T) {
	var first, second, read error
	log := simulate(t, func(f *fixture) {
		_ = f.server.Close()
		f.at(1)
		_, first = f.client.Write([]byte("1"))
		f.at(2)
		_, second = f.client.Write([]byte("2"))
		_, read = f.client.Read(make([]byte, 1))
	})
	require.NoError(t, first)
	require.ErrorIs(t, second, syscall.EPIPE)
	require.ErrorIs(t, read, io.EOF)
	assert.Equal(t, []string{"0.0 client: EOF"}, log)
}

func TestKeepAlives(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"a dead machine": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.link.Abandon(false) },
			[]string{"0.0 client: reset", "7.0 server: closed"},
		},
		"probes go on from the last that was answered": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.at(100); f.link.Abandon(false) },
			[]string{"100.0 client: reset", "106.0 server: closed"},
		},
		"options that are set late": {
			func(f *fixture) { f.link.Abandon(false); f.at(10); f.keepAlive(3, 2, 2, 0) },
			[]string{"0.0 client: reset", "14.0 server: closed"},
		},
		"options that are taken back": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.link.Abandon(false); f.at(4); f.keepAlive(0, 0, 0, 0) },
			[]string{"0.0 client: reset"},
		},
		"the user timeout replaces the count": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 10); f.link.Abandon(false) },
			[]string{"0.0 client: reset", "11.0 server: closed"},
		},
		"and bounds resends": {
			func(f *fixture) { f.keepAlive(0, 0, 0, 10); f.link.Abandon(false); f.reply() },
			[]string{"0.0 client: reset", "10.4 server: closed"},
		},
		"no probe is sent over unacknowledged data": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.link.Abandon(false); f.reply() },
			[]string{"0.0 client: reset", "933.0 server: closed"},
		},
		"a paused client's kernel answers": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 5); f.link.from.Gate.Shut(time.Hour); f.reply() },
			[]string{"3600.0 client: x"},
		},
		"a short silence is outlived": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.silence(4, Requests, Replies) },
			nil,
		},
		"a long one is not, and the client's own probe finds that out": {
			func(f *fixture) { f.keepAlive(3, 2, 2, 0); f.silence(20, Requests, Replies) },
			[]string{"7.0 server: closed", "30.0 client: reset"},
		},
		"a client that has forgotten answers with a reset": {
			func(f *fixture) {
				f.keepAlive(20, 20, 9, 0)
				f.silence(59, Requests)
				f.write("1")
				f.at(15)
				f.close()
			},
			[]string{"120.0 server: closed"},
		},
		"the client has those of Go's dialer": {
			func(f *fixture) { f.silence(200, Requests, Replies) },
			[]string{"150.0 client: timeout"},
		},
		"and resets the connection as it gives up": {
			func(f *fixture) { f.silence(200, Replies) },
			[]string{"150.0 server: closed", "150.0 client: timeout"},
		},
	})
}

func TestAHealthyConnectionsProbesAreNoEvents(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.keepAlive(1, 1, 5, 0)
		f.silence(2, Requests)
		f.at(20)
		before := f.steps.Load()
		f.at(3600)
		assert.Equal(t, before+1, f.steps.Load())
	})
}

func TestSYNsBackOff(t *testing.T) {
	for silence, want := range map[float64]string{
		0.5: "1.0 <nil>", 4.5: "5.0 <nil>", 8: "11.0 <nil>", 60: "67.0 <nil>", 70: "131.0 connect: connection timed out",
	} {
		log := simulate(t, func(f *fixture) {
			f.silence(silence, Requests)
			f.actor.Outside(func() { f.note(fmt.Sprint(f.link.handshake(context.Background(), dialOrder{}))) })
		})
		assert.Equal(t, []string{want}, log)
	}
}

func TestRecoveryEndsWhenTCPHasNothingLeftToDo(t *testing.T) {
	recovery := func(script func(*fixture)) func(*fixture) {
		return func(f *fixture) {
			f.silence(60, Requests, Replies)
			script(f)
			f.at(60)
			f.link.AfterRecovery(func() { f.note("recovered") })
		}
	}
	runScenarios(t, map[string]scenario{
		"idle":         {recovery(func(*fixture) {}), []string{"60.0 recovered"}},
		"a request":    {recovery(func(f *fixture) { f.write("1") }), []string{"106.5 server: 1", "106.5 recovered"}},
		"a reply":      {recovery(func(f *fixture) { f.reply() }), []string{"106.5 client: x", "106.5 recovered"}},
		"a lost close": {recovery((*fixture).close), []string{"106.5 recovered"}},
		"a dead machine": {
			recovery(func(f *fixture) { f.reply(); f.link.Abandon(false) }),
			[]string{"0.0 client: reset", "60.0 recovered", "933.0 server: closed"},
		},
		"a dial": {
			recovery(func(f *fixture) {
				go func() { assert.NoError(t, f.link.handshake(context.Background(), dialOrder{})) }()
			}),
			[]string{"67.0 recovered"},
		},
	})
}

func TestAPausedHostsRedialsDoNotPileUp(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.link.from.Gate.Shut(time.Hour)
		for range 3 * backlog {
			f.actor.Outside(func() {
				refuse := func(driver.End) (driver.End, error) { return nil, driver.ErrRefused }
				conn, err := f.link.Dial(context.Background(), 0, &net.TCPAddr{}, refuse)
				if err == nil {
					_ = conn.Close()
				}
			})
			f.actor.Sleep(time.Second)
		}
		assert.Len(t, f.link.conns, 1+backlog)
	})
}
