package goruntime_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/goruntime"
)

func TestAWaitingWriterBlocksLaterReaders(t *testing.T) {
	inCase(t, 0, func() {
		var mu sync.RWMutex
		start := time.Now()
		mu.RLock()
		time.AfterFunc(time.Minute, mu.RUnlock)
		go func() {
			mu.Lock()
			time.Sleep(time.Minute)
			mu.Unlock()
		}()
		synctest.Wait()
		assert.False(t, mu.TryRLock() || mu.TryLock())
		mu.RLock()
		assert.Equal(t, 2*time.Minute, time.Since(start))
		assert.True(t, mu.TryRLock())
	})
}

func TestAMutexThatIsHeldFromOutsideHoldsTime(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	tried := make(chan int)
	go func() {
		<-tried
		time.Sleep(10 * time.Millisecond)
		mu.Unlock()
	}()
	inCase(t, 0, func() {
		start := time.Now()
		time.AfterFunc(time.Second, func() {})
		assert.False(t, mu.TryLock())
		close(tried)
		newNode(0).Run(mu.Lock)
		assert.Zero(t, time.Since(start))
	})
}

func TestAMutexThatIsOverwrittenIsFree(t *testing.T) {
	inCase(t, 0, func() {
		var mu sync.Mutex
		mu.Lock()
		mu = sync.Mutex{}
		assert.True(t, mu.TryLock())
	})
}

func TestAPausedNodeDoesNotKeepAPackagesMutexFromOthers(t *testing.T) {
	inCase(t, 0, func() {
		var mu sync.Mutex
		h, start, wentOn := &host{}, time.Now(), false
		paused := goruntime.NewNode(0, h)
		h.onPoint = func() { paused.SetPaused(true) }
		paused.SetWatched(true)
		go paused.Run(func() {
			mu.Lock()
			_ = time.Now()
			mu.Unlock()
			wentOn = true
		})
		synctest.Wait()
		newNode(1).Run(mu.Lock)
		synctest.Wait()
		assert.Zero(t, time.Since(start))
		assert.False(t, wentOn)
		assert.Empty(t, goruntime.SharedMutex())
	})
}

func TestALongWaitForAnotherNodesMutexIsNamed(t *testing.T) {
	inCase(t, 0, func() {
		var mu sync.Mutex
		newNode(0).Run(mu.Lock)
		go newNode(1).Run(func() { mu.Lock() })
		time.Sleep(time.Second)
		waits := goruntime.MutexWaits()
		if assert.Len(t, waits, 1) {
			assert.Equal(t, 1, waits[0].Node)
		}
		mu.Unlock()
		synctest.Wait()
		assert.Contains(t, goruntime.SharedMutex(), t.Name())
	})
}
