package bubble

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The race detector makes a pool drop some of what it is given, so this puts many.
func TestWhatABubblePooledIsGoneAfterIt(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{1, 2} {
		runtime.GOMAXPROCS(processors)
		var pool sync.Pool
		mustRun(t, 1, func() {
			for range 100 {
				pool.Put(time.NewTimer(time.Hour))
			}
		})
		assert.Nil(t, pool.Get(), processors)
	}
}

func TestPoolsAreEmptiedWithNoCollectionOnlyOnOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for processors, collections := range map[int]uint32{1: 0, 2: 2} {
		runtime.GOMAXPROCS(processors)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		EmptyPools()
		runtime.ReadMemStats(&after)
		assert.Equal(t, collections, after.NumForcedGC-before.NumForcedGC, processors)
	}
}
