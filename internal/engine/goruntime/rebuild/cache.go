package rebuild

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A cache is the folder that holds the entries.
type cache string

// openCache makes the cache if need be. What it holds is run, so nobody else may be able to write there.
func openCache() (cache, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", cacheError(err)
	}
	dir := filepath.Join(base, "locksim", "rebuilt")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", cacheError(err)
	}
	for _, folder := range []string{filepath.Dir(dir), dir} {
		if !isPrivate(folder) {
			return "", cacheError(fmt.Errorf("%s must belong to this user, and be writable by this user alone", folder))
		}
	}
	dir, err = filepath.EvalSymlinks(dir)
	return cache(dir), cacheError(err)
}

// cacheError returns nil for nil, and otherwise the reason to give for a failure to use the cache.
func cacheError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the cache for patched builds cannot be used: %w", err)
}

func (c cache) contains(path string) bool { return within(string(c), path) }

// An entry is a folder in the cache. Its time of change is that of its last use.
type entry string

// entry returns the entry of some kind for some inputs. It may not exist.
func (c cache) entry(kind string, inputs ...string) entry {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", inputs))
	return entry(filepath.Join(string(c), fmt.Sprintf("%s-%x", kind, sum[:12])))
}

func (e entry) file(name string) string { return filepath.Join(string(e), name) }
func (e entry) binary() string          { return e.file("patched") }
func (e entry) lockFile() string        { return e.file("lock") }

// originFile names the command that the entry's binary came from. A later binary from the same command replaces it.
func (e entry) originFile() string { return e.file("origin") }

// uncountedFile says why the entry's binary lacks the counters that it should have. It is empty if all went well.
func (e entry) uncountedFile() string { return e.file("uncounted") }

// touch marks the entry as used. If that fails, the entry is only trimmed sooner.
func (e entry) touch() { _ = os.Chtimes(string(e), time.Time{}, time.Now()) }

// use reports whether the entry has a binary, and if so holds it.
func (e entry) use() bool {
	// A crash of the machine can leave a new file empty.
	if _, err := linkID(e.binary()); err != nil {
		return false
	}
	e.touch()
	return hold(e.binary())
}

// held has a lock for each binary that this process holds, by its path.
var held sync.Map

// hold keeps trim from a binary until this process ends or execs, and reports whether the binary is there.
func hold(binary string) bool {
	lock, _ := held.LoadOrStore(binary, lockOn(binary))
	return lock.(*flock.Flock).RLock() == nil && exists(binary)
}

// lockOn returns a lock on a file, which it does not create.
func lockOn(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lock makes the entry if need be, and waits until no other process works in it. Unlock may be called twice.
func (e entry) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(string(e), 0o700); err != nil {
		return nil, cacheError(err)
	}
	e.touch()
	lock := flock.New(e.lockFile())
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, cmp.Or(context.Cause(ctx), cacheError(err))
	}
	return func() { lock.Close() }, nil
}

// newScratch returns an empty folder in a locked entry.
func (e entry) newScratch() (string, error) {
	// A builder that was killed leaves its folder, and its go command may still be writing there.
	parent := e.file("scratch")
	_ = os.RemoveAll(parent)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", cacheError(err)
	}
	dir, err := os.MkdirTemp(parent, "")
	return dir, cacheError(err)
}

// fill moves a binary into a locked entry, and holds it.
func (e entry) fill(binary, origin string) error {
	err := errors.Join(os.WriteFile(e.originFile(), []byte(origin), 0o600), os.Rename(binary, e.binary()))
	hold(e.binary())
	return cacheError(err)
}
