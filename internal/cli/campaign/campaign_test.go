package campaign_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/search"
)

// begin opens a search of ten cases, which is one shard if of is not zero.
func begin(t *testing.T, dir string, seed uint64, chosen bool, of int) (*campaign.Campaign, *search.Config) {
	cfg := &search.Config{Plan: search.Plan{Seed: seed}, Cases: 10, Shard: search.Shard{Index: min(of, 1), Of: of}}
	c, err := campaign.Open(dir, search.Protocol{Protocol: engine.Protocol{Name: "p", Workers: 1}}, cfg, campaign.Options{SeedChosen: chosen})
	require.NoError(t, err)
	require.NoError(t, c.Begin())
	return c, cfg
}

func stop(t *testing.T, c *campaign.Campaign, cfg *search.Config, cases int, why error) {
	cfg.Resume.Tally.Cases = cases
	require.NoError(t, c.End(why))
	c.Close()
}

func TestASeedOfZeroDoesNotResumeASearchThatHadNone(t *testing.T) {
	dir := t.TempDir()
	c, cfg := begin(t, dir, 77, false, 0)
	stop(t, c, cfg, 4, search.ErrInterrupted)

	c, cfg = begin(t, dir, 0, true, 0)
	assert.Zero(t, cfg.Seed)
	assert.Zero(t, cfg.Resume.Tally.Cases)
	c.Close()

	c, cfg = begin(t, dir, 78, false, 0)
	assert.EqualValues(t, 77, cfg.Seed)
	assert.Equal(t, 4, cfg.Resume.Tally.Cases)
	c.Close()
}

func TestARunningSearchIsNotResumed(t *testing.T) {
	dir := t.TempDir()
	first, firstConfig := begin(t, dir, 1, false, 0)
	firstConfig.Resume.Tally.Cases = 4
	require.NoError(t, first.End(nil))

	second, cfg := begin(t, dir, 2, false, 0)
	assert.EqualValues(t, 2, cfg.Seed)
	stop(t, second, cfg, 3, search.ErrInterrupted)
	require.NoError(t, first.Forget())
	first.Close()

	third, cfg := begin(t, dir, 3, false, 0)
	assert.EqualValues(t, 2, cfg.Seed, "the second is resumed, once it has stopped")
	third.Close()
}

func merge(t *testing.T, path string) campaign.Merged {
	merged, err := campaign.Merge([]string{path})
	require.NoError(t, err)
	require.Len(t, merged, 1)
	return merged[0]
}

func TestMergeNeverTakesAnEarlierResultForAShardThatWasKilled(t *testing.T) {
	dir := t.TempDir()
	c, cfg := begin(t, dir, 7, true, 1)
	stop(t, c, cfg, 10, nil)
	require.NoError(t, c.Forget())
	require.NoError(t, merge(t, dir).Gaps)

	c, _ = begin(t, dir, 9, true, 1)
	c.Close()
	assert.EqualValues(t, 9, merge(t, dir).Seed)
	require.ErrorContains(t, merge(t, dir).Gaps, "shard 1/1 stopped early")

	earlier := merge(t, filepath.Join(dir, "earlier-1-shard-1-of-1-p.json"))
	require.NoError(t, earlier.Gaps)
	assert.Equal(t, 10, earlier.State.Tally.Cases)
}

func TestAShardThatRanTooFewCasesStoppedEarly(t *testing.T) {
	dir := t.TempDir()
	c, cfg := begin(t, dir, 7, true, 1)
	stop(t, c, cfg, 3, nil)
	assert.EqualError(t, merge(t, dir).Gaps, "shard 1/1 stopped early: it ran 3 of its 10 cases")
}

func TestMergeFollowsLinksAndTakesEachFileOnce(t *testing.T) {
	shards, top := t.TempDir(), t.TempDir()
	c, cfg := begin(t, shards, 7, true, 1)
	stop(t, c, cfg, 10, nil)
	for name, target := range map[string]string{"a": shards, "latest": shards, "loop": top, "dangling": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(top, name)))
	}
	assert.Equal(t, 10, merge(t, filepath.Join(top, "a")).State.Tally.Cases)
	assert.Equal(t, 10, merge(t, top).State.Tally.Cases)
}
