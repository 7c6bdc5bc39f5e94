//go:build linux

package child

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

// playBuilder builds slowly, and leaves a mark for each time that it does.
func playBuilder() error {
	dir, err := Cached("slow", nil, func(dir string) error {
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
		c := play(t, "builder", "XDG_CACHE_HOME="+cache)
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
		_, err := Cached("thing", inputs, func(string) error { builds++; return result })
		return err
	}
	require.ErrorIs(t, build(assert.AnError, "a", "b"), assert.AnError)
	require.NoError(t, build(nil, "a", "b"))
	require.NoError(t, build(assert.AnError, "a", "b"))
	require.NoError(t, build(nil, "a b"))
	assert.Equal(t, 3, builds)
}
