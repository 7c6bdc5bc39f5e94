package protocols_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/protocols"
)

// seedsIn returns the files in a folder of testdata, by path.
func seedsIn(t *testing.T, folder string) map[string]seedfile.File {
	paths, err := filepath.Glob("../testdata/" + folder + "/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	files := map[string]seedfile.File{}
	for _, path := range paths {
		files[path], err = report.ReadSeed(path)
		require.NoError(t, err)
	}
	return files
}

// A digest can depend on a server's release, so only the verdicts are held to
// the file. With UPDATE set, the digests are written again.
func TestSavedSeedsReplayToTheirVerdicts(t *testing.T) {
	for path, file := range seedsIn(t, "seeds") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			p := recipetest.Named(t, file.Protocol).Protocol
			c := recipetest.Replay(t, p, file)
			require.Equal(t, file.Verdicts, c.Check.Verdicts)
			if c.Wall {
				return
			}
			require.Equal(t, c.Digest, recipetest.Replay(t, p, file).Digest)
			if os.Getenv("UPDATE") != "" && c.Digest != file.Digest {
				file.Digest = c.Digest
				require.NoError(t, report.Write(path, seedfile.Encode(file)))
			}
		})
	}
}

func TestEachFlawHasASavedSeedAndEachRecipeASource(t *testing.T) {
	shown := map[string][]checker.Property{}
	for _, file := range seedsIn(t, "seeds") {
		for property, verdict := range file.Verdicts {
			if verdict == checker.Broken {
				shown[file.Protocol] = append(shown[file.Protocol], property)
			}
		}
	}
	for _, r := range recipe.All() {
		assert.FileExists(t, filepath.Join("..", r.Source))
		assert.True(t, r.Class != recipe.Flawed || slices.Contains(shown[r.Name], r.Breaks), "no seed shows %s breaking %s", r.Name, r.Breaks)
	}
}

func TestASavedSeedReplaysToItsDigestEveryTime(t *testing.T) {
	for _, name := range []string{"etcd-cas", "sqlite-row"} {
		file := seedsIn(t, "seeds")["../testdata/seeds/"+name+"-data-pause.yaml"]
		p, err := protocols.Lookup(file.Protocol)
		require.NoError(t, err)
		for range 100 {
			require.Equal(t, file.Digest, recipetest.Replay(t, p, file).Digest)
		}
	}
}

// In each of these schedules goroutines of one node wake at the same instant.
func TestTiesAreBrokenTheSameWayEveryTime(t *testing.T) {
	for path, file := range seedsIn(t, "ties") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			p := recipetest.Named(t, file.Protocol).Protocol
			first := recipetest.Replay(t, p, file).Digest
			for range 20 {
				require.Equal(t, first, recipetest.Replay(t, p, file).Digest)
			}
		})
	}
}
