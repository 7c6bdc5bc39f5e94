package goruntime_test

import (
	"context"
	"net"
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

func TestSkewMovesTheWallClockAndNotTheMonotonicOne(t *testing.T) {
	inCase(t, 0, func() {
		n := newNode(0)
		before := n.Now()
		n.SetClock(-time.Minute, 0.5)
		n.Run(func() {
			tick := <-time.After(10 * time.Second)
			assert.Equal(t, 10*time.Second, time.Since(before))
			assert.Equal(t, -45*time.Second, time.Now().Round(0).Sub(before))
			assert.Equal(t, time.Now(), tick)
		})
		assert.Equal(t, 10*time.Second, time.Now().Round(0).Sub(before))
	})
}

func TestWhateverANodeStartsIsOnThatNode(t *testing.T) {
	inCase(t, 0, func() {
		n := goruntime.NewNode(0, &host{name: "seven77", zone: time.FixedZone("far", 3600)})
		ctx, cancel := context.WithCancel(context.Background())
		var seen sync.WaitGroup
		look := func() {
			defer seen.Done()
			name, _ := os.Hostname()
			assert.Equal(t, []any{"seven77", "seven77", 7, "far", 2, 2},
				[]any{name, os.Getenv("HOSTNAME"), os.Getpid(), time.Now().Format("MST"), runtime.GOMAXPROCS(0), runtime.NumCPU()})
		}
		seen.Add(3)
		n.Run(func() {
			go look()
			time.AfterFunc(time.Second, look)
			context.AfterFunc(ctx, look)
		})
		cancel()
		seen.Wait()
		assert.NotEqual(t, 7, os.Getpid())
	})
}

func TestATickerHasOneOverdueTickAfterAPause(t *testing.T) {
	inCase(t, 0, func() {
		n, start := newNode(0), time.Now()
		var ticks []time.Duration
		go n.Run(func() {
			for range time.Tick(time.Second) {
				ticks = append(ticks, time.Since(start))
			}
		})
		time.Sleep(1500 * time.Millisecond)
		n.SetPaused(true)
		time.Sleep(9 * time.Second)
		n.SetPaused(false)
		time.Sleep(time.Second)
		synctest.Wait()
		assert.Equal(t, []time.Duration{time.Second, 10500 * time.Millisecond, 11 * time.Second}, ticks)
	})
}

func TestAPauseAtAClockReadLeavesAStaleReading(t *testing.T) {
	inCase(t, 0, func() {
		h := &host{}
		n := goruntime.NewNode(0, h)
		h.onPoint = func() {
			n.SetWatched(false)
			n.SetPaused(true)
		}
		time.AfterFunc(time.Minute, func() { n.SetPaused(false) })
		n.SetWatched(true)
		n.Run(func() { assert.Equal(t, time.Minute, time.Since(time.Now())) })
	})
}

func TestAShieldAndLazySetUpHaveNoPoints(t *testing.T) {
	inCase(t, 0, func() {
		points := 0
		n := goruntime.NewNode(0, &host{onPoint: func() { points++ }})
		n.SetWatched(true)
		threePoints := func() {
			c := make(chan time.Time, 1)
			c <- time.Now()
			<-c
		}
		n.Run(func() {
			threePoints()
			sync.OnceFunc(threePoints)()
			goruntime.Shield()
			defer goruntime.Unshield()
			threePoints()
		})
		assert.Equal(t, 3, points)
	})
}

func TestABusyWaitLetsTimePass(t *testing.T) {
	inCase(t, 0, func() {
		newNode(0).Run(func() {
			start := time.Now()
			for time.Since(start) < time.Second {
				runtime.Gosched()
			}
			assert.Equal(t, time.Second, time.Since(start))
		})
	})
}

func TestSignalsFromOutsideTheBubbleLetTimePass(t *testing.T) {
	outside, semaphore := t.Context().Done(), make(chan struct{}, 1)
	inCase(t, 1, func() {
		start := time.Now()
		var turns sync.WaitGroup
		turn := func() {
			semaphore <- struct{}{}
			select {
			case <-outside:
			case <-time.After(time.Second):
			}
			<-semaphore
		}
		newNode(0).Run(func() {
			turns.Go(turn)
			turns.Go(turn)
		})
		turns.Wait()
		assert.Equal(t, 2*time.Second, time.Since(start))
	})
}

func TestTimeStandsStillForAValueFromOutside(t *testing.T) {
	questions, answers, between := make(chan int), make(chan int), make(chan int)
	go func() {
		question := <-questions
		time.Sleep(10 * time.Millisecond)
		answers <- question
	}()
	inCase(t, 0, func() {
		start := time.Now()
		time.AfterFunc(time.Second, func() {})
		newNode(0).Run(func() {
			go func() { questions <- <-between }()
			between <- 7
			assert.Equal(t, 7, <-answers)
		})
		assert.Zero(t, time.Since(start))
	})
}

// Nothing here could leave the machine if the patch let it through.
func TestANodeHasNoSocketAndNoResolver(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	addr := listener.Addr().(*net.TCPAddr)
	failure := func(_ any, err error) error { return err }
	inCase(t, 0, func() {
		newNode(0).Run(func() {
			require.ErrorContains(t, failure(net.Dial("tcp", addr.String())), "refused: tcp "+addr.String())
			require.ErrorContains(t, failure(net.DialTCP("tcp", nil, addr)), "refused: tcp "+addr.String())
			require.ErrorContains(t, failure(net.Dial("udp", addr.String())), "refused: udp")
			require.ErrorContains(t, failure(net.Listen("tcp", "127.0.0.1:0")), "refused: listened on")
			require.ErrorContains(t, failure(net.Dial("tcp", "no name:1")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupTXT("no name")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupMX("no name")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupNS("no name")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupCNAME("no name")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupAddr("no name")), "refused: looked up no name")
			require.ErrorContains(t, failure(net.LookupIP("no name")), "refused: looked up no name")
			_, _, err := net.LookupSRV("", "", "no name")
			require.ErrorContains(t, err, "refused: looked up no name")
			addrs, _ := net.LookupHost("localhost")
			assert.Equal(t, []string{"127.0.0.1"}, addrs)
		})
	})
}

func TestEndLeavesNoGoroutineAndNoLockedMutex(t *testing.T) {
	var exclusive sync.Mutex
	var shared sync.RWMutex
	outside := make(chan struct{})
	deferred := false
	for seed := range uint64(200) {
		inCase(t, seed, func() {
			var group sync.WaitGroup
			group.Add(1)
			cond, silent, full := sync.NewCond(new(sync.Mutex)), make(chan int), make(chan int)
			waits := []func(){
				func() { select {} },
				func() { <-silent },
				func() { full <- 1 },
				func() { <-outside },
				func() { time.Sleep(time.Hour) },
				func() { <-time.After(time.Hour) },
				func() { cond.L.Lock(); cond.Wait() },
				func() { exclusive.Lock(); <-silent },
				func() { shared.RLock(); <-silent },
				group.Wait,
				func() {
					select {
					case <-silent:
					case <-outside:
					}
				},
			}
			crashed := newNode(1)
			for _, n := range []*goruntime.Node{newNode(0), crashed} {
				for _, wait := range waits {
					go n.Run(func() {
						defer func() { deferred = true }()
						wait()
					})
				}
			}
			time.Sleep(time.Second)
			crashed.SetPaused(true)
		})
		require.True(t, exclusive.TryLock() && shared.TryLock())
		exclusive.Unlock()
		shared.Unlock()
	}
	close(outside)
	runtime.GC()
	assert.False(t, deferred)
}

func TestAStackTellsCallersApart(t *testing.T) {
	inCase(t, 0, func() {
		var read func(depth int) goruntime.Stack
		read = func(depth int) goruntime.Stack {
			if depth > 0 {
				return read(depth - 1)
			}
			return goruntime.ReadStack()
		}
		var here, there []goruntime.Stack
		for range 2 {
			here = append(here, read(16))
			there = append(there, read(16))
		}
		assert.Equal(t, here[0], here[1])
		assert.NotEqual(t, here[0], there[0])
	})
}
