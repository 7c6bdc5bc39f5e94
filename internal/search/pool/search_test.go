//go:build unix

package pool_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/pool"
	"github.com/locksim/locksim/internal/testkit/recipetest"
	_ "github.com/locksim/locksim/protocols/db"
)

func TestACaseThatKillsItsWorkersLeavesItsSchedule(t *testing.T) {
	p := recipe.Lower(recipetest.Named(t, "sqlite-row").Protocol)
	p.Name = "fatal"
	self, err := os.Executable()
	require.NoError(t, err)
	workers := pool.New(1, self, "serve")
	defer workers.Close()
	result := search.Run(t.Context(), workers, p, search.Config{Cases: 1})
	require.ErrorIs(t, result.Undecided, search.ErrFatal)
	require.ErrorContains(t, result.Undecided, "fatal error: sync: unlock of unlocked mutex")
	require.NotNil(t, result.Unjudged)
	plain, err := p.Fit(search.Schedules(p, search.Plan{})(1))
	require.NoError(t, err)
	assert.Equal(t, plain, result.Unjudged.Seed.Schedule)
}
