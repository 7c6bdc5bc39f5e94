package gotest_test

import (
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// dieIfAsked ends the process in the way that DIE names. Only a schedule with a third
// client is fatal.
func dieIfAsked(n *sim.Node) {
	if n.Name() != "C" {
		return
	}
	switch os.Getenv("DIE") {
	case "unlock of unlocked mutex":
		var mu sync.Mutex
		mu.Unlock()
	case "log.Fatal":
		log.Fatal("log.Fatal")
	}
}

func FuzzUsersLock(f *testing.F) {
	r := recipetest.Named(f, "sqlite-row")
	p := r.Protocol
	p.Open = func(n *sim.Node) (sim.Lock, error) {
		dieIfAsked(n)
		return r.Open(n)
	}
	sim.Fuzz(f, p)
	if os.Getenv("KILLED_WORKER") != "" {
		dir := filepath.Join("testdata", "locksim", f.Name())
		require.NoError(f, os.MkdirAll(dir, 0o755))
		require.NoError(f, os.WriteFile(filepath.Join(dir, "unfinished-2.yaml"), []byte(mark), 0o644))
	}
}

var leftover = filepath.Join("testdata", "locksim", "TestUsersLock", "unfinished.yaml")

func assertEmpty(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestAFatalErrorLeavesItsScheduleWhichIsReplayedFirst(t *testing.T) {
	for _, c := range []struct{ test, death string }{
		{"TestUsersLock", "unlock of unlocked mutex"},
		{"FuzzUsersLock", "log.Fatal"},
	} {
		dir, env, args := t.TempDir(), []string{"DIE=" + c.death}, []string{"-test.v=false", "-test.run=^" + c.test + "$"}
		path := filepath.Join("testdata", "locksim", c.test, "unfinished.yaml")
		out, passed := goTest(t, dir, env, args...)
		require.False(t, passed, out)
		assert.Contains(t, out, "if this process dies, its last case will be in "+path)
		assert.Contains(t, out, c.death)
		s, err := sim.ReadSchedule(filepath.Join(dir, path))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, s.Clients, 3)

		out, passed = goTest(t, dir, env, args...)
		assert.False(t, passed)
		assert.Regexp(t, `(?s)replaying \S+unfinished.yaml, which was running.*`+c.death, out)
		assert.NoFileExists(t, filepath.Join(dir, filepath.Dir(path), "unfinished-2.yaml"))

		out, passed = goTest(t, dir, nil, args...)
		assert.True(t, passed, out)
		assert.Contains(t, out, "removed "+path)
		assertEmpty(t, dir)
	}
}

// leave returns a folder with a file in the place of a case that did not finish.
func leave(t *testing.T, contents string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(leftover)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, leftover), []byte(contents), 0o644))
	return dir
}

const (
	mark       = "# locksim was running this schedule when the test's process ended: by a signal.\n"
	neverFires = "faults: [{kind: pause, client: A, at: release, message: 50}]"
)

var quick = []string{"FAULT=crash", "RAPID_CHECKS=2"}

func TestAFileLeftByAKillFailsNothing(t *testing.T) {
	for _, contents := range []string{mark + neverFires, mark + "faults: [{kind: pau", mark + "clients: 1", ""} {
		dir := leave(t, contents)
		out, passed := goTest(t, dir, quick)
		assert.True(t, passed, out)
		assertEmpty(t, dir)
	}
}

func TestAFuzzTargetThatPassesRemovesWhatItsWorkersLeft(t *testing.T) {
	dir := t.TempDir()
	out, passed := goTest(t, dir, []string{"KILLED_WORKER=1"}, "-test.run=^FuzzUsersLock$")
	assert.True(t, passed, out)
	assertEmpty(t, dir)
}

func TestAFileThatWasLeftStaysWhileItBreaksAPromise(t *testing.T) {
	dir := leave(t, mark+"faults: [{kind: skew, client: B, at: start, by: 45s}]")
	out, _ := goTest(t, dir, flawed)
	assert.Contains(t, out, "--- FAIL: TestUsersLock/unfinished")
	assert.FileExists(t, filepath.Join(dir, leftover))
}

func TestAUsersFileOfTheSameNameIsAnOrdinarySeed(t *testing.T) {
	const own = "faults: [{kind: crash, client: A, at: release}]"
	dir := leave(t, own)
	out, passed := goTest(t, dir, quick)
	assert.True(t, passed, out)
	contents, err := os.ReadFile(filepath.Join(dir, leftover))
	require.NoError(t, err)
	assert.Equal(t, own, string(contents))
}

func TestAUsersEmptyTestdataStays(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "testdata"), 0o755))
	out, passed := goTest(t, dir, quick)
	assert.True(t, passed, out)
	assertEmpty(t, filepath.Join(dir, "testdata"))
}

// A link to nowhere stands for a read-only folder, in which root could write.
func TestAFolderThatCannotBeWrittenFailsNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join("no", "where"), filepath.Join(dir, "testdata")))
	out, passed := goTest(t, dir, quick)
	assert.True(t, passed, out)
	assert.NotContains(t, out, "if this process dies")
}

func TestProcessesThatRunOneTestLeaveEachOtherAlone(t *testing.T) {
	dir := t.TempDir()
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			out, passed := goTest(t, dir, quick, "-test.count=8")
			assert.True(t, passed, out)
			assert.NotContains(t, out, "replaying")
		})
	}
	running.Wait()
	assert.NoDirExists(t, filepath.Join(dir, "testdata", "locksim", "TestUsersLock"))
}
