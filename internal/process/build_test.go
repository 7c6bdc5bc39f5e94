//go:build linux

package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runBuilder builds slowly, and leaves a mark for each time that it does.
func runBuilder() error {
	dir, err := CachedBuild("slow", nil, func(dir string) error {
		mark, err := os.CreateTemp(os.Getenv("XDG_CACHE_HOME"), "built-")
		if err != nil {
			return err
		}
		Sleep(100 * time.Millisecond)
		return errors.Join(mark.Close(), os.WriteFile(filepath.Join(dir, "result"), nil, 0o644))
	})
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, "result"))
	}
	return err
}

func TestProcessesThatRaceBuildOnce(t *testing.T) {
	cache := t.TempDir()
	var builders []*exec.Cmd
	for range 4 {
		c := helperProcess(t, "builder", "XDG_CACHE_HOME="+cache)
		require.NoError(t, c.Start())
		builders = append(builders, c)
	}
	for _, c := range builders {
		require.NoError(t, c.Wait())
	}
	marks, err := filepath.Glob(filepath.Join(cache, "built-*"))
	require.NoError(t, err)
	assert.Len(t, marks, 1)
}

func TestOnlyASuccessWithTheSameInputsIsReused(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	builds := 0
	build := func(result error, inputs ...string) error {
		_, err := CachedBuild("thing", inputs, func(string) error { builds++; return result })
		return err
	}
	require.ErrorIs(t, build(assert.AnError, "a", "b"), assert.AnError)
	require.NoError(t, build(nil, "a", "b"))
	require.NoError(t, build(assert.AnError, "a", "b"))
	require.NoError(t, build(nil, "a b"))
	assert.Equal(t, 3, builds)
}

var awkwardNames = []string{"a b", "a,b", "a:b", "a'b", `a"b`, "a$b", `a\b`, "a*b", "a\nb", "a%b", "é"}

// cacheText returns the folder of an entry that holds text, and whether it was built now.
func cacheText(t *testing.T, text string) (dir string, built bool) {
	t.Helper()
	dir, err := CachedBuild("text", []string{text}, func(dir string) error {
		built = true
		assert.Regexp(t, plainPath, dir)
		return os.WriteFile(filepath.Join(dir, "text"), []byte(text), 0o644)
	})
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join(dir, "text"))
	require.NoError(t, err)
	assert.Equal(t, text, string(got))
	return dir, built
}

func TestACacheWithAnAwkwardPathKeepsWhatWasBuilt(t *testing.T) {
	for _, awkward := range awkwardNames {
		cache := filepath.Join(t.TempDir(), awkward)
		t.Setenv("XDG_CACHE_HOME", cache)
		for _, first := range []bool{true, false} {
			dir, built := cacheText(t, cache)
			assert.Equal(t, first, built, awkward)
			assert.Regexp(t, plainPath, dir)
			require.NoError(t, os.RemoveAll(dir)) // as the end of a process does
		}
	}
}

func TestWithNoCacheOfOurOwnAPrivateOneServes(t *testing.T) {
	homeWith := func(t *testing.T, change func(cache string) error) string {
		home := t.TempDir()
		cache := filepath.Join(home, ".cache", "locksim")
		require.NoError(t, os.MkdirAll(cache, 0o755))
		require.NoError(t, change(cache))
		return home
	}
	for name, home := range map[string]func(*testing.T) string{
		"no home":                  func(*testing.T) string { return "" },
		"a home that is no folder": func(*testing.T) string { return os.DevNull },
		"a cache that all can write": func(t *testing.T) string {
			return homeWith(t, func(cache string) error { return os.Chmod(cache, 0o777) })
		},
		"a cache of another user's": func(t *testing.T) string {
			if os.Geteuid() != 0 {
				t.Skip("only root can give a folder away")
			}
			return homeWith(t, func(cache string) error { return os.Chown(cache, 1, 1) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("XDG_CACHE_HOME", "")
			t.Setenv("HOME", home(t))
			text := t.TempDir()
			dir, _ := cacheText(t, text)
			_, again := cacheText(t, text)
			assert.False(t, again)
			assert.Equal(t, children.root, filepath.Dir(filepath.Dir(dir)))
			info, err := os.Stat(filepath.Dir(dir))
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
		})
	}
}
