package campaign_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/report/terminal"
)

// FuzzShardFiles merges two files. A shard that is not among them must always be missed.
func FuzzShardFiles(f *testing.F) {
	samples, err := filepath.Glob("../../../testdata/formats/shard-*.json")
	require.NoError(f, err)
	for _, path := range samples {
		sample, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(sample, []byte(`{"protocol":"p","shard":{"index":1,"of":3}}`))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, first, second []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "shard-1.json"), first, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "shard-2.json"), second, 0o600))
		merged, err := campaign.Merge([]string{dir})
		if err != nil {
			return
		}
		one, err := campaign.Read(filepath.Join(dir, "shard-1.json"))
		require.NoError(t, err)
		for _, m := range merged {
			require.NotContains(t, terminal.Covered(m.State.Tally.Coverage), "\x1b")
			if m.Protocol == one.Protocol && one.Shard.Of > 2 {
				require.ErrorContains(t, m.Gaps, "missing shard")
			}
		}
	})
}
