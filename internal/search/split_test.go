package search_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/cli/campaign"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/sim"
)

// A memo runs each job of one protocol once, so that a test can afford to repeat a search. It lets the search start many at once.
type memo struct {
	slots int
	runs  sync.Map
}

func (m *memo) Slots() int { return max(m.slots, 1) }

func (m *memo) Run(ctx context.Context, p search.Protocol, job search.Job) (search.Case, error) {
	key := fmt.Sprint(job)
	known, ok := m.runs.Load(key)
	if ok {
		return known.(search.Case), ctx.Err()
	}
	c, err := search.Local{}.Run(ctx, p, job)
	if err == nil {
		m.runs.Store(key, c)
	}
	return c, err
}

// Each stage of a search depends on the runs before it in another way.
func TestEveryStageIsTheSameWithMoreSlotsResumedOrSplit(t *testing.T) {
	runner, p := &memo{}, protocol(t, "sqlite-row")
	pairs, feedback := config(75, sim.Cancel), config(200, sim.Cancel)
	feedback.Depth = 1
	for name, cfg := range map[string]search.Config{"pairs": pairs, "feedback": feedback, "to a depth": toDepth(t, 1, sim.Cancel)} {
		t.Run(name, func(t *testing.T) {
			runner.slots = 1
			whole := search.Run(t.Context(), runner, p, cfg)
			require.NoError(t, whole.Undecided)
			require.Positive(t, whole.Tally.Coverage.Depth())
			require.Equal(t, name == "pairs", whole.Tally.Coverage.Tried[2] > 0)
			require.Equal(t, name == "feedback", whole.Tally.Coverage.Drawn > 120, "some lanes have a second case")

			runner.slots = 5
			assert.Equal(t, whole.Tally, search.Run(t.Context(), runner, p, cfg).Tally)

			dir := t.TempDir()
			for _, stop := range []int{1, 20, whole.Tally.Cases * 4 / 5, whole.Tally.Cases - 3} {
				require.Equal(t, stop, campaignUntil(t, runner, p, cfg, dir, stop).Tally.Cases)
			}
			assert.Equal(t, whole.Tally, campaignUntil(t, runner, p, cfg, dir, 0).Tally)

			for index := 1; index <= 3; index++ {
				cfg.Shard = search.Shard{Index: index, Of: 3}
				campaignUntil(t, runner, p, cfg, dir, 5)
				require.Equal(t, cfg.Shard.Share(whole.Tally.Cases), campaignUntil(t, runner, p, cfg, dir, 0).Tally.Cases)
			}
			merged, err := campaign.Merge([]string{dir})
			require.NoError(t, err)
			require.NoError(t, merged[0].Gaps)
			assert.Equal(t, whole.Tally, merged[0].State.Tally)
		})
	}
}

// campaignUntil runs a search that is kept in dir, and interrupts it once it has had so many cases, unless that is zero.
func campaignUntil(t *testing.T, r search.Runner, p search.Protocol, cfg search.Config, dir string, cases int) search.Result {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, err := campaign.Open(dir, p, &cfg, campaign.Options{SeedChosen: true})
	require.NoError(t, err)
	defer c.Close()
	cfg.OnCase = func(s *search.State) error {
		if s.Tally.Cases == cases {
			cancel()
			return ctx.Err()
		}
		return nil
	}
	result := search.Run(ctx, r, p, cfg)
	require.NoError(t, c.End(result.Stopped))
	if result.Stopped == nil {
		require.NoError(t, c.Forget())
	}
	return result
}
