package process

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"
)

// CachedBuild returns a folder that build has filled. It calls build, with an empty
// folder that is renamed afterwards, only if no process has yet succeeded with the
// same name and inputs. The inputs are whatever the result depends on, such as
// source text and a release. Both folders have plain paths. It is subject to
// NewDir's rule on bubbles.
func CachedBuild(name string, inputs []string, build func(dir string) error) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", runtime.GOOS, runtime.GOARCH, inputs))
	dir, err := findOrBuild(fmt.Sprintf("%s-%x", name, sum[:8]), build)
	if err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	return dir, nil
}

func findOrBuild(entry string, build func(dir string) error) (string, error) {
	cache, usable := userCache()
	kept := filepath.Join(cache, entry)
	if usable && plainPath.MatchString(cache) {
		return kept, buildOnce(kept, build)
	}
	private, err := privateCache()
	if err != nil {
		return "", err
	}
	local := private.Path(entry)
	if !usable {
		return local, buildOnce(local, build)
	}
	// The user's cache keeps the result, and programs see only a copy of it.
	err = buildOnce(kept, func(dir string) error {
		if err := buildOnce(local, build); err != nil {
			return err
		}
		return os.CopyFS(dir, os.DirFS(local))
	})
	if err != nil {
		return "", err
	}
	return local, buildOnce(local, func(dir string) error { return os.CopyFS(dir, os.DirFS(kept)) })
}

// userCache returns our folder in the user's cache. What it holds is run, so it is
// usable only if we can write there and nobody else can.
func userCache() (dir string, usable bool) {
	base, err := os.UserCacheDir()
	dir = filepath.Join(base, "locksim")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return "", false
	}
	dir = resolve(dir)
	return dir, isPrivate(dir)
}

// privateCache lasts as long as this process. A folder in a shared place that
// lasted longer would need a name that another user could take first.
var privateCache = sync.OnceValues(func() (*Dir, error) { return NewDir() })

// buildOnce has build fill dir, unless dir exists.
func buildOnce(dir string, build func(dir string) error) error {
	if exists(dir) {
		return nil
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if exists(dir) {
		return nil
	}
	// A builder that was killed may have left this behind.
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.Mkdir(partial, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := build(partial); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
