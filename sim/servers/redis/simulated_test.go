package redis

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

// roundTrip is more than the simulated network takes there and back.
const roundTrip = 2 * time.Millisecond

func assertAbout(t *testing.T, from time.Time, least, slack time.Duration) {
	t.Helper()
	assert.WithinRange(t, time.Now(), from.Add(least), from.Add(least+slack))
}

func TestAKeyLivesBySimulatedTime(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		require.NoError(t, s.Set(s.ctx, "k", 1, time.Minute).Err())
		assert.WithinDuration(t, time.Now(), s.Time(s.ctx).Val(), roundTrip)
		time.Sleep(time.Minute - 3*roundTrip)
		assert.EqualValues(t, 1, s.Exists(s.ctx, "k").Val())
		time.Sleep(3 * roundTrip)
		assert.Zero(t, s.DBSize(s.ctx).Val(), "nobody touched it, and yet it must be gone")
	})
}

func TestTheBarrierMissesNoReply(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		subscription := s.Subscribe(s.ctx, "news")
		defer subscription.Close()
		_, err := subscription.Receive(s.ctx)
		require.NoError(t, err)
		require.NoError(t, s.Ping(s.ctx).Err())
		for range 2000 {
			began := time.Now()
			require.NoError(t, s.Publish(s.ctx, "news", "x").Err())
			_, err := subscription.ReceiveTimeout(s.ctx, roundTrip)
			require.NoError(t, err)
			require.Less(t, time.Since(began), roundTrip)
		}
	})
}

func TestMessagesLargerThanASocketBufferTakeOneRoundTrip(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		require.NoError(t, s.Ping(s.ctx).Err())
		for _, size := range []int{atomicWrite - 30, atomicWrite, 2*atomicWrite + 1, 4 * atomicWrite, 3 << 20} {
			value, began := strings.Repeat("x", size), time.Now()
			require.NoError(t, s.Set(s.ctx, "k", value, time.Hour).Err())
			assert.Len(t, s.Get(s.ctx, "k").Val(), size)
			assertAbout(t, began, 0, 2*roundTrip)
		}
		began := time.Now()
		require.NoError(t, s.FlushAll(s.ctx).Err())
		assertAbout(t, began, 0, roundTrip)
	})
}

func TestBlockingCommandsWaitInSimulatedTime(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		began := time.Now()
		require.ErrorIs(t, s.BLPop(s.ctx, 20*time.Second, "queue").Err(), goredis.Nil)
		assertAbout(t, began, 20*time.Second, tick+5*roundTrip)

		began = time.Now()
		time.AfterFunc(7*time.Second, func() { s.LPush(s.ctx, "queue", "x") })
		assert.Equal(t, []string{"queue", "x"}, s.BLPop(s.ctx, 0, "queue").Val())
		assertAbout(t, began, 7*time.Second, 5*roundTrip)
	})
}

func TestATimeoutIsSeenHoweverItsCommandArrives(t *testing.T) {
	for name, parts := range map[string][]string{
		"behind one that is answered": {"PING\r\nBLPOP queue 20\r\nQUIT\r\n"},
		"cut in the middle of a word": {"PING\r\nBL", "POP queue 20\r\nQUIT\r\n"},
		"behind another timeout":      {"BLPOP queue 10\r\nPING\r\nBLPOP queue 10\r\nQUIT\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			mustRun(t, sim.Schedule{}, func(s testClient) {
				conn, err := s.node.Dial(s.ctx, "tcp", s.node.Addr(0))
				require.NoError(t, err)
				defer conn.Close()
				began := time.Now()
				for _, part := range parts {
					_, _ = io.WriteString(conn, part)
					time.Sleep(roundTrip)
				}
				_ = conn.SetReadDeadline(began.Add(time.Minute))
				replies, err := io.ReadAll(conn)
				require.NoError(t, err)
				assert.Contains(t, string(replies), "+PONG\r\n*-1\r\n+OK\r\n")
				assertAbout(t, began, 20*time.Second, 2*tick+5*roundTrip)
			})
		})
	}
}

func TestEachBlockingCommandGivesItsHint(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		commands, err := s.Do(s.ctx, "ACL", "CAT", "blocking").StringSlice()
		require.NoError(t, err)
		require.NotEmpty(t, commands)
		for _, command := range commands {
			assert.Equal(t, waits, hintsIn([]byte(command)), command)
		}
	})
}

func TestAChainOfUnblockedClientsRunsInOneStep(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		const links = 8
		for i := range links {
			conn, err := s.node.Dial(s.ctx, "tcp", s.node.Addr(0))
			require.NoError(t, err)
			defer conn.Close()
			fmt.Fprintf(conn, "BLPOP q%d 0\r\nLPUSH q%d x\r\n", i, i+1)
		}
		time.Sleep(time.Second)
		began := time.Now()
		_, err := s.Pipelined(s.ctx, func(p goredis.Pipeliner) error {
			p.LPush(s.ctx, "q0", "x")
			return p.BLPop(s.ctx, time.Second, fmt.Sprint("q", links)).Err()
		})
		require.NoError(t, err)
		assertAbout(t, began, 0, 5*roundTrip)
	})
}

func TestExpiryNotificationsComeOnTimeAndInOrder(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		require.NoError(t, s.Set(s.ctx, "before anybody listened", 1, time.Millisecond).Err())
		subscription := s.Subscribe(s.ctx, "__keyevent@0__:expired")
		defer subscription.Close()
		time.Sleep(time.Second)
		require.NoError(t, s.ConfigSet(s.ctx, "notify-keyspace-events", "Ex").Err())
		began, keys := time.Now(), strings.Split("h g f e d c b a", " ")
		for _, key := range keys {
			require.NoError(t, s.Set(s.ctx, key, 1, time.Minute).Err())
		}
		for _, key := range keys {
			notification, err := subscription.ReceiveMessage(s.ctx)
			require.NoError(t, err)
			assert.Equal(t, key, notification.Payload)
			assertAbout(t, began, time.Minute, tick+10*roundTrip)
		}
	})
}

func TestAnExpiryInvalidatesAClientsCache(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		conn, err := s.node.Dial(s.ctx, "tcp", s.node.Addr(0))
		require.NoError(t, err)
		defer conn.Close()
		began := time.Now()
		_, _ = io.WriteString(conn, "HELLO 3\r\nCLIENT TRACKING ON\r\nSET k v PX 40000\r\nGET k\r\n")
		_ = conn.SetReadDeadline(began.Add(time.Minute))
		for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != "invalidate"; {
			continue
		}
		assertAbout(t, began, 40*time.Second, tick+roundTrip)
	})
}

func TestIdleTimeCostsTheServerNothing(t *testing.T) {
	mustRun(t, sim.Schedule{}, func(s testClient) {
		commands := func() (n int) {
			_, _ = fmt.Sscan(info(s.Info(s.ctx, "stats").Val()).field("total_commands_processed"), &n)
			return n
		}
		require.NoError(t, s.Set(s.ctx, "k", 1, time.Minute).Err())
		before := commands()
		time.Sleep(100 * time.Second)
		assert.InDelta(t, 15, commands()-before, 14, "ticking would take a thousand")
	})
}

func TestAJumpMovesExpiries(t *testing.T) {
	jump := func(by time.Duration) sim.Schedule {
		return faults(sim.Fault{Kind: sim.Jump, After: 10 * time.Second, By: by})
	}
	set := func(s testClient) {
		s.Set(s.ctx, "short", 1, 5*time.Second)
		s.Set(s.ctx, "long", 1, 20*time.Second)
	}
	mustRun(t, jump(time.Minute), func(s testClient) {
		set(s)
		s.at(11 * time.Second)
		assert.Empty(t, s.Keys(s.ctx, "*").Val())
	})
	mustRun(t, jump(-time.Minute), func(s testClient) {
		set(s)
		s.at(30 * time.Second)
		assert.Equal(t, []string{"long"}, s.Keys(s.ctx, "*").Val(), "what had expired stays so")
	})
	mustRun(t, jump(time.Minute), func(s testClient) {
		require.ErrorIs(t, s.BLPop(s.ctx, 30*time.Second, "queue").Err(), goredis.Nil)
		assertAbout(t, s.began, 9*time.Second, time.Second+roundTrip)
	})
}

func TestACaseLeavesNothingForTheNext(t *testing.T) {
	script := goredis.NewScript("return 1")
	clean := func(s testClient) {
		assert.Zero(t, s.DBSize(s.ctx).Val())
		assert.Equal(t, []bool{false}, script.Exists(s.ctx, s).Val())
		require.NoError(t, s.Set(s.ctx, "k", 1, 0).Err())
		require.NoError(t, script.Load(s.ctx, s).Err())
	}
	for _, opts := range [][]sim.Option{nil, {sim.WallClock()}} {
		short := sim.Schedule{TTL: time.Second}
		mustRun(t, short, clean, opts...)
		mustRun(t, short, clean, opts...)
		mustRun(t, short, func(s testClient) { assert.NoError(t, s.ConfigSet(s.ctx, "maxmemory", "1").Err()) }, opts...)
		mustRun(t, short, clean, opts...)
	}
}

// go-redis keeps the timers of callers that wait for a connection in a global
// pool, and using one from an earlier bubble is fatal.
func TestAnExhaustedConnectionPoolSurvivesFromCaseToCase(t *testing.T) {
	for range 5 {
		mustRun(t, sim.Schedule{}, func(s testClient) {
			options := Options(s.node, 0)
			options.PoolSize = 1
			client := goredis.NewClient(options)
			defer client.Close()
			var calls sync.WaitGroup
			for range 4 {
				calls.Go(func() { assert.NoError(t, client.Ping(s.ctx).Err()) })
			}
			calls.Wait()
		})
	}
}
