//go:build unix

package report_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/report"
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func mode(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestALinkAndAPipeAreWrittenThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("real", "link"))
	require.NoError(t, report.Writable("link"))
	assert.NoFileExists(t, "real")
	require.NoError(t, report.Write("link", []byte("new")))
	assert.Equal(t, "new", read(t, "real"))
	assert.Equal(t, fs.ModeSymlink, mode(t, "link").Type())

	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	require.NoError(t, report.Writable("pipe"), "it must not wait for a reader")
	heard := make(chan string)
	go func() {
		data, _ := os.ReadFile("pipe")
		heard <- string(data)
	}()
	require.NoError(t, report.Write("pipe", []byte("new")))
	assert.Equal(t, "new", <-heard)
	assert.Equal(t, fs.ModeNamedPipe, mode(t, "pipe").Type())
}

func TestANewFileFollowsTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o077))
	require.NoError(t, report.Write("a/new", nil))
	assert.Equal(t, fs.FileMode(0o600), mode(t, "a/new"))
	require.NoError(t, os.Chmod("a/new", 0o640))
	require.NoError(t, report.Write("a/new", nil))
	assert.Equal(t, fs.FileMode(0o640), mode(t, "a/new"))
}

func TestWritableLeavesNothingBehind(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, report.Writable("a/b/c"))
	assert.NoDirExists(t, "a")
	require.NoError(t, report.Write("a/file", nil))
	require.ErrorContains(t, report.Writable("a"), "is a folder")
	require.ErrorIs(t, report.Writable("a/file/c"), syscall.ENOTDIR)
}

func TestKeepGivesEachContentsAFileOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	paths := make([]string, 8)
	var writers sync.WaitGroup
	for i := range paths {
		writers.Go(func() {
			var err error
			paths[i], err = report.Keep(dir, "report", ".html", []byte{'a' + byte(i)})
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	assert.Contains(t, paths, filepath.Join(dir, "report.html"))
	for i, path := range paths {
		assert.Equal(t, string(rune('a'+i)), read(t, path))
		again, err := report.Keep(dir, "report", ".html", []byte{'a' + byte(i)})
		require.NoError(t, err)
		assert.Equal(t, path, again)
	}
}
