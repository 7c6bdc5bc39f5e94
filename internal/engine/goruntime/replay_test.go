package goruntime_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// older is a map that no case made.
var older = func() map[string]int {
	m := map[string]int{}
	for i := range 40 {
		m[fmt.Sprint("key", i)] = i
	}
	return m
}()

// choices has two nodes' goroutines make every kind of choice, among collections and system calls, and returns a digest.
func choices(t *testing.T, seed uint64) string {
	digest := sha256.New()
	inCase(t, seed, func() {
		var mu sync.Mutex
		var racers sync.WaitGroup
		var seen sync.Map
		note := func(values ...any) {
			mu.Lock()
			defer mu.Unlock()
			fmt.Fprintln(digest, values...)
		}
		race := func(id int) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			select {
			case <-ctx.Done():
				note(id, "context")
			case <-time.After(time.Second):
				note(id, "timer")
			case <-time.Tick(time.Second):
				note(id, "ticker")
			}
			if id == 3 {
				runtime.GC()
			}
			_, _ = os.Stat(".")
			note(id, rand.Uint64(), oldrand.Int63(), maphash.String(maphash.MakeSeed(), "a"))
			for key := range older {
				note(key)
			}
			seen.Store(id, true)
			for key := range seen.Range {
				note(key)
			}
		}
		for node := range 2 {
			newNode(node).Run(func() {
				for i := range 6 {
					racers.Go(func() { race(6*node + i) })
				}
			})
		}
		racers.Wait()
	})
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func TestOneSeedGivesOneRunAndOthersGiveOthers(t *testing.T) {
	runs := map[string]bool{}
	for seed := range uint64(40) {
		first := choices(t, seed)
		for range 5 {
			require.Equal(t, first, choices(t, seed), "seed %d", seed)
		}
		runs[first] = true
	}
	assert.Len(t, runs, 40)
}

func TestOneSeedGivesOneRunInEveryProcess(t *testing.T) {
	const child = "LOCKSIM_TEST_PRINT_CHOICES"
	if os.Getenv(child) != "" {
		fmt.Println(choices(t, 1))
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for i, percent := range []int{1, 100, 400} {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", fmt.Sprint("GOMAXPROCS=", 1+4*i), fmt.Sprint("GOGC=", percent))
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), choices(t, 1))
	}
}

func TestSeedsFindTheRacesOfEachKindOfPoint(t *testing.T) {
	for name, lost := range map[string]func() bool{
		"a goroutine runs before its parent's next line": func() bool {
			var ready atomic.Bool
			early := make(chan bool)
			go func() { early <- !ready.Load() }()
			ready.Store(true)
			return <-early
		},
		"a waiter runs before the line after a close": func() bool {
			var ready atomic.Bool
			gate, early := make(chan int), make(chan bool)
			go func() { <-gate; early <- !ready.Load() }()
			time.Sleep(time.Second)
			close(gate)
			ready.Store(true)
			return <-early
		},
		"an update is lost between two holds of a mutex": func() bool {
			var mu sync.Mutex
			var adders sync.WaitGroup
			count := 0
			for range 3 {
				adders.Go(func() {
					mu.Lock()
					seen := count
					mu.Unlock()
					mu.Lock()
					count = seen + 1
					mu.Unlock()
				})
			}
			adders.Wait()
			return count != 3
		},
	} {
		found := 0
		for seed := range uint64(100) {
			inCase(t, seed, func() {
				newNode(0).Run(func() {
					if lost() {
						found++
					}
				})
			})
		}
		assert.Positive(t, found, name)
		assert.Less(t, found, 100, name)
	}
}

func TestAPoolKeepsNothingInACaseAndLosesNothingToOne(t *testing.T) {
	pool := sync.Pool{New: func() any { return new(int) }}
	outside, inside := new(int), new(int)
	pool.Put(outside)
	inCase(t, 0, func() {
		assert.NotSame(t, outside, pool.Get())
		pool.Put(inside)
	})
	assert.NotSame(t, inside, pool.Get())
}
