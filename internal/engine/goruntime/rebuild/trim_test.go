//go:build linux || darwin

package rebuild

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// add makes an entry with a binary of ten bytes, last used some time ago.
func add(t *testing.T, store cache, name, origin string, age time.Duration) entry {
	e := store.entry("program", name)
	require.NoError(t, os.Mkdir(string(e), 0o700))
	require.NoError(t, os.WriteFile(e.binary(), make([]byte, 10), 0o600))
	require.NoError(t, os.WriteFile(e.originFile(), []byte(origin), 0o600))
	require.NoError(t, os.Chtimes(string(e), time.Time{}, time.Now().Add(-age)))
	return e
}

func entries(store cache) []entry {
	var all []entry
	for _, l := range store.list() {
		all = append(all, l.entry)
	}
	return all
}

func TestTrimRemovesReplacedAndOldEntries(t *testing.T) {
	store := cache(t.TempDir())
	newest := add(t, store, "newest", "a", 0)
	add(t, store, "replaced", "a", time.Minute)
	other := add(t, store, "other", "b", ageLimit-time.Hour)
	add(t, store, "old", "c", ageLimit+time.Hour)
	store.trim(newest, sizeLimit)
	assert.Equal(t, []entry{newest, other}, entries(store))
}

func TestTrimKeepsTheLatestThatFit(t *testing.T) {
	store := cache(t.TempDir())
	newest := add(t, store, "newest", "a", 0)
	recent := add(t, store, "recent", "b", time.Minute)
	add(t, store, "earlier", "c", time.Hour)
	store.trim(newest, 25)
	assert.Equal(t, []entry{newest, recent}, entries(store))
}

func TestTrimSparesEntriesInUse(t *testing.T) {
	store := cache(t.TempDir())
	newest := add(t, store, "newest", "a", 0)
	running := add(t, store, "running", "a", time.Minute)
	require.True(t, hold(running.binary()))
	building := add(t, store, "building", "a", time.Hour)
	unlock, err := building.lock(t.Context())
	require.NoError(t, err)

	store.trim(newest, 0)
	assert.ElementsMatch(t, []entry{newest, running, building}, entries(store))
	unlock()
	store.trim(newest, 0)
	assert.ElementsMatch(t, []entry{newest, running}, entries(store))
}

func TestDamagedBinaryIsNotUsed(t *testing.T) {
	assert.False(t, add(t, cache(t.TempDir()), "zeros", "a", 0).use())
}
