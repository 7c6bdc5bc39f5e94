//go:build linux

package process

import (
	"context"
	"io"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

// An echoServer is a cat process in a folder of its own.
type echoServer struct {
	*Process
	dirty bool
}

func (s *echoServer) Check(context.Context) error {
	if s.dirty {
		return ErrDirty
	}
	return s.Died()
}

func (s *echoServer) Discard() {
	s.CloseSockets()
	_ = s.dir.Remove()
}

func (s *echoServer) assertServes(t *testing.T) {
	t.Helper()
	_, err := io.WriteString(s.Stdin, "ping")
	require.NoError(t, err)
	reply := make([]byte, len("ping"))
	_, err = io.ReadFull(s.Stdout, reply)
	require.NoError(t, err)
	assert.Equal(t, "ping", string(reply))
}

func (s *echoServer) assertDiscarded(t *testing.T) {
	t.Helper()
	assert.False(t, running(s.PID()))
	assert.NoDirExists(t, s.dir.Path())
}

// An echoCache is a Cache that counts the servers that it starts.
type echoCache struct {
	Cache[string, *echoServer]
	t      *testing.T
	starts int
}

func newEchoCache(t *testing.T) *echoCache {
	c := &echoCache{t: t}
	c.Name = "echo"
	return c
}

func (c *echoCache) start() (*echoServer, error) {
	c.starts++
	p, err := newDir(c.t).Start(Command{Path: "/bin/cat", Pipes: true})
	return &echoServer{Process: p}, err
}

func (c *echoCache) mustGet(key string) *Entry[*echoServer] {
	c.t.Helper()
	entry, err := c.Get(c.t.Context(), key, c.start)
	require.NoError(c.t, err)
	entry.Process.assertServes(c.t)
	return entry
}

func TestEachKeyKeepsItsProcessFromCaseToCase(t *testing.T) {
	cache := newEchoCache(t)
	a, b := cache.mustGet("a"), cache.mustGet("b")
	assert.NotEqual(t, a.Process.PID(), b.Process.PID())
	a.Hold()
	a.Release()
	assert.Same(t, a, cache.mustGet("a"))
	assert.Same(t, b, cache.mustGet("b"), "its case never began")
	assert.Equal(t, 2, cache.starts)
}

func TestADirtyProcessIsReplacedWithNoError(t *testing.T) {
	cache := newEchoCache(t)
	old := cache.mustGet("a")
	old.Process.dirty = true
	assert.NotSame(t, old, cache.mustGet("a"))
	old.Process.assertDiscarded(t)
}

func TestADeathBetweenCasesIsReportedOnce(t *testing.T) {
	cache := newEchoCache(t)
	old := cache.mustGet("a")
	old.Process.Kill()

	_, err := cache.Get(t.Context(), "a", cache.start)
	require.ErrorContains(t, err, "echo, between two cases: cat died (signal: killed)")
	require.ErrorAs(t, err, new(*driver.DiedError))
	old.Process.assertDiscarded(t)

	assert.NotSame(t, old, cache.mustGet("a"))
}

func TestAHeldProcessIsLeftToItsCaseUntilItIsReleased(t *testing.T) {
	for _, dirty := range []bool{false, true} {
		cache := newEchoCache(t)
		frozen := cache.mustGet("a")
		frozen.Hold()
		frozen.Process.dirty = dirty

		next := cache.mustGet("a")
		assert.NotSame(t, frozen, next)
		assert.Same(t, next, cache.mustGet("a"))
		frozen.Process.assertServes(t)

		frozen.Release()
		assert.Same(t, next, cache.mustGet("a"))
		frozen.Process.assertDiscarded(t)
	}
}

func TestAFailedStartIsNotKept(t *testing.T) {
	cache := newEchoCache(t)
	_, err := cache.Get(t.Context(), "a", func() (*echoServer, error) {
		_, err := newDir(t).Start(Command{Path: "/no/such/program"})
		return nil, err
	})
	require.ErrorContains(t, err, "starting /no/such/program")
	cache.mustGet("a")
	assert.Equal(t, 1, cache.starts)
}

func TestCallersThatRaceStartOneProcess(t *testing.T) {
	cache := newEchoCache(t)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := cache.Get(t.Context(), "a", cache.start)
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Equal(t, 1, cache.starts)
}
