package child

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Cached returns a folder in the user's cache that build has filled. It calls
// build, with an empty folder that is renamed afterwards, only if no process has
// yet succeeded with the same name and inputs. The inputs are whatever the
// result depends on, such as source text and a release.
func Cached(name string, inputs []string, build func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %q", runtime.GOOS, runtime.GOARCH, inputs))
	dir := filepath.Join(cache, "locksim", fmt.Sprintf("%s-%x", name, sum[:8]))
	if exists(dir) {
		return dir, nil
	}
	if err := buildOnce(dir, build); err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	return dir, nil
}

func buildOnce(dir string, build func(dir string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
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
	if err := os.Mkdir(partial, 0o755); err != nil {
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
