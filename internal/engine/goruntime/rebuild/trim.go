package rebuild

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The cache's bounds.
const (
	ageLimit  = 5 * 24 * time.Hour // since an entry's last use, as in go's own cache
	sizeLimit = 2 << 30            // bytes of binaries
)

// A listing is what trim needs to know of an entry.
type listing struct {
	entry
	used   time.Time
	size   int64
	origin string
}

// trim removes the entries that the newest one replaces, those past ageLimit, and the
// least recently used of those that do not fit in limit bytes. It spares any that is in use.
func (c cache) trim(newest entry, limit int64) {
	origin, total := newest.list().origin, int64(0)
	for _, e := range c.list() {
		replaced := e.origin != "" && e.origin == origin
		tooBig := e.size > 0 && total+e.size > limit
		unwanted := replaced || tooBig || time.Since(e.used) > ageLimit
		if e.entry == newest || !unwanted || !e.remove() {
			total += e.size
		}
	}
}

// list returns the cache's entries, the most recently used first.
func (c cache) list() []listing {
	folders, _ := os.ReadDir(string(c)) // what cannot be listed is not trimmed
	var all []listing
	for _, folder := range folders {
		all = append(all, entry(filepath.Join(string(c), folder.Name())).list())
	}
	slices.SortFunc(all, func(a, b listing) int { return b.used.Compare(a.used) })
	return all
}

func (e entry) list() listing {
	origin, _ := os.ReadFile(e.originFile()) // only an entry with a binary has one
	l := listing{entry: e, used: time.Now(), origin: string(origin)}
	folder, err := os.Stat(string(e))
	if err == nil {
		l.used = folder.ModTime()
	}
	binary, err := os.Stat(e.binary())
	if err == nil {
		l.size = binary.Size()
	}
	return l
}

// remove removes the entry unless a process works in it or holds its binary, and reports whether it did.
func (e entry) remove() bool {
	for _, path := range []string{e.lockFile(), e.binary()} {
		lock := lockOn(path)
		defer lock.Close()
		free, err := lock.TryLock()
		if !free && !os.IsNotExist(err) {
			return false
		}
	}
	return os.RemoveAll(string(e)) == nil
}
