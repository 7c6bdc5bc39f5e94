package lesson

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols" // the lessons' locks
)

var update = flag.Bool("update", false, "rewrite the manual's lessons and pictures")

const (
	docs  = "../../../docs"
	pages = docs + "/lessons"
)

// assertUpToDate compares a generated file with want, or rewrites it under -update.
func assertUpToDate(t *testing.T, path string, want []byte) {
	t.Helper()
	if *update {
		require.NoError(t, report.Write(path, want))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), strings.ReplaceAll(string(got), "\r\n", "\n"),
		"%s has drifted. Run go test ./internal/cli/lesson -update, and read the text against the new run", path)
}

// assertNoStrayFiles checks that each page or picture that matches pattern is wanted, or removes it under -update.
func assertNoStrayFiles(t *testing.T, pattern string, wanted func(name string) bool) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pages, pattern))
	require.NoError(t, err)
	for _, path := range paths {
		if !wanted(filepath.Base(path)) && assert.True(t, *update, "no lesson makes %s", path) {
			require.NoError(t, os.Remove(path))
		}
	}
}

func TestLessons(t *testing.T) {
	for _, l := range All() {
		t.Run(l.Slug(), func(t *testing.T) {
			for _, step := range l.Steps {
				recipetest.Named(t, step.Protocol)
			}
			runs, err := l.Run(t.Context(), search.Local{})
			require.NoError(t, err)
			files := l.Page(runs)
			for name, content := range files {
				assertUpToDate(t, filepath.Join(pages, name), content)
			}
			assertNoStrayFiles(t, l.Slug()+"*", func(name string) bool { return files[name] != nil })
			if l.Number == 1 {
				picture := runs[0].Picture("A 45 s pause outlasts a 30 s lease, and an update is lost")
				assertUpToDate(t, filepath.Join(docs, "failure.svg"), picture)
			}

			_, err = l.Try.run(t.Context(), search.Local{})
			require.NoError(t, err, "what the reader is to try")
		})
	}
}

func TestIndex(t *testing.T) {
	assertUpToDate(t, filepath.Join(pages, "README.md"), Index())
	all := All()
	assertNoStrayFiles(t, "*", func(name string) bool {
		return name == "README.md" || slices.ContainsFunc(all, func(l *Lesson) bool { return strings.HasPrefix(name, l.Slug()) })
	})
}

func TestEachLessonBreaksAndThenMendsTheSameSchedule(t *testing.T) {
	for _, l := range All() {
		mended := false
		for i, step := range l.Steps {
			require.NotEmpty(t, step.Expect, l.Name)
			for property, verdict := range step.Expect {
				if !step.Fresh && verdict == checker.OK && l.Steps[i-1].Expect[property] == checker.Broken {
					mended = true
				}
			}
		}
		assert.True(t, mended, l.Name)
		assert.True(t, strings.HasSuffix(l.Question, "?"), l.Name)
		assert.NotEmpty(t, l.Try.Expect, l.Name)
		assert.NotZero(t, l.Try.Change, l.Name)
		assert.Equal(t, l.Number <= 5 || l.Name == "wakeup", l.Needs() == "only Go", l.Name)
	}
}

func TestEventsTellOnlyTheChecksThatMatter(t *testing.T) {
	recipetest.Named(t, "redis-watchdog")
	runs, err := find(t, "watchdog").Run(t.Context(), search.Local{})
	require.NoError(t, err)
	slow, misled, cutOff, paused := runs[1].EventLog(), runs[2].EventLog(), runs[3].EventLog(), runs[5].EventLog()
	assert.NotContains(t, slow, "told")
	assert.NotContains(t, slow, "ran out")
	assert.Equal(t, 1, strings.Count(cutOff, "told"), cutOff)
	assert.Contains(t, misled, "70.0s  A was told that it still held the lock")
	assert.NotContains(t, paused, "still held")
	assert.Equal(t, 1, strings.Count(paused, "A was told that the lock was lost"), paused)
	assert.NotContains(t, paused, "B was told")
}

func find(t *testing.T, name string) *Lesson {
	t.Helper()
	l, err := Find(name)
	require.NoError(t, err)
	return l
}

func TestFind(t *testing.T) {
	for _, typed := range []string{"3", "03", " 3 ", "fencing", "Fencing", "03-fencing"} {
		assert.Equal(t, 3, find(t, typed).Number, typed)
	}
	last := len(All())
	for typed, want := range map[string]string{
		"fensing":            `did you mean "fencing"`,
		"0":                  fmt.Sprint("from 1 to ", last),
		fmt.Sprint(last + 1): fmt.Sprint("from 1 to ", last),
		"":                   "unknown lesson",
	} {
		_, err := Find(typed)
		assert.ErrorContains(t, err, want)
	}
}

func TestProseThatTheRunContradictsIsRefused(t *testing.T) {
	for want, falsify := range map[string]func(*Step){
		"data is ok, and should be broken":  func(s *Step) { s.Expect[checker.Data] = checker.Broken },
		"lease is ok, and should be broken": func(s *Step) { s.Expect, s.Tell = nil, checker.Lease },
		"should have rejected A's write":    func(s *Step) { s.Rejected = "A" },
		"fault 2, a pause, never fired": func(s *Step) {
			change(t, s, "faults:\n", "faults:\n  - {kind: skew, client: A}\n  - {kind: pause, client: A, at: renew}\n")
		},
		"rejected A's write, and should not have": func(s *Step) {
			*s = *find(t, "fencing").Steps[1]
			s.Rejected = ""
		},
	} {
		l := find(t, "clocks")
		l.Steps = l.Steps[1:]
		falsify(l.Steps[0])
		runs, err := l.Run(t.Context(), search.Local{})
		require.ErrorContains(t, err, want)
		assert.Empty(t, runs)
	}
}

func change(t *testing.T, s *Step, from, to string) {
	t.Helper()
	s.Change = Change{from, to}
	require.NoError(t, s.follow(nil))
}

func TestAMissingServerStopsTheLessonWithAdvice(t *testing.T) {
	l := find(t, "unlock")
	t.Setenv("PATH", t.TempDir())
	_, err := l.Run(t.Context(), search.Local{})
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.ErrorContains(t, err, missing.Install)
}

func TestWriteSchedulesKeepsWhatTheReaderHasEdited(t *testing.T) {
	l, dir := find(t, "lease"), filepath.Join(t.TempDir(), "out")
	for range 2 {
		edited, err := l.WriteSchedules(dir)
		require.NoError(t, err)
		assert.Empty(t, edited)
	}
	for _, step := range l.Steps {
		left, err := report.ReadSeed(filepath.Join(dir, step.File))
		require.NoError(t, err)
		assert.Equal(t, step.seed, left)
	}

	mine := filepath.Join(dir, l.Try.File)
	require.NoError(t, os.WriteFile(mine, []byte("mine"), 0o644))
	edited, err := l.WriteSchedules(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{mine}, edited)
	after, err := os.ReadFile(mine)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(after))
}
