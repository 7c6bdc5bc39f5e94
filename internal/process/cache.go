package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrDirty is what Check returns for a process that should be replaced with no
// error for the user: a case has changed it, killed it or already reported its failure.
var ErrDirty = errors.New("the process cannot serve another case")

// A Reusable is a process, or a group of them, that serves one case after another.
// A Cache calls its methods only while no case holds it.
type Reusable interface {
	// Check returns nil if the process can serve another case, ErrDirty if it
	// should be replaced, or else a failure that no case has reported.
	Check(ctx context.Context) error
	// Discard stops the process and frees all that it has.
	Discard()
}

// A Cache keeps one running process for each key, so that a case does not pay for
// starting one. It is safe for concurrent use. For files that are built once, see
// CachedBuild.
type Cache[K comparable, P Reusable] struct {
	// Name says in errors what the processes are, such as "redis".
	Name string

	mu      sync.Mutex
	entries map[K]*Entry[P]
	// abandoned has the entries that were replaced while a case held them.
	abandoned []*Entry[P]
}

// An Entry is a process in a Cache.
type Entry[P Reusable] struct {
	Process P
	held    atomic.Bool
}

// Hold says that a case has begun to use the process. Get does not do this itself,
// because a case that is prepared may never begin, and nothing would release it.
func (e *Entry[P]) Hold() { e.held.Store(true) }

// Release says that the case will not touch the process again.
func (e *Entry[P]) Release() { e.held.Store(false) }

// Get returns the key's process, and calls start for a new one if there is none that
// can be reused. If start fails, it must leave nothing running.
//
// A process that has failed since its last case is an error, once; the next Get
// replaces it. A process that is still held belongs to a case that froze, and that
// may yet wake up and use it. It is replaced at once, and discarded only after the
// case has released it.
func (c *Cache[K, P]) Get(ctx context.Context, key K, start func() (P, error)) (*Entry[P], error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discardReleased()
	if entry, ok := c.entries[key]; ok {
		err := c.check(ctx, entry)
		if err == nil {
			return entry, nil
		}
		delete(c.entries, key)
		if !errors.Is(err, ErrDirty) {
			return nil, fmt.Errorf("%s, between two cases: %w", c.Name, err)
		}
	}
	started, err := start()
	if err != nil {
		return nil, err
	}
	if c.entries == nil {
		c.entries = map[K]*Entry[P]{}
	}
	c.entries[key] = &Entry[P]{Process: started}
	return c.entries[key], nil
}

// Drop discards the processes whose keys match, unless a case holds them.
func (c *Cache[K, P]) Drop(match func(K) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, entry := range c.entries {
		if match(key) {
			c.abandoned = append(c.abandoned, entry)
			delete(c.entries, key)
		}
	}
	c.discardReleased()
}

// check returns nil if the entry can be reused. Otherwise it abandons or discards it.
func (c *Cache[K, P]) check(ctx context.Context, entry *Entry[P]) error {
	if entry.held.Load() {
		c.abandoned = append(c.abandoned, entry)
		return ErrDirty
	}
	err := entry.Process.Check(ctx)
	if err != nil {
		entry.Process.Discard()
	}
	return err
}

// discardReleased discards the abandoned processes whose cases have finished after all.
func (c *Cache[K, P]) discardReleased() {
	c.abandoned = slices.DeleteFunc(c.abandoned, func(entry *Entry[P]) bool {
		if entry.held.Load() {
			return false
		}
		entry.Process.Discard()
		return true
	})
}
