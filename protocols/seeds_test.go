package protocols_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols"
)

// A seed is a saved file and where it is.
type seed struct {
	seedfile.File
	path string
}

// seeds reads the files of testdata that match a pattern.
func seeds(t *testing.T, pattern string) []seed {
	paths, err := filepath.Glob("../testdata/" + pattern + ".yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var all []seed
	for _, path := range paths {
		file, err := report.ReadSeed(path)
		require.NoError(t, err)
		all = append(all, seed{file, path})
	}
	return all
}

// replay runs the seed the given number of times. Each run must give the verdicts
// and the digest that the file records, so a file with no digest fails. A digest
// can depend on a server's release, which a failure names.
//
// With UPDATE set, the first run's digest is written to the file, and so is its verdict on any new property.
func (s *seed) replay(t *testing.T, times int) {
	require.False(t, s.Wall, "a run on the wall clock does not replay exactly")
	p := recipetest.Named(t, s.Protocol).Protocol
	servers, err := search.Servers(recipe.Lower(p), s.Wall)
	require.NoError(t, err)
	for run := range times {
		c := recipetest.Replay(t, p, s.File)
		if os.Getenv("UPDATE") != "" && run == 0 {
			s.update(t, c)
		}
		require.Equal(t, s.Verdicts, c.Check.Verdicts)
		require.Equal(t, s.Digest, c.Digest, "run %d, on %s", run+1, servers)
	}
}

// update changes only the lines that a run decides, so that the file keeps its comments.
func (s *seed) update(t *testing.T, c search.Case) {
	verdicts := maps.Clone(c.Check.Verdicts)
	maps.Copy(verdicts, s.Verdicts)
	s.Verdicts, s.Digest = verdicts, c.Digest
	content, err := os.ReadFile(s.path)
	require.NoError(t, err)
	if !bytes.Contains(content, []byte("\ndigest:")) {
		content = append(content, "digest:\n"...)
	}
	for _, key := range []string{"version", "verdicts", "digest"} {
		line := regexp.MustCompile(`(?m)^` + key + `:.*`)
		content = line.ReplaceAllLiteral(content, line.Find(seedfile.Encode(s.File)))
	}
	require.NoError(t, report.Write(s.path, content))
}

func TestSavedSeedsReplayToTheirVerdictsAndDigests(t *testing.T) {
	for _, s := range seeds(t, "seeds/*") {
		t.Run(filepath.Base(s.path), func(t *testing.T) { s.replay(t, 2) })
	}
}

// These two run on servers in the test's own process, where a run costs least.
func TestASavedSeedReplaysToItsDigestEveryTime(t *testing.T) {
	for _, name := range []string{"etcd-cas-data-pause", "sqlite-row-data-pause"} {
		t.Run(name, func(t *testing.T) { seeds(t, "seeds/"+name)[0].replay(t, 100) })
	}
}

// In each of these schedules goroutines of one node wake at the same instant.
func TestTiesAreBrokenTheSameWayEveryTime(t *testing.T) {
	for _, s := range seeds(t, "ties/*") {
		t.Run(filepath.Base(s.path), func(t *testing.T) { s.replay(t, 20) })
	}
}

// The samples in formats are only decoded. Any other YAML file is a seed, and must be one that the tests above replay.
func TestNoSeedIsLeftOut(t *testing.T) {
	var replayed, all []string
	for _, s := range slices.Concat(seeds(t, "seeds/*"), seeds(t, "ties/*")) {
		replayed = append(replayed, s.path)
	}
	require.NoError(t, filepath.WalkDir("../testdata", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "formats" {
			return fs.SkipDir
		}
		if slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
			all = append(all, path)
		}
		return nil
	}))
	assert.ElementsMatch(t, all, replayed)
}

func TestEachFlawHasASavedSeed(t *testing.T) {
	broken := map[string][]checker.Property{}
	for _, s := range seeds(t, "seeds/*") {
		for property, verdict := range s.Verdicts {
			if verdict == checker.Broken {
				broken[s.Protocol] = append(broken[s.Protocol], property)
			}
		}
	}
	for _, r := range recipe.All() {
		if r.Class == recipe.Flawed {
			assert.Contains(t, broken[r.Name], r.Breaks, "what the seeds of %s break", r.Name)
		}
	}
}
